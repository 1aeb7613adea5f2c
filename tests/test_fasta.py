import gzip
from pathlib import Path

import pyopenms
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msensemble import InputError, identify, write_results
from msensemble.peptides.fasta import parse_fasta, read_fasta
from msensemble.peptides.given_sequences import database_files

CLEAN = ">sp|P1|ONE_BOVIN First 5'->3' protéine\nMKWVTFISLL\nLLFSSAYSR\n>two\nPEPTIDEK\n"
EXPECTED = [("P1", "First 5'->3' protéine", "MKWVTFISLLLLFSSAYSR"), ("two", "", "PEPTIDEK")]


def read(*paths):
    found = read_fasta(paths)
    return [
        (found.accession(i), found.description(i), found.sequence(i)) for i in range(len(found))
    ]


FORMS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "lower case": CLEAN.replace("PEPTIDEK", "peptideK"),
    "stops": CLEAN.replace("R\n", "R*\n"),
    "numbered and aligned": CLEAN.replace("MKWVTFISLL", "  1 MKWVT FIS--LL 10"),
    "comments": "# from > somewhere\n" + CLEAN.replace(">two\n", "\n> two\n;a > b\n"),
    "joined with no line end": CLEAN.replace("\n>two", ">two"),
    "repeated and empty": CLEAN + ">empty\n\n" + CLEAN,
    "decoys": CLEAN + ">DECOY_two\nKED\n>rev_sp|P1|X\nRSY\n>REV__two\nKE\n>sp|P1_REVERSED|X\nRS\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", FORMS)
def test_a_database_is_read_however_it_was_saved(tmp_path, form, encoding):
    (tmp_path / "db.fasta").write_bytes(FORMS[form].encode(encoding))
    assert read(tmp_path / "db.fasta") == EXPECTED


def test_gzipped_and_joined_files(tmp_path):
    (tmp_path / "a.fa.gz").write_bytes(gzip.compress(2 * CLEAN.encode("utf-8-sig")))
    (tmp_path / "b.fa").write_text(">two\nPEPTIDEK\n>REV_HV1H2 Rev\nMABZXU*K\n")
    rev = ("REV_HV1H2", "Rev", "MABZXUXK")
    assert read(tmp_path / "a.fa.gz", tmp_path / "b.fa") == [*EXPECTED, rev]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (">gene\nATGGCCATTGTAATGGGCCGCTGAAAGGGTGCCCGATAG\n", "nucleotide"),
        ("MKWVTFISLL\n", "not FASTA"),
        (">\nMKWV\n", "record 1 has no name"),
        (">a\nMK(ox)WV\n", "'a' holds '\\('"),
        (">a\n>b\n", "no protein"),
        (">DECOY_a\nMK\n", "only decoys"),
    ],
)
def test_what_is_no_protein_database_is_refused(tmp_path, text, words):
    (tmp_path / "db.fasta").write_text(text)
    with pytest.raises(InputError, match=f"db.fasta: .*{words}"):
        read(tmp_path / "db.fasta")


@given(st.lists(st.text("DEFHIKLMPQRSVWY", min_size=1), min_size=1), st.integers(1, 70))
def test_wrapping_does_not_matter(sequences, width):
    records = [(f"p{number}", sequence) for number, sequence in enumerate(sequences)]
    text = "".join(
        f">{name}\n" + "".join(s[at : at + width] + "\n" for at in range(0, len(s), width))
        for name, s in records
    )
    found = parse_fasta(text)
    assert (
        list(zip(found.headers(), map(found.sequence, range(len(found))), strict=True)) == records
    )


@pytest.mark.parametrize("letter", ["e", "é", "α", "\N{MICROSCOPE}"])
def test_characters_of_any_width(letter):
    found = parse_fasta(f">a {letter}\nMK*W\xa0v** \n>b\nPEPTIDE")
    assert found.headers() == [f"a {letter}", "b"]
    assert [found.sequence(0), found.sequence(1)] == ["MKXWV", "PEPTIDE"]
    if letter != "e":
        with pytest.raises(InputError, match=f"'b' holds '{letter}'"):
            parse_fasta(f">DECOY_a\nM?K\n>b\nPEP{letter}TIDE?")


def test_proteins_that_share_a_first_word_get_names_of_their_own(tmp_path):
    headers = [
        "Clone 1",
        "Clone 2",
        "Clone 3",
        "sp|P1|A_HUMAN a",
        "sp|P1|A_HUMAN a",
        "x",
        "x",
        "x_2",
    ]
    sequences = ["MKA", "MKC", "MKC", "MKD", "MKE", "MKF", "MKH", "MKI"]
    (tmp_path / "a.fasta").write_text("".join(map(">{}\n{}\n".format, headers, sequences)))
    proteins = read_fasta([tmp_path / "a.fasta"])
    names = ["Clone_1", "Clone_2", "Clone_3", "P1", "P1_2", "x", "x_3", "x_2"]
    assert [proteins.accession(at) for at in range(len(proteins))] == names
    assert [proteins.sequence(at) for at in range(len(proteins))] == sequences


def test_sequences_in_memory_are_a_database():
    entry = pyopenms.FASTAEntry()
    entry.identifier, entry.description, entry.sequence = "P1", "first one", "MKWVTFISLLK"
    given = [entry, "ELVISLIVESK", ("mine", "PEPTIDEK"), pyopenms.AASequence.fromString("SAMPLER")]
    proteins = read_fasta(database_files(given))
    assert [proteins.header(at) for at in range(4)] == [
        "P1 first one",
        "sequence_2",
        "mine",
        "sequence_4",
    ]
    assert proteins.sequence(3) == "SAMPLER"
    assert database_files({"mine": "PEPTIDEK"}) == database_files(">mine\nPEPTIDEK")
    assert [path.name for path in database_files(["yeast", "A.FASTA"])] == ["yeast", "A.FASTA"]
    with pytest.raises(InputError, match=r"given as sequences: .* holds '%'"):
        database_files({"mine": "PEPT%IDEK"})


def test_a_search_of_sequences_in_memory_can_be_repeated(example, example_result, tmp_path):
    entries = []
    pyopenms.FASTAFile().load(str(example / "proteins.fasta"), entries)
    result = identify(example / "plate.mzML.gz", entries)
    write_results(result, tmp_path)
    Path(result.settings.fasta[0]).unlink()
    again = identify(config=tmp_path / "run.toml")
    write_results(again, tmp_path)
    assert again.proteins.equals(example_result.proteins)

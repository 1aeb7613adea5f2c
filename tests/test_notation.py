from contextlib import suppress

import pyopenms
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msensemble import InputError
from msensemble.peptides.notation import describe_forms, parse_forms, parse_peptides


def parse(text):
    forms = describe_forms(parse_peptides([text]))
    return forms["sequence"][0], set(filter(None, forms["modifications"][0].split("; ")))


@pytest.mark.parametrize(
    "text",
    [
        ".(Acetyl)AM(Oxidation)S(Phospho)C(Carbamidomethyl)K",
        "(UniMod:1)AM(UniMod:35)S(UniMod:21)C(UniMod:4)K",
        "[Acetyl]-AM[U:Oxidation]S[Phospho|INFO:sure]C[UNIMOD:4]K/2",
        "<[Carbamidomethyl]@C>[+42.0106]-AM[+15.9949]S[+79.966]CK",
        "_(ac)AM(ox)pSC(cam)K_",
        "_(Acetyl (N-term))AM(Oxidation (M))S(Phospho (STY))C(Carbamidomethyl (C))K_",
        "_[Acetyl (N-term)]AM[Oxidation (M)]S[Phospho (STY)]C[Carbamidomethyl (C)]K_.2",
        "n[43]AM[147]S[167]C[160]K",
        "K.n[42.0106]AM[15.9949]S[79.9663]C[57.0215]K.A",
        "R.+42.011AM+15.995S+79.966C+57.021K.-",
    ],
)
def test_every_notation_gives_the_same_peptide(text):
    names = {"Acetyl (N-term)", "Oxidation (M)", "Phospho (S)", "Carbamidomethyl (C)"}
    assert parse(text) == ("AMSCK", names)


@pytest.mark.parametrize("text", ["NPSK", " npsk\t", "_NPSK_", "R.NPSK.A", "[R].NPSK.[A]", "Npsk"])
def test_plain_peptides(text):
    assert parse(text) == ("NPSK", set())


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("AEK-[Amidated]", "Amidated (C-term)"),
        ("AEK.(Amidated)", "Amidated (C-term)"),
        ("AEKc[-0.984]", "Amidated (C-term)"),
        ("AEK[Acetyl]", "Acetyl (K)"),
        ("AEK(Label:13C(6))", "Label:13C(6) (K)"),
    ],
)
def test_the_last_residue_and_the_terminus_are_told_apart(text, name):
    assert parse(text) == ("AEK", {name})


@pytest.mark.parametrize(
    ("text", "sequence", "name"),
    [
        ("AEK[136]", "AEK", "Label:13C(6)15N(2) (K)"),
        ("AER[166]", "AER", "Label:13C(6)15N(4) (R)"),
        ("AEK[357]", "AEK", "TMT6plex (K)"),
        ("AEK[229]", "AEK", "TMT6plex (K)"),
        ("n[230]AEK", "AEK", "TMT6plex (N-term)"),
        ("AEK[+304.207]", "AEK", "TMTpro (K)"),
        ("[+304.207]-AEK", "AEK", "TMTpro (N-term)"),
        ("AEK[+304.205]", "AEK", "iTRAQ8plex (K)"),
        ("AEK[+304.2079]", "AEK", "TMTpro (K)"),
        ("AEK[+229.014]", "AEK", "PyridoxalPhosphate (K)"),
        ("AEK[+42.01]", "AEK", "Acetyl (K)"),
        ("AEK[+42.05]", "AEK", "Trimethyl (K)"),
        ("C[143]EK", "CEK", "Pyro-carbamidomethyl (N-term C)"),
        ("Q[111]EK", "QEK", "Gln->pyro-Glu (N-term Q)"),
        ("AAKc[16]", "AAK", "Amidated (C-term)"),
        ("AY[+80]K", "AYK", "Phospho (Y)"),
        ("AM[147.0354]K", "AMK", "Oxidation (M)"),
        ("M[-131.0405]AEK", "AEK", None),
        ("[-89.0299]-MAEK", "AEK", "Acetyl (N-term)"),
        ("AM[U:+15.995]K", "AMK", "Oxidation (M)"),
        ("AM[Obs:+15.995]K", "AMK", "Oxidation (M)"),
        ("AM[Formula:O]K", "AMK", "Oxidation (M)"),
        ("AN[Formula:O H-1 N-1]K", "ANK", "Deamidated (N)"),
        ("AK[Formula:[13C6]C-6]", "AK", "Label:13C(6) (K)"),
        ("AM[MOD:00719]K", "AMK", "Oxidation (M)"),
        ("AC[MOD:01060]K", "ACK", "Carbamidomethyl (C)"),
        ("AS[M:O-phospho-L-serine]K", "ASK", "Phospho (S)"),
        ("AM[INFO:checked]K", "AMK", None),
        ("AM[INFO:checked|Oxidation]K", "AMK", "Oxidation (M)"),
        ("AS[Phospho#g1(0.9)]T[#g1(0.1)]K", "ASTK", "Phospho (S)"),
        ("[Phospho]?ADTK", "ADTK", "Phospho (T)"),
        ("[Oxidation]^2?AMMK", "AMMK", "2 Oxidation (M)"),
    ],
)
def test_a_label_means_the_modification_that_it_fits_best(text, sequence, name):
    assert parse(text) == (sequence, {name} - {None})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("PEPTIDEB", "'B' at position 8"),
        ("PEM(Oxidation", "unknown residue"),
        ("PEM[+3.21]K", "unknown modification"),
        ("PEM(Rust)K", "unknown modification 'Rust' on M"),
        ("AK[+42]R", "can be Acetyl or Trimethyl"),
        ("AK[+304.2]R", "can be iTRAQ8plex or TMTpro"),
        ("AC[143]K", "unknown modification '143' on C"),
        ("AM[MOD:99999]K", "unknown modification"),
        ("AM[Formula:Qq]K", "no formula"),
        ("AK[DSS#XL1]K[#XL1]", "unknown modification"),
        ("AM[]K", "names no modification"),
        (7, "neither"),
    ],
)
def test_what_is_no_peptide_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        parse(text)


residues = st.sampled_from([*"ADEKLPSMC", "M(Oxidation)", "S(Phospho)", "N(Deamidated)"])


@given(st.lists(residues, min_size=1, max_size=12))
def test_pyopenms_sequences_and_our_own_columns_are_read_back(parts):
    peptide = pyopenms.AASequence.fromString("".join(parts))
    parsed = parse_peptides([peptide])
    assert parsed.sequences() == [peptide.toUnmodifiedString()]
    assert parsed.modification_counts("Oxidation (M)")[0] == parts.count("M(Oxidation)")
    columns = describe_forms(parsed)
    assert describe_forms(parse_forms(**columns)) == columns


@settings(max_examples=200)
@given(st.text("AMKSpnc()[]<>@,.-+_/|?^#16\\é", max_size=14))
def test_any_text_gives_a_peptide_or_an_input_error(text):
    with suppress(InputError):
        assert parse(text)[0].isupper()


@pytest.mark.parametrize("header", ["", "Peptide\n", "My list\nSEQUENCE\n"])
def test_peptide_in_a_list_is_no_heading(run, tmp_path, header):
    (tmp_path / "list.txt").write_text(header + "YLYEIAR\nPEPTIDE\nAAK\n")
    rows = run("predict", tmp_path / "list.txt")[1].splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["YLYEIAR", "PEPTIDE", "AAK"]

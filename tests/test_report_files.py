import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyopenms
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyteomics.mztab import MzTab

from msensemble import InputError, Spectrum, combine, identify, read_results, write_results
from msensemble.io.table_writer import read_table, write_table
from msensemble.report import writing

# What mzTab 1.0.0 demands of an Identification file in Summary mode.
MANDATORY = {
    "MTD": "mzTab-version mzTab-mode mzTab-type description protein_search_engine_score[1] "
    "psm_search_engine_score[1] fixed_mod[1] variable_mod[1] ms_run[1]-location",
    "PRH": "accession description taxid species database database_version search_engine "
    "best_search_engine_score[1] ambiguity_members modifications",
    "PSH": "sequence PSM_ID accession unique database database_version search_engine "
    "search_engine_score[1] modifications retention_time charge exp_mass_to_charge "
    "calc_mass_to_charge spectra_ref pre post start end",
}
FORMULA = re.compile(r"""["\s]*[=+\-@]""")


def snapshot(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def read_mztab(folder):
    return (folder / "results.mzTab").read_text("utf-8")


def mztab_lines(folder):
    return [line.split("\t") for line in read_mztab(folder).splitlines() if line]


def read_idxml(folder):
    proteins, peptides = [], pyopenms.PeptideIdentificationList()
    pyopenms.IdXMLFile().load(str(folder / "results.idXML"), proteins, peptides)
    return proteins, peptides


@pytest.fixture(scope="module")
def matches(example_result):
    return example_result.peptides.query("matched and identified")


@pytest.fixture(scope="module")
def written(example_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    write_results(example_result, folder, idxml=True)
    return folder


@pytest.fixture(scope="module")
def blank_result(example):
    spot = Spectrum(np.array([1000.5]))
    return identify(spot, example / "proteins.fasta", fixed="none", variable="none")


def test_mztab_has_what_the_specification_demands(written):
    lines = mztab_lines(written)
    assert list(dict.fromkeys(line[0] for line in lines)) == ["MTD", "PRH", "PRT", "PSH", "PSM"]
    assert all(cell for line in lines for cell in line)
    metadata = {key: value for _, key, value in (line for line in lines if line[0] == "MTD")}
    assert set(MANDATORY["MTD"].split()) <= set(metadata)
    for header, prefix in (("PRH", "PRT"), ("PSH", "PSM")):
        (names,) = (line[1:] for line in lines if line[0] == header)
        demanded = MANDATORY[header].split()
        assert [name for name in names if name in demanded] == demanded
        others = set(names) - {*demanded, "best_search_engine_score[2]", "protein_coverage"}
        assert all(re.fullmatch(r"opt_global_\w+", name) for name in others)
        assert {len(line) - 1 for line in lines if line[0] == prefix} == {len(names)}
    for match in MzTab(io.StringIO(read_mztab(written))).spectrum_match_table.itertuples():
        assert match.spectra_ref == match.opt_global_spectrum.replace("plate ", "ms_run[1]:")


def test_mztab_has_one_run_for_each_file(example_result, tmp_path):
    files = [str(tmp_path / name) for name in ["one.mzML"] * 3 + ["t wo.mzML"] * 3]
    spectra = example_result.spectra.assign(file=files)
    write_results(example_result.with_tables(spectra=spectra), tmp_path)
    mztab = MzTab(io.StringIO(read_mztab(tmp_path)))
    assert mztab.metadata["ms_run[2]-location"].endswith("/t%20wo.mzML")
    assert {"ms_run[1]:spot=A3", "ms_run[2]:spot=B1"} < set(mztab.spectrum_match_table.spectra_ref)


def test_mztab_terms_are_those_of_the_psi_vocabulary(written, blank_result, tmp_path):
    write_results(blank_result, tmp_path)
    terms = re.findall(r"\[MS, (MS:\d+), ([^,]+),", read_mztab(written) + read_mztab(tmp_path))
    vocabulary = Path(pyopenms.File.getOpenMSDataPath(), "CV", "psi-ms.obo").read_text("utf-8")
    assert len(set(terms)) >= 6
    for accession, name in set(terms):
        assert f"id: {accession}\nname: {name}\n" in vocabulary


def test_pyteomics_reads_the_matches_and_their_masses_add_up(written, example_result, matches):
    mztab = MzTab(io.StringIO(read_mztab(written)))
    found = example_result.proteins.query("identified").protein
    assert sorted(mztab.protein_table.accession) == sorted(found)
    table = mztab.spectrum_match_table
    assert table.sequence.tolist() == matches.sequence.tolist()
    assert table.exp_mass_to_charge.tolist() == pytest.approx(matches.observed_mz, abs=1e-5)
    shifts = {"4": ("C", 57.021464), "35": ("M", 15.994915)}
    for row in table.fillna({"modifications": ""}).itertuples():
        mz = pyopenms.AASequence.fromString(row.sequence).getMZ(1)
        for places, number in re.findall(r"([\d|]+)-UNIMOD:(\d+)", row.modifications):
            assert {row.sequence[int(at) - 1] for at in places.split("|")} == {shifts[number][0]}
            mz += shifts[number][1]
        assert mz == pytest.approx(row.calc_mass_to_charge, abs=1e-4)
        flanked = f"-{example_result.sequences[row.accession]}-"
        assert flanked[row.start - 1 : row.end + 2] == row.pre + row.sequence + row.post


def test_pyopenms_reads_the_mztab(written, matches, tmp_path):
    mztab = pyopenms.MzTabFile().load(str(written / "results.mzTab"))
    pyopenms.MzTabFile().store(str(tmp_path / "results.mzTab"), mztab)
    again = [line[1] for line in mztab_lines(tmp_path) if line[0] == "PSM"]
    assert again == matches.sequence.tolist()


def test_pyopenms_reads_the_idxml(written, matches):
    (run,), peptides = read_idxml(written)
    assert {hit.getAccession() for hit in run.getHits()} == set(matches.protein)
    masses = [peptide.getHits()[0].getSequence().getMZ(1) for peptide in peptides]
    assert masses == pytest.approx(matches.mz.tolist(), abs=1e-4)


def test_a_result_without_hits_is_written_and_read(blank_result, tmp_path):
    write_results(blank_result, tmp_path, idxml=True)
    assert MzTab(io.StringIO(read_mztab(tmp_path))).version == "1.0.0"
    assert len(read_idxml(tmp_path)[1]) == 0
    assert read_results(tmp_path).spectra.status.tolist() == ["not identified"]


@pytest.mark.parametrize("text", ["=1+1", '"@A1\t=B2 <&>\x01', "-2 µg", "null", "007"])
def test_a_header_stays_text_in_every_file(example_result, tmp_path, text):
    proteins = example_result.proteins.assign(description=text)
    write_results(example_result.with_tables(proteins=proteins), tmp_path, idxml=True)
    assert set(read_results(tmp_path).proteins.description) == {text}
    described = [line[2] for line in mztab_lines(tmp_path) if line[0] == "PRT"]
    assert not any(FORMULA.match(cell) or cell == "null" for cell in described)
    assert read_idxml(tmp_path)[0][0].getHits()[0].getDescription().startswith(text[:4])


@given(st.lists(st.text("=+-@'\"\t\r\n a1é"), min_size=1))
def test_no_cell_is_a_formula_and_every_cell_comes_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "cells.tsv"
    write_table(pd.DataFrame({"protein": texts, "score": -1.5}), path)
    assert read_table(path, {"protein": "str"}).to_dict("list") == {
        "protein": texts,
        "score": [-1.5] * len(texts),
    }
    with path.open(encoding="utf-8", newline="") as stream:
        assert not any(FORMULA.match(row[0]) for row in csv.reader(stream, delimiter="\t"))


def test_a_new_result_leaves_other_files_and_nothing_stale(example_result, blank_result, tmp_path):
    write_results(example_result, tmp_path / "used", idxml=True)
    write_results(blank_result, tmp_path / "fresh", idxml=True)
    for folder in ("used", "fresh"):
        for name in ("notes.txt", "details/mine.tsv"):
            (tmp_path / folder / name).write_text("mine")
    write_results(blank_result, tmp_path / "used")
    assert len(read_idxml(tmp_path / "used")[1]) == 0
    for folder in ("used", "fresh"):
        (tmp_path / folder / "results.idXML").unlink()  # it holds the time
    assert snapshot(tmp_path / "used") == snapshot(tmp_path / "fresh")


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_while_writing_changes_nothing(
    example_result, blank_result, tmp_path, monkeypatch, error
):
    def fail(*_):
        raise error

    write_results(example_result, tmp_path)
    before = snapshot(tmp_path)
    monkeypatch.setattr(writing, "write_mztab", fail)
    for folder in (tmp_path, tmp_path / "new" / "folder"):
        with pytest.raises((InputError, KeyboardInterrupt)):
            write_results(blank_result, folder)
    assert snapshot(tmp_path) == before


def test_a_file_that_cannot_be_replaced_keeps_the_others(example_result, blank_result, tmp_path):
    write_results(example_result, tmp_path)
    (tmp_path / "report.html").unlink()
    (tmp_path / "report.html" / "mine").mkdir(parents=True)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=r"report\.html"):
        write_results(blank_result, tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["peptides.tsv", "run.toml"])
def test_a_users_file_with_a_results_name_is_not_overwritten(run, example, tmp_path, name):
    (tmp_path / name).write_text("mine")
    inputs = example / "plate.mzML.gz", "--fasta", example / "proteins.fasta"
    status, _, errors = run("identify", *inputs, "-o", tmp_path)
    assert (status, name in errors) == (1, True)
    assert snapshot(tmp_path) == {Path(name): b"mine"}


def test_combining_folders_equals_combining_in_memory(run, example_result, blank_result, tmp_path):
    plates = {"one": example_result, "two": replace(blank_result, settings=example_result.settings)}
    for name, result in plates.items():
        write_results(result, tmp_path / name)
    write_results(combine(plates), tmp_path / "expected")
    assert run("combine", tmp_path / "one", tmp_path / "two", "-o", tmp_path / "all")[0] == 0
    for name in ("proteins.tsv", "peptides.tsv", "spectra.tsv"):
        assert (tmp_path / "all" / name).read_text() == (tmp_path / "expected" / name).read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("one one", "given twice"),
        ("one absent", "not a folder that identify wrote"),
        ("one unlike", "unlike was searched with variable"),
        ("one --fdr 0.1", "cannot be above"),
        ("one -o one", "would overwrite an input"),
    ],
)
def test_combine_refuses(
    run, example_result, blank_result, tmp_path, monkeypatch, arguments, words
):
    monkeypatch.chdir(tmp_path)
    write_results(example_result, "one")
    write_results(blank_result, "unlike")
    status, _, errors = run("combine", "-o", "all", *arguments.split())
    assert (status, errors.count("\n")) == (1, 1)
    assert words in errors

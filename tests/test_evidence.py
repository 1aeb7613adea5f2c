"""What plugins see of a search, and how their tables are stored and pooled."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from msensemble import (
    InputError,
    PeakIntensityPredictor,
    PluginError,
    combine,
    identify,
    read_results,
    use_plugins,
    write_results,
)

ANALYSIS = """
import pandas as pd
from msensemble.plugin import hookimpl

class Mine:
    def tables(self, evidence):
        return {}

@hookimpl
def msensemble_analyses():
    return {{"mine": Mine}}
"""
MATCHES = """{"matches": pd.DataFrame(
    [
        (row.spot.name, row.component, row.is_identified, "007", peak, start, end, error, text)
        for row in evidence.hits() if row.rank == 1
        for m in [row.hit.matches]
        for peak, start, end, error, text in zip(
            m.peak, m.forms.start, m.forms.end, m.error,
            evidence.matched_peptides(row.hit).sequences(),
        )
    ],
    columns="spectrum component identified lot peak start end error_ppm sequence".split(),
), "totals": pd.DataFrame({"spots": [len(evidence.spots)]})}"""

SHARES = """{"shares": pd.DataFrame(
    [
        (
            hit.n_residues_covered / evidence.proteins.lengths[hit.protein],
            heights[list(set(hit.matches.peak))].sum() / heights[~spot.is_background].sum(),
        )
        for spot, _, _, hit, _, _ in evidence.hits() for heights in [spot.peaks.intensity]
    ],
    columns=["coverage", "explained"],
)}"""


@pytest.fixture
def analysed(example, tmp_path):
    def analysed(tables, plate="plate.mzML.gz"):
        (tmp_path / "mine.py").write_text(ANALYSIS.format(tables))
        with use_plugins(tmp_path / "mine.py"):
            return identify(example / plate, example / "proteins.fasta")

    return analysed


@pytest.fixture
def plate(example):
    return example / "plates" / "plate1.mzML.gz"


def test_a_match_knows_its_peak_place_and_error(analysed):
    result = analysed(MATCHES)
    columns = ["spectrum", "peak", "start", "end", "sequence", "error_ppm"]
    expected = result.peptides.query("matched")[columns]
    assert len(expected.merge(result.tables["matches"])) == len(expected) > 50
    observed = result.peptides.merge(result.peaks, on=["spectrum", "peak"])
    assert observed.observed_mz.tolist() == observed.mz_y.tolist()


def test_the_protein_table_agrees_with_each_hit(analysed):
    result = analysed(SHARES)
    expected = result.tables["shares"]
    assert len(expected) > 20
    assert result.proteins.coverage.tolist() == expected.coverage.tolist()
    np.testing.assert_allclose(result.proteins.intensity_explained, expected.explained)


def test_an_analysis_table_is_written_read_back_and_pooled(analysed, run, tmp_path):
    results = {"a": analysed(MATCHES), "b": analysed(MATCHES, "plates/plate1.mzML.gz")}
    for name, result in results.items():
        write_results(result, tmp_path / name)
        again = read_results(tmp_path / name).tables["matches"]
        pd.testing.assert_frame_equal(again, result.tables["matches"], check_dtype=False, rtol=1e-5)
    folders = tmp_path / "a", tmp_path / "b"
    assert run("combine", *folders, "--fdr", "1e-300", "-o", tmp_path / "all")[0] == 0
    pooled = read_results(tmp_path / "all").tables
    names = [f"{k}/{s}" for k, result in results.items() for s in result.tables["matches"].spectrum]
    assert pooled["matches"].spectrum.tolist() == names
    assert set(pooled["matches"].lot) == {"007"}
    assert results["a"].tables["matches"].identified.any()
    assert not pooled["matches"].identified.any()
    assert pooled["totals"].batch.tolist() == ["a", "b"]


def test_an_analysis_adds_columns_by_key(analysed, tmp_path):
    given = '{"spectra": pd.DataFrame({"spectrum": [evidence.spots[1].name], "ok": [True]})}'
    write_results(analysed(given), tmp_path / "out")
    flags = read_results(tmp_path / "out").spectra.ok
    assert flags.fillna(False).tolist() == [False, True, False, False, False, False]


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ("[]", "not a dict"),
        ('{"a": [1]}', "not a DataFrame"),
        ('{"../a": pd.DataFrame({"x": [1]})}', "lower-case letters"),
        ('{"a": pd.DataFrame([[1]])}', "a name of its own"),
        ('{"a": pd.DataFrame({"spectrum": ["?"]})}', "no spot's name"),
        ('{"peptides": pd.DataFrame({"x": [1]})}', "has already"),
        ('{"spectra": pd.DataFrame({"x": [1]})}', "once, by spectrum"),
        ('{"spectra": pd.DataFrame({"spectrum": [], "status": []})}', "'status', which it has"),
    ],
)
def test_a_faulty_table_is_blamed_on_its_plugin(analysed, tables, words):
    with pytest.raises(PluginError, match=f"the analysis 'mine' of plugin mine.py .*{words}"):
        analysed(tables)


def test_an_earlier_analysis_table_leaves_and_a_users_file_stays(
    analysed, example_result, tmp_path
):
    result, folder = analysed(MATCHES), tmp_path / "out"
    write_results(result, folder)
    write_results(example_result, folder)
    assert not (folder / "matches.tsv").exists()
    (folder / "matches.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"matches\.tsv is no part of an earlier result"):
        write_results(result, folder)
    assert (folder / "matches.tsv").read_text() == "mine"


def test_the_list_of_contents_reaches_no_other_file(example_result, tmp_path):
    write_results(example_result, tmp_path / "out")
    (tmp_path / "mine.tsv").write_text("mine")
    path = tmp_path / "out" / "details" / "contents.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"files": {"a": "../mine.tsv"}}))
    with pytest.raises(InputError, match=r"contents\.json: it is damaged"):
        write_results(example_result, tmp_path / "out")
    assert (tmp_path / "mine.tsv").exists()


def test_a_scorer_sees_the_matched_peptide(plate, example, tmp_path):
    (tmp_path / "mine.py").write_text("""
import numpy as np
from msensemble.plugin import hookimpl, letter_table, residue_masses

class Weighs:
    uses_predictions = False
    def score(self, c):
        masses = residue_masses()
        mz = c.peptides.sum_residues(letter_table(masses)) + masses["water"] + 1.00728
        return c.sum_by_candidate(np.abs(mz - c.forms.mz) < 0.01) - c.sum_by_candidate(
            np.ones(len(mz))
        )

@hookimpl
def msensemble_scorers():
    return {"weighs": Weighs}
""")
    with use_plugins(tmp_path / "mine.py"):
        rules = {"fixed": "none", "variable": "none", "scorer": "weighs"}
        scores = identify(plate, example / "proteins.fasta", **rules).proteins.score
    assert len(scores)
    np.testing.assert_array_equal(scores, 0)


def test_python_pools_only_searches_that_agree(plate, example, example_result, tmp_path):
    text = (example / "proteins.fasta").read_bytes()
    (tmp_path / "copy.fa.gz").write_bytes(gzip.compress(text))
    assert len(combine([example_result, identify(plate, tmp_path / "copy.fa.gz")]).spectra) > 6
    (tmp_path / "proteins.fasta").write_bytes(text.replace(b"AK", b"AR"))
    for other, words in [
        (identify(plate, tmp_path / "proteins.fasta"), "another fasta"),
        (identify(plate, example / "proteins.fasta", enzyme="Lys-C"), "enzyme = Lys-C"),
        (identify(plate, example / "proteins.fasta", model="esi"), "another model"),
    ]:
        with pytest.raises(InputError, match=f"result 2 was searched with {words}"):
            combine([example_result, other])
    with pytest.raises(InputError, match="cannot be above"):
        combine([example_result], fdr=0.1)


def test_pooling_one_result_leaves_it_as_it_was(example_result):
    pooled = combine([example_result])
    for name, table in example_result.tables.items():
        pd.testing.assert_frame_equal(
            pooled.tables[name].drop(columns="batch", errors="ignore"), table
        )


def test_run_toml_repeats_a_run_with_a_model_in_memory(plate, example, example_result, tmp_path):
    model = PeakIntensityPredictor(learner="pls").fit(example_result)
    first = identify(plate, example / "proteins.fasta", model=model)
    write_results(first, tmp_path / "one")
    write_results(replace(combine([read_results(tmp_path / "one")]), inputs=[]), tmp_path / "one")
    moved = (tmp_path / "one").rename(tmp_path / "moved")
    for _ in range(2):  # the second run reads what the first wrote over its own folder
        again = identify(config=moved / "run.toml")
        pd.testing.assert_frame_equal(again.proteins, first.proteins)
        write_results(again, moved)
    assert not identify(plate, example / "proteins.fasta").proteins.equals(first.proteins)


def test_a_picker_may_give_single_precision(example, tmp_path):
    (tmp_path / "single.py").write_text("""
from msensemble import plugin_registry
from msensemble.plugin import PeakList, hookimpl

class Single:
    def pick(self, spectrum):
        peaks = plugin_registry().create("peak picker", "pyopenms").pick(spectrum)
        return PeakList(peaks.mz.astype("f4"), peaks.intensity.astype("f4"))

@hookimpl
def msensemble_peak_pickers():
    return {"single": Single}
""")
    with use_plugins(tmp_path / "single.py"):
        result = identify(example / "plate.mzML.gz", example / "proteins.fasta", picker="single")
    assert (result.spectra.status == "identified").sum() == 5

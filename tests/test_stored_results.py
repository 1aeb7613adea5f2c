"""A result folder of every released format opens whole. Never edit those in stored/."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from msensemble import InputError, combine, identify, read_results, write_results

STORED = Path(__file__).parent / "stored" / "result-format-1"


def match_lines(folder):
    lines = (folder / "results.mzTab").read_text().splitlines()
    return [line.split("\t")[:15] for line in lines if line.startswith("PSM")]


@pytest.mark.parametrize(
    "file", ["proteins.tsv", "peptides.tsv", "spectra.tsv", "details/peaks.tsv"]
)
def test_every_cell_is_read_and_written_again(tmp_path, file):
    write_results(read_results(STORED), tmp_path)
    stored = pd.read_csv(STORED / file, sep="\t")
    again = read_results(tmp_path).tables[Path(file).stem].replace("", None)
    for name, column in stored.items():
        cells = column.dropna().tolist()
        expected = pytest.approx(cells, rel=1e-5) if column.dtype.kind == "f" else cells
        assert again[name].dropna().tolist() == expected


def test_its_matches_keep_their_peaks_and_modifications(tmp_path):
    result = read_results(STORED)
    matches = result.peptides.query("matched").merge(result.peaks, on=["spectrum", "peak"])
    assert matches.mz_y.tolist() == result.peptides.observed_mz.dropna().tolist()
    write_results(result, tmp_path, idxml=True)
    assert any("UNIMOD:35" in line[9] for line in match_lines(STORED))
    assert [line[9] for line in match_lines(tmp_path)] == [line[9] for line in match_lines(STORED)]


def test_its_run_is_repeated_and_pooled_with_a_new_one(example):
    stored, repeated = read_results(STORED), identify(config=STORED / "run.toml")
    found = [set(result.proteins.query("identified").protein) for result in (stored, repeated)]
    assert found[0] == found[1]
    new = identify(example / "plates" / "plate2.mzML.gz", example / "proteins.fasta")
    pooled = combine([stored, new])
    assert list(pooled.spectra) == list(new.spectra)
    assert len(pooled.spectra) == len(stored.spectra) + len(new.spectra)
    assert found[0] <= set(pooled.proteins.query("identified").protein)


def test_it_is_not_pooled_with_another_database_of_the_same_name(example, tmp_path):
    (tmp_path / "proteins.fasta").write_text(">P1\nAAAAGGGGLLLLKCCCCDDDDEEEER\n")
    other = identify(example / "plates" / "plate2.mzML.gz", tmp_path / "proteins.fasta")
    with pytest.raises(InputError, match="another fasta"):
        combine([read_results(STORED), other])


def test_it_trains_a_model_and_is_replaced_by_a_new_result(run, example_result, tmp_path):
    shutil.copytree(STORED, tmp_path / "old")
    assert run("train", tmp_path / "old", "--learner", "pls", "-o", tmp_path / "a.msmodel")[0] == 0
    for folder in ("old", "new"):
        write_results(example_result, tmp_path / folder)
    old, new = ({p.name for p in (tmp_path / name).rglob("*.*")} for name in ("old", "new"))
    assert old == new
    assert len(list((tmp_path / "old").rglob("peaks.tsv"))) == 1


def test_a_folder_of_format_2_opens_whole_and_repeats_its_search(tmp_path):
    stored = STORED.with_name("result-format-2")
    result = read_results(stored)
    write_results(result, tmp_path)
    tables = [path.relative_to(stored) for path in stored.rglob("*.tsv")]
    assert len(tables) == 10
    for file in tables:
        before, after = (pd.read_csv(folder / file, sep="\t") for folder in (stored, tmp_path))
        pd.testing.assert_frame_equal(after[before.columns], before, rtol=1e-5)
    again = identify(config=stored / "run.toml")
    found = [set(own.proteins.query("identified").protein) for own in (result, again)]
    assert found[0] == found[1] != set()

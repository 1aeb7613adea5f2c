import gzip
import subprocess
import sys

import pandas as pd
import pytest

from msensemble import PeakIntensityPredictor


def read(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture
def search(example):
    return "identify", example / "plate.mzML.gz", "--fasta", example / "proteins.fasta"


def test_the_example_finds_every_protein_and_nothing_in_the_blank(run, search, example, tmp_path):
    status, _, errors = run(*search, "-o", tmp_path)
    assert status == 0
    assert "Identified 5 of 6" in errors
    found = read(tmp_path / "proteins.tsv").query("identified")
    truth = read(example / "truth.tsv")
    assert set(zip(found.spectrum, found.protein, strict=True)) == set(
        zip("plate spot=" + truth.well, truth.protein, strict=True)
    )


def test_run_toml_repeats_a_run_and_options_override_it(run, search, tmp_path):
    run(*search, "-o", tmp_path / "first", "--scorer", "poisson", "--mass-range", 900, 2500)
    config = tmp_path / "first" / "run.toml"
    run("identify", "--config", config, "-o", tmp_path / "again", "--threads", 1)
    run("identify", "--config", config, "-o", tmp_path / "other", "--scorer", "mowse")
    first, again, other = (
        (tmp_path / name / "proteins.tsv").read_text() for name in ("first", "again", "other")
    )
    assert first == again != other
    assert read(tmp_path / "other" / "peptides.tsv").mz.between(900, 2500).all()


def test_pick_writes_the_trypsin_peak_of_every_spot(run, example, tmp_path):
    assert run("pick", example / "plate.mzML.gz", "-o", tmp_path / "peaks.tsv")[0] == 0
    peaks = read(tmp_path / "peaks.tsv")
    assert peaks[peaks.mz.between(842.3, 842.7)].spectrum.nunique() == 6


def test_predict_takes_typed_sequences_lists_and_fasta(run, example, tmp_path):
    (tmp_path / "list.txt").write_text("LVNELTEFAK\n\nylyeiar\n")
    run("predict", tmp_path / "list.txt", "-o", tmp_path / "out.tsv")
    expected = PeakIntensityPredictor().predict(["LVNELTEFAK", "YLYEIAR"])
    assert read(tmp_path / "out.tsv").log_intensity.tolist() == pytest.approx(expected, abs=1e-5)
    assert f"{expected[1]:.6g}" in run("predict", "YLYEIAR")[1]

    run("predict", example / "proteins.fasta", "-o", tmp_path / "out.tsv")
    ranked = read(tmp_path / "out.tsv").groupby("protein")
    assert len(ranked) == 200
    assert ranked.score.is_monotonic_decreasing.all()


def test_plugins_lists_the_built_ins(run):
    status, output, _ = run("plugins")
    assert status == 0
    assert {"lerranco", "som", "poisson", "mzml", "pyopenms"} <= set(output.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("identify absent.mzML --fasta {db}", "absent.mzML: no such file"),
        ("identify empty.mzML --fasta {db}", "empty.mzML: the file is empty"),
        ("identify cut.mzML --fasta {db}", "cut.mzML: the XML is truncated"),
        ("identify cut.mzML.gz --fasta {db}", "cut.mzML.gz: the gzip data is truncated"),
        ("identify {plate} --fasta absent.fasta", "absent.fasta: no such file"),
        ("identify {plate} --fasta empty.mzML", "empty.mzML: the file is empty"),
        ("identify {plate}", "name one with --fasta"),
        ("identify {plate} --fasta {db} --scorer best", "there is no scorer 'best'"),
        ("identify {plate} --fasta {db} --scorer poisson(x=1)", "unexpected keyword argument 'x'"),
        ("identify {plate} --fasta {db} --variable Oxidation(m", "did you mean 'Oxidation (M)'"),
        ("identify {plate} --fasta {db} --fdr 5", "between 0 and 1"),
        ("predict PEPTIDEB", "unknown residue 'B' at position 8"),
        ("predict PEPTIDE --model cut.mzML", "cut.mzML: this is not a model file"),
        ("predict peptides.txt -o peptides.txt", "would overwrite an input"),
    ],
)
def test_bad_input_gets_one_line(run, example, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    packed = (example / "plate.mzML.gz").read_bytes()
    (tmp_path / "empty.mzML").touch()
    (tmp_path / "cut.mzML").write_bytes(gzip.decompress(packed)[:20_000])
    (tmp_path / "cut.mzML.gz").write_bytes(packed[:20_000])
    (tmp_path / "peptides.txt").write_text("AAK\nAXK\n")
    before = sorted(tmp_path.iterdir())
    paths = {"db": example / "proteins.fasta", "plate": example / "plate.mzML.gz"}
    status, _, errors = run(*(word.format(**paths) for word in arguments.split()))
    assert status == 1
    assert words in errors
    assert errors.count("\n") == 1
    assert sorted(tmp_path.iterdir()) == before


def test_one_bad_file_stops_no_other(run, search, tmp_path):
    status, _, errors = run(*search, tmp_path / "absent.txt", "-o", tmp_path)
    spectra = read(tmp_path / "spectra.tsv")
    assert status == 3
    assert "absent.txt: no such file" in errors
    assert spectra.status.value_counts().to_dict() == {
        "identified": 5,
        "not identified": 1,
        "failed": 1,
    }


def test_help_and_predict_import_no_heavy_library_they_can_do_without():
    script = (
        "import sys, msensemble.cli; assert 'numpy' not in sys.modules\n"
        "msensemble.PeakIntensityPredictor().predict('PEPTIDER')\n"
        "assert not {'sklearn', 'pandas', 'pyopenms'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

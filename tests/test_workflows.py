import io
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig

import pandas as pd
import pytest

from msensemble import PeakIntensityPredictor, combine, identify, read_results, write_results
from msensemble.io.table_writer import read_table

TABLES = ("proteins.tsv", "peptides.tsv", "spectra.tsv")


def tables(folder):
    return [(folder / name).read_text() for name in TABLES]


def python(*arguments, cwd):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_next_plate_is_searched_with_what_the_first_taught(example, tmp_path):
    following, fasta = example / "plates" / "plate1.mzML.gz", example / "proteins.fasta"
    script = runpy.run_path(str(example.parent / "train_between_plates.py"))
    script["main"](example / "plate.mzML.gz", following, [fasta], tmp_path)

    predictor = PeakIntensityPredictor.load(tmp_path / "lab.msmodel")
    write_results(identify(following, fasta, model=predictor), tmp_path / "trained")
    write_results(identify(following, fasta), tmp_path / "shipped")
    assert tables(tmp_path / "next") == tables(tmp_path / "trained") != tables(tmp_path / "shipped")
    # The simulation's one rule is that a peptide which ends in R is taller.
    peptides = read_results(tmp_path / "next").peptides.query("matched")
    heights = peptides.groupby(peptides.sequence.str[-1]).predicted_log_intensity.mean()
    assert heights["R"] > heights["K"] + 0.1


@pytest.mark.skipif(os.name != "posix", reason="the rules are written for bash")
def test_snakemake_equals_one_process(example, tmp_path):
    plates, fasta = tmp_path / "my plates", example / "proteins.fasta"
    (plates / "two").mkdir(parents=True)
    shutil.copy(example / "plates" / "plate1.mzML.gz", plates / "one.mzML.gz")
    shutil.copy(example / "plates" / "plate2.mzML.gz", plates / "two")
    (plates / "two" / "damaged.mzML").touch()
    (tmp_path / "lab.toml").write_text("missed_cleavages = 0\nfdr = 0.05\n")
    settings = f"plates={plates}", f"fasta={fasta}", "settings=lab.toml", "output=out"
    snakefile = example.parent / "Snakefile"
    python("-m", "snakemake", "-s", snakefile, "-c2", "--config", *settings, cwd=tmp_path)

    results = {
        name: identify(plates / source, fasta, missed_cleavages=0, fdr=0.05)
        for name, source in {"one": "one.mzML.gz", "two": "two"}.items()
    }
    pooled = combine(results)
    write_results(pooled, tmp_path / "expected")
    for name in TABLES:
        spread, alone = (
            read_table(tmp_path / folder / name, {}) for folder in ("out/all", "expected")
        )
        pd.testing.assert_frame_equal(spread, alone, rtol=2e-5, atol=1e-6)
    apart = pd.concat(result.proteins for result in results.values())
    assert pooled.proteins.q_value.tolist() != apart.q_value.tolist()

    (index,) = (tmp_path / "out" / "index").rglob("*.index")
    built = (tmp_path / "out" / "index" / "built").stat().st_mtime
    assert max(file.stat().st_mtime for file in index.iterdir()) <= built


def test_dask_equals_one_process(example, example_result, tmp_path):
    write_results(example_result, tmp_path)
    script = example.parent / "model_search.py"
    spread = pd.read_csv(io.StringIO(python(script, tmp_path, cwd=tmp_path)), sep="\t")
    alone = runpy.run_path(str(script))["search"](tmp_path, "heur")
    assert spread.mse.nunique() == 4
    assert spread.mse.tolist() == pytest.approx(alone.mse.tolist(), rel=1e-12)
    assert spread.grid.tolist() == alone.grid.map(str).tolist()

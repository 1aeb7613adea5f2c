"""Picking in worker processes gives what picking here does, whatever becomes of them."""

import io
import os
import signal
import subprocess
import sys
import time
from functools import partial
from operator import call
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pyopenms
import pytest
import simulated_collagen as simulated
from simulated_spectra import isotopes, peptides, profile
from spectrum_files import csv, mzml, mzml_spectrum
from typer.testing import CliRunner

from msensemble import Spectrum, use_plugins, zooms
from msensemble.cli import app
from msensemble.collagen.envelopes import IsotopeKeeper
from msensemble.io.table_writer import write_table
from msensemble.plugin.registry import resolve
from msensemble.spectra import sharing, workers
from msensemble.spectra.isotopes import isotope_pattern
from msensemble.spectra.picking import pick_batch

PLUGIN = """
import os
from msensemble.plugin import PeakList, hookimpl

class Picker:
    def pick(self, spectrum):
        return PeakList(spectrum.mz[:1] * 0 + os.getpid())

@hookimpl
def msensemble_peak_pickers():
    return {"process": Picker}
"""


def ready_worker():
    assert workers.start_workers(1, ["pyopenms"]) == 1
    (worker,) = workers._idle[os.getpid()]
    deadline = time.monotonic() + 60
    while not worker.is_ready and time.monotonic() < deadline:
        time.sleep(0.01)
    assert worker.is_ready
    return worker


@pytest.fixture(autouse=True)
def any_job_is_large(monkeypatch):
    monkeypatch.setattr(sharing, "BYTES_PER_WORKER", 1000)
    workers.end_workers()
    yield
    workers.end_workers()


@pytest.fixture(scope="module")
def profiles():
    random = np.random.default_rng(3)
    return [profile(random, isotopes(peptides(random), 2000), n_points=40_000) for _ in range(4)]


def results(*calls):
    return list(workers.worker_map(call, calls, lambda _: True, 1, []))


def contents(batch):
    return batch.skipped, [
        (spot.name, spot.failure, spot.path, spot.peaks.mz.tolist(), spot.sketch)
        for spot in batch.spots
    ]


@pytest.mark.parametrize("source", ["files", "one file", "objects"])
def test_a_worker_gives_the_same_spots(profiles, tmp_path, monkeypatch, source):
    worker = ready_worker()
    monkeypatch.chdir(tmp_path)  # after the worker has started
    Path("plate").mkdir()
    scans = [mzml_spectrum(s.mz, s.intensity, f"s{n}") for n, s in enumerate(profiles)]
    scans[1] = scans[1].replace("<binary>", "<binary>!")
    for number, scan in enumerate(scans):
        Path(f"plate/{number}.mzML").write_text(mzml(scan, mzml_spectrum(level=2)))
    Path("plate/list.csv").write_text(csv())
    Path("plate.mzML").write_text(mzml(*scans)[:-5000])
    objects = [Spectrum(profiles[0].mz, np.full(40_000, np.nan)), *profiles]
    given = {"files": "plate", "one file": "plate.mzML", "objects": objects}[source]
    alone, shared = (pick_batch(given, "pyopenms", n, sketch_range=(700, 4000)) for n in (1, 2))
    assert worker._n_answered >= 2
    assert alone.failures
    assert contents(shared) == contents(alone)


def test_zooms_gets_its_isotopes_from_a_worker(profiles):
    worker, picker = ready_worker(), IsotopeKeeper(resolve("peak picker", "pyopenms"))
    alone, shared = (pick_batch(profiles, picker, n).spots[0].peaks for n in (1, 2))
    assert worker._n_answered
    np.testing.assert_allclose(shared.isotopes, alone.isotopes)


def test_work_is_done_there_and_the_worker_is_kept():
    worker = ready_worker()
    for _ in range(2):
        assert results(os.getpid, partial(print, "noise")) == [worker.process.pid, None]


def test_what_a_worker_cannot_do_is_done_here():
    worker = ready_worker()
    assert results(lambda: os.getpid(), os.getpid) == [os.getpid(), worker.process.pid]
    with pytest.raises(ZeroDivisionError):
        results(partial(divmod, 1, 0))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_worker_that_dies_loses_nothing():
    worker = ready_worker()
    worker.process.send_signal(signal.SIGSTOP)
    assert results(os.getpid, lambda: worker.process.kill()) == [os.getpid(), None]


def test_a_plugin_and_a_small_job_start_no_process(profiles, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_Worker", None)
    (tmp_path / "mine.py").write_text(PLUGIN)
    with use_plugins(tmp_path / "mine.py"):
        for picker in ("process", IsotopeKeeper(resolve("peak picker", "process"))):
            spots = pick_batch(profiles, picker, 2).spots
            assert {spot.peaks.mz[0] for spot in spots} == {os.getpid()}
    monkeypatch.undo()
    monkeypatch.setattr(workers, "_Worker", None)
    assert len(pick_batch(profiles, "pyopenms", 2).spots) == 4


@pytest.mark.parametrize(
    ("n_points", "options", "n_started"),
    [(40_000, ["--threads", "2"], 1), (40_000, ["--threads", "1"], 0), (50, ["--threads", "2"], 0)],
)
def test_the_command_starts_a_worker_before_it_runs(
    profiles, tmp_path, monkeypatch, n_points, options, n_started
):
    np.savetxt(tmp_path / "A1.txt", np.c_[profiles[0].mz, profiles[0].intensity][:n_points])
    monkeypatch.setattr("msensemble.spectra.picking.Picking", lambda *_: sys.exit(7))
    assert CliRunner().invoke(app, ["pick", str(tmp_path), *options]).exit_code == 7
    assert len(workers._idle[os.getpid()]) == n_started


def test_the_command_writes_what_python_gives_without_importing_pandas(profiles, tmp_path):
    (tmp_path / "=A1.mzML").write_text(mzml(mzml_spectrum(profiles[0].mz, profiles[0].intensity)))
    (tmp_path / "list.txt").write_text("842.51\n927.49\n")
    run = [sys.executable, "-X", "importtime", "-m", "msensemble", "pick", tmp_path]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    write_table(pick_batch(tmp_path, "pyopenms").to_frame(), expected := io.StringIO())
    assert done.stdout == expected.getvalue()
    assert "pandas" not in done.stderr


def test_a_script_runs_once_and_nothing_in_the_folder_is_imported(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/pickle.py").write_text("open('imported', 'w')")
    (tmp_path / "script.py").write_text(
        "import os, test_workers as t\n"
        "print('started', file=open('log', 'a'), flush=True)\n"
        "t.ready_worker()\n"
        "print(*t.results(os.getpid))\n"
    )
    answer = subprocess.check_output(
        [sys.executable, tmp_path / "script.py"],
        cwd=tmp_path / "data",
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    assert (tmp_path / "data/log").read_text() == "started\n"
    assert not (tmp_path / "data/imported").exists()
    if sys.platform != "win32":
        with pytest.raises(ProcessLookupError):  # the worker ended with the script
            os.kill(int(answer), 0)


def test_a_function_that_a_worker_cannot_load_is_not_replaced_by_the_last(monkeypatch):
    worker = ready_worker()
    assert results(os.getpid) == [worker.process.pid]
    module = ModuleType("only_here")
    exec("def double(value): return 2 * value", vars(module))
    monkeypatch.setitem(sys.modules, "only_here", module)
    assert list(workers.worker_map(module.double, [4], lambda _: True, 1, [])) == [8]


def test_zooms_names_the_same_animals_with_a_worker(tmp_path, monkeypatch):
    animals, random = simulated.animals(), np.random.default_rng(1)
    (tmp_path / "collagens.fasta").write_text(simulated.fasta_text(animals))
    spots = [
        simulated.peak_list(random, sorted({p.mz for p in simulated.peptides(chains)}), name)
        for name, chains in animals.items()
    ]
    monkeypatch.setattr("msensemble.collagen.pipeline.SPOTS_PER_CORE", 1)
    worker = ready_worker()
    alone, shared = (zooms(spots, tmp_path / "collagens.fasta", threads=n) for n in (1, 2))
    assert worker._n_answered >= 2
    for name, table in alone.tables.items():
        pd.testing.assert_frame_equal(shared.tables[name], table)


@pytest.mark.parametrize("formula", ["C4H8N1O1", "C70H112N19O21S3", "C530H840N147O160S5"])
def test_isotope_patterns_that_every_process_agrees_on_are_those_of_pyopenms(formula):
    formula = pyopenms.EmpiricalFormula(formula)
    whole = formula.getIsotopeDistribution(pyopenms.CoarseIsotopePatternGenerator(10))
    shares = [peak.getIntensity() for peak in whole.getContainer()]
    assert isotope_pattern(formula, 10) == pytest.approx(shares, abs=1e-6)

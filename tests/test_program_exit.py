"""The program's quick way out loses no output and no exit status."""

import os
import subprocess
import sys

import pytest

# The object is finalised only if Python shuts down in full.
PROGRAM = """
import os

class Witness:
    def __del__(self, write=os.write):
        write(2, b"full shutdown")

witness = Witness()
from msensemble.cli import run
run()
"""
PLUGIN = """
from msensemble.plugin import hookimpl

log = open(__file__ + ".log", "w")
log.write("never closed")

@hookimpl
def msensemble_scorers():
    return {}
"""


@pytest.fixture
def run(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return lambda *words: subprocess.run(
        [sys.executable, "-c", PROGRAM, *map(os.fspath, words)], capture_output=True, text=True
    )


def test_success_skips_the_teardown_and_keeps_the_output(run):
    finished = run("enzymes")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert "Trypsin" in finished.stdout


def test_an_error_keeps_its_status(run, tmp_path):
    finished = run("pick", tmp_path / "absent.mzML")
    assert finished.returncode == 1
    assert finished.stderr.startswith("error:")


def test_a_plugin_gets_a_full_shutdown(run, tmp_path):
    (tmp_path / "logging_plugin.py").write_text(PLUGIN)
    finished = run("enzymes", "--plugin", tmp_path / "logging_plugin.py")
    assert (finished.returncode, finished.stderr) == (0, "full shutdown")
    assert (tmp_path / "logging_plugin.py.log").read_text() == "never closed"

import os
from pathlib import Path

import pytest
from hypothesis import settings
from shared_data import DATA

from msensemble import identify
from msensemble.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["MSENSEMBLE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[1] / "workflows" / "example"


@pytest.fixture(scope="session")
def example_result(example):
    return identify(example / "plate.mzML.gz", example / "proteins.fasta")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not here")
    return DATA


@pytest.fixture
def run(capfd):
    """Runs a command in this process, and gives its exit status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capfd.readouterr())

    return run

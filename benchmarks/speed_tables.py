"""Times what follows the search, for the real plate and for ten copies of it in one batch.

That is peaks.tsv with its explanations, and all the tables and files of a result.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

from plate_search import FOUR_PROTEOMES
from shared_data import PLATE
from speed_search import DATABASES, keep_bytecode
from timing import Row, command, seconds

from msensemble import Identification, identify, pipeline, plugin_registry, write_results
from msensemble.io.table_writer import write_table
from msensemble.plugin import Evidence
from msensemble.results.analyses import all_tables

REPEATS = 3
# The taxon analysis would ask for the explanations itself.
NO_EXPLANATIONS = ("--no-plugin", "explanations", "--no-plugin", "taxon")


def searched(spots: Path) -> tuple[Evidence, Identification]:
    with mock.patch.object(pipeline, "all_tables", wraps=all_tables) as tables:
        result = identify(spots, FOUR_PROTEOMES)
    return tables.call_args.args[0], result


def anew(evidence: Evidence, threads: int) -> Evidence:
    """A copy, of which the analyses remember nothing."""
    return replace(evidence, settings=replace(evidence.settings, threads=threads))


def explain_peaks(evidence: Evidence, result: Identification, scratch: Path) -> None:
    plugin_registry().create("analysis", "explanations").tables(anew(evidence, threads=1))
    write_table(result.peaks, scratch / "peaks.tsv")


def write_everything(evidence: Evidence, threads: int, scratch: Path) -> None:
    own = anew(evidence, threads)
    write_results(Identification(all_tables(own), own.settings), scratch / "results")


def python_rows(batches: dict[str, Path], scratch: Path) -> Iterator[Row]:
    peaks, everything = [], []
    for name, spots in batches.items():
        evidence, result = searched(spots)
        peaks.append(seconds(partial(explain_peaks, evidence, result, scratch), REPEATS))
        everything.append(seconds(partial(write_everything, evidence, 1, scratch), REPEATS))
        work = f"peaks.tsv of {name}, explained and written, Python, one core"
        yield work, "all tables and files", peaks[-1], everything[-1], None
    yield "peaks.tsv of ten plates", "twelve times one plate", peaks[1], 12 * peaks[0], 1
    work = "All tables and files of ten plates"
    yield work, "twelve times one plate", everything[1], 12 * everything[0], 1
    on_two = seconds(partial(write_everything, evidence, 2, scratch), REPEATS)
    yield "The same, two cores", "one core", on_two, everything[1], 1.6


def command_rows(batches: dict[str, Path], scratch: Path) -> Iterator[Row]:
    for (name, spots), repeats in zip(batches.items(), (REPEATS, 1), strict=True):
        run = partial(command, "identify", spots, *DATABASES, "-o", scratch / "results")
        ours, bare = (seconds(partial(run, *more), repeats) for more in ((), NO_EXPLANATIONS))
        yield f"`identify` on {name}, cached", "without explanations and taxa", ours, bare, None


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        scratch = Path(folder)
        keep_bytecode(scratch)
        for copy in range(10):
            shutil.copytree(PLATE / "spots", scratch / "plates" / str(copy))
        batches = {"a plate": PLATE / "spots", "ten plates": scratch / "plates"}
        yield from python_rows(batches, scratch)
        yield from command_rows(batches, scratch)

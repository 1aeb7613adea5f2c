"""Times the search against its budgets, on the real plate and on shuffled proteomes.

MSENSEMBLE_EARLIER may name the `msensemble` command of an earlier release. Run as a script, it
times only that comparison and the gain from more cores.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import pyopenms
from plate_search import FOUR_PROTEOMES, plate_spectra
from shared_data import PLATE, fasta, write_shuffled
from timing import Row, command, seconds

from msensemble import identify
from msensemble.peptides.digestion import Digestion, protein_parts
from msensemble.peptides.fasta import read_fasta

LARGE = 500_000  # proteins
REPEATS = 5
DATABASES = [word for path in FOUR_PROTEOMES for word in ("--fasta", path)]


def new_cache(scratch: Path) -> None:
    os.environ["MSENSEMBLE_CACHE"] = tempfile.mkdtemp(dir=scratch)


def keep_bytecode(scratch: Path) -> None:
    """Commands then compile their source in the first run only, as an installed package has it."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")


def digestion_rows() -> Iterator[Row]:
    proteins, rules = read_fasta(fasta("e_coli")), Digestion(fixed=(), variable=())
    chains = [proteins.sequence(number) for number in range(len(proteins))]
    protease = pyopenms.ProteaseDigestion()
    protease.setMissedCleavages(rules.missed_cleavages)

    def with_pyopenms() -> None:
        for chain in chains:
            peptides: list[pyopenms.AASequence] = []
            protease.digest(pyopenms.AASequence.fromString(chain), peptides)
            [peptide.getMonoWeight() for peptide in peptides if "X" not in chain]

    ours = seconds(lambda: [rules.digest(proteins, part) for part in protein_parts(proteins)])
    yield "Digest E. coli, with masses", "pyopenms", ours, seconds(with_pyopenms), None


def plate_rows(scratch: Path) -> Iterator[Row]:
    search = partial(identify, PLATE / "spots", FOUR_PROTEOMES)
    ways = {
        "command line": partial(
            command, "identify", PLATE / "spots", *DATABASES, "-o", scratch / "results"
        ),
        "Python": search,
    }
    for way, work in ways.items():
        new_cache(scratch)
        yield f"Plate, four proteomes, no cache, {way}", "budget", seconds(work), 15, 1
        yield f"Plate, four proteomes, cached, {way}", "budget", seconds(work), 4, 1

    alone = partial(search, threads=1)
    yield "Plate, cached, all cores", "one core", seconds(search), seconds(alone), None
    cold = []
    for work in search, alone:
        new_cache(scratch)
        cold.append(seconds(work))
    yield "Plate, no cache, all cores", "one core", cold[0], cold[1], None

    one = plate_spectra()
    ten = [replace(spot, id=f"{copy} {spot.id}") for copy in range(10) for spot in one]
    large, small = (seconds(partial(identify, spots, FOUR_PROTEOMES)) for spots in (ten, one))
    yield "Ten plates", "twelve times one plate", large, 12 * small, 1


def release_rows(scratch: Path) -> Iterator[Row]:
    if not (earlier := os.environ.get("MSENSEMBLE_EARLIER")):
        return
    times: dict[str, list[float]] = {"ours": [], "earlier": []}
    programs = {"ours": [sys.executable, "-m", "msensemble"], "earlier": [earlier]}
    for _ in range(1 + REPEATS):  # the first round builds the indexes
        for name, program in programs.items():
            words = [*program, "identify", PLATE / "spots", *DATABASES, "-o", scratch / name]
            own = {**os.environ, "MSENSEMBLE_CACHE": str(scratch / f"cache-{name}")}
            run = partial(subprocess.run, words, env=own, capture_output=True, check=True)
            times[name].append(seconds(run))
    ours, theirs = (min(own[1:]) for own in times.values())
    yield "Plate, four proteomes, cached, command line", "earlier release", ours, theirs, 1.5


def core_rows(scratch: Path) -> Iterator[Row]:
    for copy in range(10):
        shutil.copytree(PLATE / "spots", scratch / "plates" / str(copy))
    new_cache(scratch)
    command("identify", PLATE / "spots", *DATABASES, "-o", scratch / "results")
    search = partial(command, "identify", scratch / "plates", *DATABASES, "-o", scratch / "results")
    rounds = [[search("--threads", n)[0] for n in (2, 1)] for _ in range(REPEATS)]
    two, one = map(min, zip(*rounds, strict=True))
    yield "Ten plates, cached, command line, two cores", "one core", two, one, 1.6


def database_rows(scratch: Path) -> Iterator[Row]:
    proteins, spots, measured = read_fasta(FOUR_PROTEOMES), plate_spectra(), []
    for size in LARGE // 10, LARGE:
        path = scratch / f"{size}.fasta"
        write_shuffled(proteins, path, seed=0, count=size)
        indexing, memory = command("index", "--fasta", path)
        measured.append((indexing, seconds(partial(identify, spots, path))))
    (tenth_indexing, tenth_search), (indexing, search) = measured
    yield f"Index {LARGE:,} proteins, in {memory:.1f} GB of 6", "budget", indexing, 180, 1
    yield "The same", "twelve times a tenth of them", indexing, 12 * tenth_indexing, 1
    yield "Search them with the plate", "0.1 s a spectrum", search, 0.1 * len(spots), 1
    yield "The same", "twelve times a tenth of them", search, 12 * tenth_search, 1


def rows() -> Iterator[Row]:
    yield from digestion_rows()
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ):
        keep_bytecode(Path(scratch))
        for section in release_rows, core_rows, plate_rows, database_rows:
            yield from section(Path(scratch))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        keep_bytecode(Path(folder))
        for section in release_rows, core_rows:
            for work, peer, ours, theirs, _ in section(Path(folder)):
                print(f"{work}: {ours:.3g} s; {peer}: {theirs:.3g} s; ratio {theirs / ours:.3g}")

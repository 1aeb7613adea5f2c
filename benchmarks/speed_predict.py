"""Times prediction against pyopenms 3.0.0, and the commands for intensity tables.

OPENMS_3_PYTHON names the interpreter of an environment with pyopenms==3.0.0 and numpy<2.
"""

import os
import subprocess
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import pandas as pd
from shared_data import DATA, esi_table, fasta, write_shuffled
from timing import Row, command, seconds

from msensemble import PeakIntensityPredictor
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta

N_PEPTIDES, N_CALLS = 200_000, 20_000
PEER = """
import sys, timeit
from pyopenms import AASequence, PeakIntensityPredictor
texts = sys.stdin.read().split()
predict, parse = PeakIntensityPredictor().predict, AASequence.fromString
print(min(timeit.repeat(lambda: [predict(parse(text)) for text in texts], number=1, repeat=3)))
"""


def openms_seconds(peptides: list[str]) -> float:
    python = os.environ["OPENMS_3_PYTHON"]
    # Our own pyopenms has pointed this variable at its data.
    own = {name: value for name, value in os.environ.items() if name != "OPENMS_DATA_PATH"}
    text = " ".join(peptides)
    output = subprocess.check_output([python, "-c", PEER], input=text, text=True, env=own)
    return float(output.split()[-1])


def python_rows() -> Iterator[Row]:
    digest = Digestion(variable=(), mass_range=(800, 3000)).digest(read_fasta(fasta("yeast")))
    peptides = [s for s in dict.fromkeys(digest.peptides.sequences()) if "U" not in s][:N_PEPTIDES]
    theirs, peer = openms_seconds(peptides), "pyopenms 3.0.0"
    for name in ("maldi", "esi"):
        one, two = (PeakIntensityPredictor.load(name, n_jobs=n) for n in (1, 2))
        on_one, on_two = (seconds(partial(p.predict, peptides), 5) for p in (one, two))
        yield f"predict {N_PEPTIDES:,} strings, `{name}`, one thread", peer, on_one, theirs, 6
        yield "the same, two threads", peer, on_two, theirs, 10
        calls = seconds(lambda p=two: [p.predict(text) for text in peptides[:N_CALLS]], 3)
        yield "the same, one peptide a call", peer, calls / N_CALLS, theirs / N_PEPTIDES, 1
    large = seconds(partial(one.predict, 10 * peptides), 2)
    yield "ten times the strings", "12 × the first", large, 12 * on_one, 1
    yield (
        "the same, two threads",
        "one thread",
        seconds(partial(two.predict, 10 * peptides), 2),
        large,
        1.7,
    )


def command_rows(folder: Path) -> Iterator[Row]:
    def quickest(*arguments: object) -> float:
        return min(command(*arguments)[0] for _ in range(3))

    yield "`--help`", "budget", quickest("--help"), 0.3, 1
    ten = esi_table("pnnl_human").sequence[:10]
    yield "`predict`, ten peptides", "budget", quickest("predict", *ten), 1.5, 1
    elapsed, memory = command("predict", *fasta("human"), "-o", folder / "human.tsv")
    count = len(pd.read_csv(folder / "human.tsv", sep="\t"))
    work = f"`predict`, the {count:,} peptides of the human FASTA, in {memory * 1e3:.0f} MB of 500"
    yield (
        work,
        "pyopenms 3.0.0, predicting alone",
        elapsed,
        openms_seconds(list(ten) * 1000) * count / 10_000,
        None,
    )

    both = pd.concat([esi_table("shen_human_ecoli"), esi_table("ramus_yeast_ups1")])
    times = []
    for size in (3_000, 30_000):
        both[:size].to_csv(folder / "table.csv")
        times.append(command("train", folder / "table.csv", "-o", folder / "lab.msmodel")[0])
    yield "`train`, 30,000 peptides, with cross-validation", "budget", times[1], 60, 1
    yield "the same", "12 × a tenth of them", times[1], 12 * times[0], 1
    table = DATA / "esi" / "lfaq_yeast_ups2.tsv.gz"
    for name in ("evaluate", "quantify", "explain"):
        elapsed, _ = command(name, table, "-o", folder / name)
        yield f"`{name}`, the LFAQ table", "the budget of `train`", elapsed, 60, None


def top_rows(folder: Path) -> Iterator[Row]:
    """A few targets, a bacterium's worth and a mammal's, as shuffled human proteins (simulated)."""
    human, esi = read_fasta(fasta("human")), PeakIntensityPredictor.load("esi")

    def from_shell(path: Path) -> tuple[float, float]:
        return min(command("predict", path, "--top", 3, "-o", folder / "top.tsv") for _ in range(2))

    def from_python(path: Path) -> tuple[float, float]:
        """The memory is what the call allocates."""
        rank = partial(esi.rank_peptides, path, top=3)
        elapsed = seconds(rank, 2)
        tracemalloc.start()
        rank()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return elapsed, peak / 1e9

    paths = {count: folder / f"{count}.fasta" for count in (200, 2_000, 20_000)}
    for count, path in paths.items():
        write_shuffled(human, path, seed=0, count=count)
    for name, run in (("`predict --top 3`", from_shell), ("`rank_peptides(top=3)`", from_python)):
        measured = [(count, *run(path)) for count, path in paths.items()]
        for (_, small, its_memory), (count, large, memory) in pairwise(measured):
            work = f"{name}, {count:,} proteins, in {memory * 1e3:.0f} MB"
            yield work, f"12 × a tenth of them, in {its_memory * 1e3:.0f} MB", large, 12 * small, 1


def rows() -> Iterator[Row]:
    yield from python_rows()
    with tempfile.TemporaryDirectory() as folder:
        yield from command_rows(Path(folder))
        yield from top_rows(Path(folder))

"""CPU and clock time of building and opening the index of the four proteomes.

The build has no model here: speed_predict.py times the predictions. Each build runs in a new
process, so that it pays for its fresh memory as a command does.
"""

import gzip
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

from plate_search import FOUR_PROTEOMES

from msensemble.peptides.digestion import Digestion
from msensemble.search.index_cache import load_index

REPEATS = 5


class Seconds(NamedTuple):
    cpu: float
    clock: float


def timed_load(fasta: Path, threads: int) -> Seconds:
    digestion = Digestion()  # loads pyopenms, which is not timed
    cpu, clock = time.process_time(), time.perf_counter()
    load_index([fasta], digestion, None, threads)
    return Seconds(time.process_time() - cpu, time.perf_counter() - clock)


def build_and_open(fasta: Path, threads: int) -> tuple[Seconds, Seconds]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MSENSEMBLE_CACHE"] = cache
        return timed_load(fasta, threads), timed_load(fasta, threads)


def report(fasta: Path) -> None:
    print("| work | threads | CPU seconds | clock seconds |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for threads in 1, 2:
            runs = [pool.submit(build_and_open, fasta, threads).result() for _ in range(REPEATS)]
            for work, times in zip(["build", "open"], zip(*runs, strict=True), strict=True):
                cpu, clock = median(t.cpu for t in times), median(t.clock for t in times)
                print(f"| {work} | {threads} | {cpu:.3f} | {clock:.3f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        unpacked = Path(scratch) / "four.fasta"
        unpacked.write_bytes(b"".join(gzip.decompress(p.read_bytes()) for p in FOUR_PROTEOMES))
        report(unpacked)

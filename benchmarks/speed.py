"""Prints timings; docs/benchmarks.md has those with a peer. Sections can be named as arguments."""

import os
import sys
from importlib import import_module

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # before NumPy loads

SECTIONS = ("predict", "learn", "spectra", "search", "tables", "kernels")


def duration(seconds: float) -> str:
    units = (("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9))
    unit, factor = next(pair for pair in units if seconds * pair[1] >= 1)
    return f"{float(f'{seconds * factor:.3g}'):g} {unit}"


for section in sys.argv[1:] or SECTIONS:
    print(
        f"\n{section}\n\n| work | ours | against | its time | ratio | target |\n" + "|---" * 6 + "|"
    )
    for work, peer, ours, theirs, target in import_module(f"speed_{section}").rows():
        verdict = "" if target is None else f"{target:g}" + ", missed" * (theirs / ours < target)
        cells = work, duration(ours), peer, duration(theirs), f"{theirs / ours:.3g}", verdict
        print("|", " | ".join(cells), "|", flush=True)

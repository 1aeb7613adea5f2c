"""What the speed benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable

# The work, the peer, our seconds, the peer's seconds, and the ratio aimed at.
Row = tuple[str, str, float, float, float | None]

# A child inherits its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], **quiet).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of the repeats."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak memory in GB of a run of msensemble."""
    words = [sys.executable, "-m", "msensemble", *map(str, arguments)]
    elapsed, memory = subprocess.check_output([sys.executable, "-c", _MEASURE, *words]).split()
    return float(elapsed), float(memory) / 1e9

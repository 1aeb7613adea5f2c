"""Searches many spots on several cores: all Python on this thread, and the kernels on any.

Threads that each search spots of their own gain little. NumPy gives the GIL away in many calls of
a few microseconds, and each handover costs more than that. So a spot's search is a generator that
yields a job wherever it needs the shortlist kernel, and goes on once the job is done.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic

from .._core import matching
from ..threads import Item, Result, thread_count

Steps = Generator[matching.Job, None, Result]

SPOTS_PER_THREAD = 8  # in a wave: milliseconds of work, beside which a handover is small


def finished(steps: Steps[Result]) -> Result:
    """Does every job on this thread."""
    while True:
        try:
            job = next(steps)
        except StopIteration as end:
            return end.value
        matching.JobList([job]).work()


def map_in_waves(
    start: Callable[[Item], Steps[Result]], items: Sequence[Item], n_jobs: int | None
) -> Iterator[Result]:
    """The results in the order of the items. One wave is in Python while another is in kernels."""
    n_threads = min(thread_count(n_jobs), len(items))
    if n_threads <= 1:
        yield from (finished(start(item)) for item in items)
        return
    waiting, results = enumerate(map(start, items)), dict[int, Result]()
    ready: list[tuple[int, Steps[Result]]] = []
    earlier, n_given = _Wave(ready, results), 0
    with ThreadPoolExecutor(n_threads - 1) as helpers:
        while n_given < len(items):
            ready += islice(waiting, SPOTS_PER_THREAD * n_threads - len(ready))
            wave = _Wave(ready, results)
            wave.help = [helpers.submit(wave.jobs.work) for _ in range(n_threads - 1)]
            ready, earlier = earlier.finish(), wave
            while n_given in results:
                yield results.pop(n_given)
                n_given += 1


class _Wave(Generic[Result]):
    """Takes some numbered searches to their next jobs. Those that end go to `results`."""

    def __init__(
        self, searches: Iterable[tuple[int, Steps[Result]]], results: dict[int, Result]
    ) -> None:
        self.searches, jobs = [], []
        for number, steps in searches:
            try:
                jobs.append(next(steps))
                self.searches.append((number, steps))
            except StopIteration as end:
                results[number] = end.value
        self.jobs = matching.JobList(jobs)
        self.help: list[Future[None]] = []

    def finish(self) -> list[tuple[int, Steps[Result]]]:
        """Joins in the work, and gives the searches once all their jobs are done."""
        self.jobs.work()
        for future in self.help:
            future.result()
        return self.searches

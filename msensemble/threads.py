"""Runs work that releases the GIL on several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_PER_THREAD = 2  # one in work and one waiting, so that no thread idles


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 every core, -2 all but one."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + min(n_jobs, -1))


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Like `map`: results come in the order of the items, which are read only a little ahead.

    A slow item holds back the results after it, but not the work on them.
    """
    items = iter(items)
    first = list(islice(items, thread_count(n_jobs)))
    n_threads, items = len(first), chain(iter(first), items)
    del first  # items may be large
    if n_threads <= 1:
        yield from map(function, items)
        return
    in_order: deque[Future[Result]] = deque()
    unfinished: set[Future[Result]] = set()
    pool = ThreadPoolExecutor(n_threads)
    try:
        for item in items:
            in_order.append(pool.submit(function, item))
            unfinished.add(in_order[-1])
            if len(unfinished) > ITEMS_PER_THREAD * n_threads:
                unfinished = wait(unfinished, return_when=FIRST_COMPLETED).not_done
            while in_order and in_order[0].done():
                yield in_order.popleft().result()
        while in_order:
            yield in_order.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(task: Callable[[], Result], threads: int) -> Iterator[Callable[[], Result]]:
    """Yields a function that gives the task's result. A second thread starts on it at once."""
    if thread_count(threads) == 1:
        yield task
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(task).result


def chunks(length: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `length`. Nothing gives one empty slice."""
    return [slice(start, start + size) for start in range(0, max(length, 1), size)]

"""Spreads the spots of a batch over threads, which take turns (cython_core/turns.pxi)."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from .._core import matching
from ..threads import Item, Result, chunks, thread_count, thread_map

MOST_SPOTS_AT_A_TIME = 16  # handing out work wakes a third thread
PARTS_PER_THREAD = 8  # so that the threads finish at about the same time


def map_in_turns(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Iterator[Result]:
    """As `thread_map`, for work that spends much of its time in `Database.shortlist`."""
    n_threads = min(thread_count(n_jobs), len(items))
    if n_threads <= 1:
        return map(function, items)

    def run(part: slice) -> list[Result]:
        return [function(item) for item in items[part]]

    size = min(len(items) // (PARTS_PER_THREAD * n_threads) + 1, MOST_SPOTS_AT_A_TIME)
    parts = thread_map(partial(matching.in_turn, run), chunks(len(items), size), n_threads)
    return chain.from_iterable(parts)

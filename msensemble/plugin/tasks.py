"""Lets independent steps share the cores."""

from collections.abc import Callable, Iterable
from operator import call
from typing import TypeVar

from ..threads import thread_map

Result = TypeVar("Result")


def side_by_side(tasks: Iterable[Callable[[], Result]], threads: int) -> list[Result]:
    """Runs tasks on several threads. Only those gain that spend their time on large arrays.

    Args:
        tasks: Functions without arguments, of which none changes what another reads.
        threads: At most so many run at once, as `evidence.settings.threads`; -1 is every core.

    Returns:
        What each returned, in the order of the tasks.
    """
    return list(thread_map(call, tasks, threads))

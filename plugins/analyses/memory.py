"""What several analyses need of one search is worked out once."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from msensemble.plugin import Evidence

Result = TypeVar("Result")


def once_for_each_search(work: Callable[[Evidence], Result]) -> Callable[[Evidence], Result]:
    """The result is kept while the evidence lives, so it must not refer to the evidence itself."""
    results: dict[int, Result] = {}

    @wraps(work)
    def remembered(evidence: Evidence) -> Result:
        if id(evidence) not in results:
            results[id(evidence)] = work(evidence)
            weakref.finalize(evidence, results.pop, id(evidence))
        return results[id(evidence)]

    return remembered

"""Short names for array types, and arithmetic that several packages need."""

from collections.abc import Iterable
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def expand_counts(counts: Ints) -> tuple[Ints, Ints]:
    """Repeats each item as often as its count says.

    Args:
        counts: One for each item.

    Returns:
        The item and the repeat of each row: [2, 1] gives [0, 0, 1] and [0, 1, 0].
    """
    item = np.repeat(np.arange(len(counts)), counts)
    return item, np.arange(len(item)) - (np.cumsum(counts) - counts)[item]


def joined(parts: Iterable[Any], dtype: type) -> Any:
    """Lays arrays end to end.

    Args:
        parts: Arrays of one dimension. There may be none.
        dtype: That of the result.

    Returns:
        One array with the values of all.
    """
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)


def nearest(ascending: Floats, values: Floats) -> Ints:
    """Finds the closest entry of a sorted array for each value.

    Args:
        ascending: Shape (entries,), sorted and not empty.
        values: Any shape.

    Returns:
        Indices into `ascending`, in the shape of `values`.
    """
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, values)


def logistic(log_odds: Floats) -> Floats:
    """The probability for each log odds, in double precision. Unlike exp, tanh cannot overflow."""
    return (1 + np.tanh(log_odds.astype(float) / 2)) / 2


@lru_cache(1024)
def _normal_quantiles(n: int) -> Floats:
    return np.array([NormalDist().inv_cdf((rank + 0.5) / n) for rank in range(n)])


def normal_scores(values: Floats) -> Floats:
    """Ranks on the scale of a standard normal. Ties get the middle of their range."""
    ordered, quantiles = np.sort(values), _normal_quantiles(len(values))
    lowest, highest = ordered.searchsorted(values), ordered.searchsorted(values, "right") - 1
    return (quantiles[lowest] + quantiles[highest]) / 2


def as_rows(X: Floats) -> Floats:
    """Contiguous, in single or double precision; a copy only if need be."""
    return np.ascontiguousarray(X, np.float32 if X.dtype == np.float32 else np.float64)

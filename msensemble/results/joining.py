"""Lays the arrays of many spots or hits end to end, so that one call works on them all."""

from collections.abc import Iterable, Sized

import numpy as np

from ..arrays import Ints


def lengths_of(parts: Iterable[Sized]) -> Ints:
    return np.fromiter(map(len, parts), int)


def owners(parts: Iterable[Sized]) -> Ints:
    """For each row of the parts when they are joined, the number of its part."""
    lengths = lengths_of(parts)
    return np.repeat(np.arange(len(lengths)), lengths)

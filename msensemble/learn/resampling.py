"""Bootstraps, random subspaces and folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints


def draw_bags(random: np.random.Generator, n_members: int, n_rows: int) -> Bools:
    """Which rows each member's bootstrap holds, however often."""
    in_bag = np.zeros((n_members, n_rows), bool)
    np.put_along_axis(in_bag, random.integers(n_rows, size=in_bag.shape, dtype=np.int32), True, 1)
    return in_bag


def draw_rates(
    random: np.random.Generator, n_members: int, weights: Floats, bootstrap: bool
) -> Floats:
    """Each member's factor on the learning rate of each row; 0 is out of its bag."""
    rates = np.tile(weights.astype(np.float32), (n_members, 1))
    if bootstrap:
        rates *= draw_bags(random, *rates.shape)
    return rates


def draw_subspaces(
    random: np.random.Generator, n_members: int, n_dims: int, relevance: Floats
) -> Ints:
    """Columns for each member in the order drawn: without replacement, by their relevance."""
    # The first to ring of exponential clocks are such a draw (Efraimidis and Spirakis).
    rates = np.maximum(relevance, 1e-12 * (relevance.max() or 1))
    times = random.exponential(size=(n_members, len(relevance))) / rates
    return np.argsort(times, axis=1)[:, :n_dims].astype(np.int32, order="C")


def grouped_folds(groups: NDArray[Any], n_folds: int, seed: int = 0) -> Ints:
    """A fold for each row, such that no group is split."""
    names, group_of_row = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(names)) % n_folds)[group_of_row]

"""Checks of what users and plugins hand to the estimators."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array

from ..arrays import Floats
from ..errors import InputError
from ..plugin.registry import resolve
from .diagnostics import MemberDiagnostics

MOST_NODES = 2048
LARGEST_VALUE = 1e100  # squares and their sums must stay finite


def generator(random_state: Any) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def checked_grid(grid: Any) -> tuple[int, int]:
    sides = np.asarray(grid)
    is_pair = sides.shape == (2,) and sides.dtype.kind in "iu"
    if not is_pair or sides.min() < 1 or sides.prod() > MOST_NODES:
        raise InputError(f"grid is (rows, columns) of 1 to {MOST_NODES} nodes, not {grid}")
    return int(sides[0]), int(sides[1])


def refuse_huge(*arrays: Floats) -> None:
    if any(max(float(array.max()), -float(array.min())) > LARGEST_VALUE for array in arrays):
        raise InputError(f"a value is past the limit of {LARGEST_VALUE:g}")


def relative_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """The heaviest row gets 1."""
    if sample_weight is None:
        return np.ones(n_rows, np.float32)
    weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    weights = shares(weights, n_rows, "sample_weight")
    return (weights / weights.max()).astype(np.float32)


def shares(values: ArrayLike, length: int, what: str) -> Floats:
    """Scales to a sum of 1. Values that are all zero count alike."""
    array = np.asarray(values, float)
    if array.shape != (length,) or not np.isfinite(array).all() or array.min() < 0:
        raise InputError(f"{what} must be {length} finite numbers of at least 0")
    return array / array.sum() if array.any() else np.full(length, 1 / length)


def member_shares(rule: object, diagnostics: MemberDiagnostics) -> Floats:
    """What an aggregation rule gives each member, adding up to 1."""
    weights = resolve("aggregation rule", rule).member_weights(diagnostics)
    return shares(weights, diagnostics.n_members, f"the weights of the rule {rule!r}")

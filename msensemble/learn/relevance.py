"""Relevance estimated before training, and what is done with it (thesis, 2.4 and 8.2)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import unknown_name
from ..plugin.registry import resolve
from .checks import shares

COMBINATIONS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
    "product": np.prod,
}


def prior_relevance(
    estimators: object, combination: str, share: float, X: Floats, y: Floats
) -> Floats:
    """From 0 to 1. Only the fewest features that hold `share` of the total are above 0."""
    if combination not in COMBINATIONS:
        raise unknown_name("combination", combination, COMBINATIONS)
    several = isinstance(estimators, Sequence) and not isinstance(estimators, str)
    estimates = []
    for choice in estimators if several else [estimators]:  # type: ignore[attr-defined]
        values = resolve("relevance estimator", choice).relevance(X, y)
        values = shares(values, X.shape[1], f"the values of the relevance estimator {choice!r}")
        estimates.append(values / values.max())
    relevance = shares(COMBINATIONS[combination](estimates, axis=0), X.shape[1], "relevance")
    order = np.argsort(-relevance, kind="stable")
    before = np.cumsum(relevance[order]) - relevance[order]
    relevance = np.maximum(relevance / relevance.max(), 1e-6)
    if share < 1:
        relevance[order[1:][before[1:] >= share]] = 0
    return relevance

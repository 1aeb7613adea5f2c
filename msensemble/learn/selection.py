"""Cross-validation and grid search that never split a group, such as a protein."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict

from ..arrays import Floats
from .resampling import grouped_folds


def _split(groups: ArrayLike, n_folds: int) -> PredefinedSplit:
    return PredefinedSplit(grouped_folds(np.asarray(groups), n_folds))


def cross_validated(
    estimator: Any, X: ArrayLike, y: ArrayLike, groups: ArrayLike, n_folds: int = 10, **options: Any
) -> Floats:
    """Each row's prediction by a model without its group. Options go to `cross_val_predict`."""
    return cross_val_predict(estimator, X, y, cv=_split(groups, n_folds), **options)


def grid_search(
    estimator: Any,
    settings: Mapping[str, Sequence[Any]],
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike,
    n_folds: int = 10,
    **options: Any,
) -> GridSearchCV:
    """A fitted `GridSearchCV`, which gets the options."""
    return GridSearchCV(estimator, settings, cv=_split(groups, n_folds), **options).fit(X, y)

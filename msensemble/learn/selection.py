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
    """Predicts each row by a model that was trained without its group.

    Args:
        estimator: A scikit-learn estimator, which is cloned.
        X: Shape (rows, features).
        y: The targets, shape (rows,).
        groups: Each row's group, such as its protein, shape (rows,).
        n_folds: The number of folds.
        **options: For `sklearn.model_selection.cross_val_predict`.

    Returns:
        The predictions, shape (rows,).
    """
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
    """Tries every combination of settings, in folds that never split a group.

    Args:
        estimator: A scikit-learn estimator, which is cloned.
        settings: The values to try for each parameter.
        X: Shape (rows, features).
        y: The targets, shape (rows,).
        groups: Each row's group, such as its protein, shape (rows,).
        n_folds: The number of folds.
        **options: For `GridSearchCV`.

    Returns:
        The fitted `GridSearchCV`, with `best_params_` and `best_estimator_`.
    """
    return GridSearchCV(estimator, settings, cv=_split(groups, n_folds), **options).fit(X, y)

"""What each feature does to the output of any fitted model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats

Predict = Callable[[Floats], Floats]


class Effects(NamedTuple):
    """Of shuffling each feature among the rows, in shape (features,)."""

    size: Floats  # the root mean square change in the output
    # The correlation of that change with the feature's: 1 if more of it always raises the output
    # in proportion, -1 if it lowers it, and near 0 for an optimum in the middle.
    trend: Floats


def shuffle_effects(predict: Predict, X: Floats, random: np.random.Generator) -> Effects:
    shuffled, before, order = X.copy(), predict(X), random.permutation(len(X))
    size, trend = np.zeros((2, X.shape[1]))
    for column, values in enumerate(X.T):
        shuffled[:, column] = values[order]
        change, step = predict(shuffled) - before, values[order].astype(float) - values
        shuffled[:, column] = values
        size[column] = np.sqrt(np.mean(change**2))
        if size[column] > 0:
            trend[column] = change @ step / (np.linalg.norm(change) * np.linalg.norm(step))
    return Effects(size, trend)


def partial_dependence(predict: Predict, X: Floats, column: int, values: Floats) -> Floats:
    """The mean output with the feature set to each value in all rows, less the mean as it is."""
    changed, means = X.copy(), []
    for value in values:
        changed[:, column] = value
        means.append(np.mean(predict(changed)))
    return np.array(means) - np.mean(predict(X))

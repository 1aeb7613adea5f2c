"""A boosting run on all rows, under the names that benchmarks/speed_kernels.py imports."""

import numpy as np

from ..arrays import Ints
from .boosting import BaseLearner as Recipe
from .boosting import BoostingRun, Rows, Split

__all__ = ["Chain", "Recipe", "Rows"]


class Chain(BoostingRun):
    def __init__(
        self,
        rows: Rows,
        order: Ints,
        n_training: int,
        recipe: Recipe,
        step: float,
        random: np.random.Generator,
    ) -> None:
        super().__init__(rows, Split(order[:n_training], order[n_training:]), recipe, step, random)

    @property
    def length(self) -> int:
        return self.n_rounds

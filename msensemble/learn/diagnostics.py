"""How the members of an ensemble do on a data set."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core import maps
from ..arrays import Bools, Floats
from ..errors import InputError
from .ensemble import MapEnsemble


@dataclass(frozen=True)
class MemberDiagnostics:
    """How the members of an ensemble do on a data set; each figure is computed when asked for.

    Args:
        ensemble: A fitted ensemble, such as `LerrancoRegressor.ensemble_`.
        X: Shape (rows, features).
        y: The targets, shape (rows,).
        in_bag: Shape (members, rows), if these are the training rows of a bagged ensemble.
        strength: The λ that it was trained with.
    """

    ensemble: MapEnsemble
    X: Floats
    y: Floats
    in_bag: Bools | None = None
    strength: float = 0.0

    def __post_init__(self) -> None:
        if np.shape(self.y) != (len(self.X),) or (
            self.in_bag is not None and self.in_bag.shape != (self.n_members, len(self.X))
        ):
            raise InputError("X, y and the bags must have the same number of rows")

    @property
    def n_members(self) -> int:
        """The number of members, M."""
        return len(self.ensemble.members)

    @cached_property
    def outputs(self) -> Floats:
        """Each member's prediction of each row, shape (members, rows)."""
        return self.ensemble.member_outputs(self.X)

    @cached_property
    def _predicted(self) -> Floats:
        return self.ensemble.predict(self.X)

    @cached_property
    def mse(self) -> float:
        """The ensemble's error: the weighted mean of `mse_map` less that of `div_inter`."""
        return float(np.mean((self._predicted - self.y) ** 2))

    @cached_property
    def mse_map(self) -> Floats:
        """Each member's mean squared error, shape (members,)."""
        return np.mean((self.outputs - self.y) ** 2, axis=1)

    @cached_property
    def div_inter(self) -> Floats:
        """Each member's mean squared distance from the ensemble's output, shape (members,)."""
        return np.mean((self.outputs - self._predicted) ** 2, axis=1)

    @cached_property
    def div_intra(self) -> Floats:
        """The mean squared distance of a member's nodes from its output, shape (members,).

        It is the left of the thesis's equation 4.2.
        """
        scaling, members = self.ensemble.scaling, self.ensemble.members
        rows, result = scaling.rows(self.X), np.empty(self.n_members)
        own = (self.outputs - scaling.target_mean) / scaling.target_scale
        intercepts = members.intercepts
        for m, (n_nodes, _) in enumerate(members.sizes):
            nodes = intercepts[m] + rows[:, members.subspaces[m]] @ members.slopes[m].T
            result[m] = np.mean((nodes[:, :n_nodes] - own[m, :, None]) ** 2)
        return result * scaling.target_scale**2

    @cached_property
    def _out_of_bag(self) -> Bools:
        if self.in_bag is None:
            raise InputError("out-of-bag figures need the training rows of a bagged ensemble")
        return ~self.in_bag

    @cached_property
    def oob_mse_map(self) -> Floats:
        """Each member's error out of its bag, shape (members,); NaN if the bag held every row."""
        counts = self._out_of_bag.sum(axis=1)
        errors = np.sum((self.outputs - self.y) ** 2, axis=1, where=self._out_of_bag)
        return errors / np.where(counts, counts, np.nan)

    @cached_property
    def oob_mse(self) -> float:
        """Each row predicted by the members that left it out. With λ > 0 that is a poor guide."""
        weights = self._out_of_bag * self.ensemble.members.weights[:, None]
        judged = weights.any(axis=0)
        if not judged.any():
            return float("nan")
        means = np.average(self.outputs[:, judged], axis=0, weights=weights[:, judged])
        return float(np.mean((means - self.y[judged]) ** 2))

    def permutation_losses(
        self, n_repeats: int, seed: int, of_slopes: bool, square_weight: float
    ) -> Floats:
        """The members' mean rise in error when a feature is shuffled.

        A member is judged on its out-of-bag rows, or on all if there are no bags.

        Args:
            n_repeats: Shuffles of each feature for each member.
            seed: Seeds the shuffles.
            of_slopes: Shuffles the feature's slopes among the nodes, not its values among the
                rows.
            square_weight: The weight of the last term in a member's error, y² − 2·y·f + f².

        Returns:
            Shape (features,), in the squared units of y.
        """
        scaling, members = self.ensemble.scaling, self.ensemble.members
        random = np.random.default_rng(seed)
        order = random.permutation(len(self.X))
        judged = np.True_ if self.in_bag is None else ~self.in_bag[:, order]
        losses = maps.permutation_losses(
            members.compiled(),
            scaling.columns(self.ensemble.checked(self.X)[order]),
            scaling.targets(self.y[order]),
            np.broadcast_to(judged, (len(members), len(order))).view(np.uint8),
            random.random((len(members), n_repeats)),
            of_slopes,
            square_weight,
        )
        sums = np.bincount(members.subspaces.ravel(), losses.ravel(), self.X.shape[1])
        return sums * scaling.target_scale**2 / len(members)


class Decomposition(NamedTuple):
    """The expected squared error is bias + variance / M + (1 − 1 / M) · covariance."""

    bias: float  # squared, the noise in y included
    variance: float
    covariance: float
    member_variances: Floats


def bias_variance_covariance(runs: list[MemberDiagnostics]) -> Decomposition:
    """Splits an ensemble's expected squared error, by the thesis's equation 3.1.

    Args:
        runs: Diagnostics, on one test set, of two or more ensembles of one size that were
            trained on different samples.

    Returns:
        The squared `bias`, the mean `variance` and `covariance` of the members, and
        `member_variances` of shape (members,).
    """
    if len(runs) < 2 or len({run.outputs.shape for run in runs}) > 1:
        raise InputError("the decomposition needs two or more runs of equal members and rows")
    n = runs[0].n_members
    # Weights are folded in, so that the ensemble is the plain mean.
    outputs = np.array([run.outputs * (n * run.ensemble.members.weights[:, None]) for run in runs])
    variances = outputs.var(axis=0).mean(axis=1)
    of_ensemble = outputs.mean(axis=1).var(axis=0).mean()
    covariance = (n * of_ensemble - variances.mean()) / (n - 1) if n > 1 else 0.0
    bias = np.mean((outputs.mean(axis=(0, 1)) - runs[0].y) ** 2)
    return Decomposition(float(bias), float(variances.mean()), float(covariance), variances)

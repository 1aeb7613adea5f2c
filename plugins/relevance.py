"""Estimates of how much each feature matters."""

from dataclasses import dataclass

import numpy as np

import msensemble
from msensemble.plugin import Floats, InputError, MemberDiagnostics, RelevanceEstimator, hookimpl

from .reference_learners import BaggedTrees, PartialLeastSquares, RandomForest


class LinearRelevance:
    """The size of each feature's least-squares coefficient."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        return np.abs(np.linalg.lstsq(X, y, rcond=1e-5)[0])


@dataclass(frozen=True)
class PLSRelevance:
    """The size of each feature's coefficient in partial least squares."""

    n_components: int = 5

    def relevance(self, X: Floats, y: Floats) -> Floats:
        learner = PartialLeastSquares(n_components=self.n_components).fit(X, y)
        return np.abs(learner.arrays["weights0"].ravel())


class LassoRelevance:
    """The size of each feature's coefficient in a cross-validated lasso."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        from sklearn.linear_model import LassoCV

        # A loose tolerance: scales that repeat each other converge slowly, and only sizes matter.
        lasso = LassoCV(eps=0.01, tol=0.01, max_iter=5000, cv=min(5, len(X)))
        return np.abs(lasso.fit(X, y).coef_)


@dataclass(frozen=True)
class ForestRelevance:
    """Each feature's share of the error that a random forest's splits remove."""

    n_estimators: int = 100
    trees = RandomForest

    def relevance(self, X: Floats, y: Floats) -> Floats:
        forest = self.trees(n_estimators=self.n_estimators).estimator()
        return forest.fit(X, y).feature_importances_


class BaggedTreesRelevance(ForestRelevance):
    """Each feature's share of the error that bagged trees' splits remove."""

    trees = BaggedTrees


@dataclass(frozen=True)
class OutOfBagRelevance:
    """After training: the rise in out-of-bag error when a feature is shuffled."""

    n_repeats: int = 5
    random_state: int = 0
    # 1 is the thesis's measure, and None is 1 − λ. Shuffling changes a member's f² only by
    # chance, and negative correlation makes f so large that this drowns the weaker features.
    square_weight: float | None = None
    of_slopes = False

    def model_relevance(self, diagnostics: MemberDiagnostics) -> Floats:
        if self.n_repeats < 1:
            raise InputError(f"n_repeats must be at least 1, not {self.n_repeats}")
        weight = 1 - diagnostics.strength if self.square_weight is None else self.square_weight
        return diagnostics.permutation_losses(
            self.n_repeats, self.random_state, self.of_slopes, weight
        )

    def relevance(self, X: Floats, y: Floats) -> Floats:
        model = msensemble.LerrancoRegressor(
            solver="online", ncl_strength=0.0, random_state=self.random_state
        )
        return np.maximum(self.model_relevance(model.fit(X, y).diagnostics(X, y, training=True)), 0)


@dataclass(frozen=True)
class LinearMapRelevance(OutOfBagRelevance):
    """After training: the rise in out-of-bag error when a feature's slopes change nodes."""

    square_weight: float | None = 1.0
    of_slopes = True


@hookimpl
def msensemble_relevance_estimators() -> dict[str, type[RelevanceEstimator]]:
    return {
        "linear": LinearRelevance,
        "pls": PLSRelevance,
        "lasso": LassoRelevance,
        "random-forest": ForestRelevance,
        "bagged-trees": BaggedTreesRelevance,
        "oob": OutOfBagRelevance,
        "linear-map": LinearMapRelevance,
    }

"""Estimates of how much each feature matters (thesis, 2.4.1 and chapter 8)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import msensemble
from msensemble.plugin import Floats, InputError, MemberDiagnostics, RelevanceEstimator, hookimpl

from .reference_learners import BaggedTrees, PartialLeastSquares, RandomForest

# Singular values below this share of the largest are the rounding of float32 features.
RANK_TOLERANCE = 1e-5
# In standard deviations of a feature. A PLS component that varies less is the difference of nearly
# equal features, and its coefficients are so large that they outweigh its tiny reduction. The
# value is a round one, and was not tuned.
LEAST_COMPONENT_SPREAD = 0.05


class LinearRelevance:
    """The absolute t-statistic of each feature's least-squares coefficient."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        X, y = X - X.mean(axis=0), y - y.mean()
        # The pseudo-inverse treats features that repeat each other alike, whatever their order.
        inverse = np.linalg.pinv(X, RANK_TOLERANCE)
        coefficients = inverse @ y
        degrees_of_freedom = len(X) - 1 - round(np.sum(inverse * X.T))
        squares = np.sum((y - X @ coefficients) ** 2)
        # An exact fit leaves no estimate of the noise, which is the same factor for every feature.
        noise = np.sqrt(squares / degrees_of_freedom) if degrees_of_freedom and squares else 1.0
        standard_errors = noise * np.linalg.norm(inverse, axis=1)
        varies = np.ptp(X, axis=0) > 0
        return np.divide(
            np.abs(coefficients), standard_errors, out=np.zeros(X.shape[1]), where=varies
        )


@dataclass(frozen=True)
class PLSRelevance:
    """Each PLS component's absolute coefficients, weighted by the squares that it removes."""

    n_components: int = 5

    def relevance(self, X: Floats, y: Floats) -> Floats:
        from sklearn.preprocessing import StandardScaler

        X = StandardScaler().fit_transform(X)
        pls = PartialLeastSquares(n_components=self.n_components).fitted(X, y)
        loadings = pls.y_loadings_.ravel()
        coefficients = pls.x_rotations_ * loadings  # (features, components)
        # The components' scores are orthogonal, so each removes its own sum of squares.
        reductions = np.sum((pls.x_scores_ * loadings) ** 2, axis=0)
        reductions[pls.x_scores_.std(axis=0) < LEAST_COMPONENT_SPREAD] = 0
        return np.abs(coefficients) @ reductions / (reductions.sum() or 1)


class LassoRelevance:
    """The size of each feature's coefficient in a cross-validated lasso."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        from sklearn.linear_model import LassoCV

        # A loose tolerance: scales that repeat each other converge slowly, and only sizes matter.
        lasso = LassoCV(eps=0.01, tol=0.01, max_iter=5000, cv=min(5, len(X)))
        return np.abs(lasso.fit(X, y).coef_)


@dataclass(frozen=True)
class ForestRelevance:
    """The trees' mean rise in out-of-bag error when a feature is shuffled, in standard errors."""

    n_estimators: int = 100
    random_state: int = 0

    def relevance(self, X: Floats, y: Floats) -> Floats:
        learner = RandomForest(n_estimators=self.n_estimators, random_state=self.random_state)
        forest = learner.estimator().fit(X, y)
        random = np.random.default_rng(self.random_state)
        rises = np.zeros((self.n_estimators, X.shape[1]))
        for number, bag in enumerate(forest.estimators_samples_):
            left_out = np.setdiff1d(np.arange(len(X)), bag)
            if len(left_out):
                tree = forest.estimators_[number]
                rises[number] = _rises_in_error(tree, X[left_out], y[left_out], random)
        standard_errors = rises.std(axis=0) / np.sqrt(self.n_estimators)
        # Only chance makes a shuffled feature lower the error.
        return np.maximum(rises.mean(axis=0), 0) / np.where(standard_errors > 0, standard_errors, 1)


def _rises_in_error(tree: Any, X: Floats, y: Floats, random: np.random.Generator) -> Floats:
    """How much a tree's mean squared error grows as each feature in turn is shuffled."""
    rows, rises = X.astype(np.float32), np.zeros(X.shape[1])

    def error() -> float:
        return float(np.mean((tree.predict(rows, check_input=False) - y) ** 2))

    unshuffled = error()
    split_features = tree.tree_.feature[tree.tree_.feature >= 0]  # a leaf's is negative
    for feature in np.unique(split_features):
        rows[:, feature] = random.permutation(X[:, feature])
        rises[feature] = error() - unshuffled
        rows[:, feature] = X[:, feature]
    return rises


@dataclass(frozen=True)
class BaggedTreesRelevance:
    """The squared error that each feature's splits remove, added up over bagged trees."""

    n_estimators: int = 100

    def relevance(self, X: Floats, y: Floats) -> Floats:
        trees = BaggedTrees(n_estimators=self.n_estimators).estimator().fit(X, y).estimators_
        removed = [tree.tree_.compute_feature_importances(normalize=False) for tree in trees]
        return np.maximum(np.sum(removed, axis=0), 0)  # rounding can dip below 0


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

"""Local linear maps and their ensembles as scikit-learn regressors."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..arrays import Floats
from ..errors import InputError, unknown_name
from ..hookspecs import AggregationRule, Penalty, Quantizer, RelevanceEstimator
from ..registry import resolve
from .diagnostics import MemberDiagnostics
from .ensemble import MapEnsemble, standardise
from .online import train_online
from .quantization import MemberData
from .resampling import draw_bags, draw_subspaces

MOST_NODES = 1024


class _MapRegressor(RegressorMixin, BaseEstimator):
    """A fitted estimator keeps all that it needs to predict in `ensemble_`."""

    ensemble_: MapEnsemble

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        return self.ensemble_.predict(rows, getattr(self, "n_jobs", None))


class LerrancoRegressor(_MapRegressor):
    """An ensemble of local linear maps with bagging, random subspaces and negative correlation.

    Args:
        n_estimators: The number of members, M.
        max_features: Features for each member, K: a count or a share. None is half, at most 25.
        grid: Rows and columns of each member's map.
        quantizer: Places the prototypes. This and the other plugins are a name or an object.
        ncl_strength: λ. At 0 each member minimises its own error, at 1 the ensemble's.
        penalty: The form of the negative correlation penalty.
        aggregation: Weighs the members.
        relevance: If given, subspaces are drawn in proportion to the features' relevance.
        bootstrap: If False, every member learns from every row.
        n_epochs: Passes over the data in each of the two phases.
        solver: "online" is the thesis's gradient descent.
        n_jobs: Threads; -1 is every core. It never changes the result.
        random_state: Seeds every draw.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | None = None,
        grid: tuple[int, int] = (2, 5),
        quantizer: str | Quantizer = "som",
        ncl_strength: float = 0.9,
        penalty: str | Penalty = "upsilon",
        aggregation: str | AggregationRule = "mean",
        relevance: str | RelevanceEstimator | None = None,
        bootstrap: bool = True,
        n_epochs: int = 40,
        solver: str = "online",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.grid = grid
        self.quantizer = quantizer
        self.ncl_strength = ncl_strength
        self.penalty = penalty
        self.aggregation = aggregation
        self.relevance = relevance
        self.bootstrap = bootstrap
        self.n_epochs = n_epochs
        self.solver = solver
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """`sample_weight` scales each row's learning rate; the heaviest row gets the full rate."""
        rows, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self._check_parameters()
        weights = _relative_weights(sample_weight, len(rows))
        features = StandardScaler().fit(rows)
        targets = StandardScaler().fit(target[:, None])
        standard_rows = standardise(rows, features.mean_, features.scale_)
        standard_target = (target - targets.mean_) / targets.scale_

        data = self._member_data(standard_rows, standard_target, weights)
        codebooks = resolve("quantizer", self.quantizer).quantize(data, self.grid, self.n_epochs)
        penalty = resolve("penalty", self.penalty)
        levels, slopes = train_online(
            data, standard_target, codebooks, penalty, self.ncl_strength, self.n_epochs
        )
        unweighted = MapEnsemble(
            features.mean_,
            features.scale_,
            targets.mean_,
            targets.scale_,
            data.subspaces,
            codebooks.kernel_arrays(data)[0],
            levels,
            slopes,
            np.full(self.n_estimators, 1 / self.n_estimators, np.float32),
        )
        rule = resolve("aggregation rule", self.aggregation)
        member_weights = rule.member_weights(MemberDiagnostics(unweighted, rows, target))
        shares = _shares(member_weights, self.n_estimators, "the aggregation rule's weights")
        self.ensemble_ = replace(unweighted, member_weights=shares.astype(np.float32))
        return self

    def _check_parameters(self) -> None:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        check_scalar(self.n_epochs, "n_epochs", Integral, min_val=1)
        check_scalar(self.ncl_strength, "ncl_strength", Real, min_val=0)
        if np.shape(self.grid) != (2,) or min(self.grid) < 1 or np.prod(self.grid) > MOST_NODES:
            raise InputError(f"grid is (rows, columns) of 1 to {MOST_NODES} nodes, not {self.grid}")
        if self.solver != "online":
            raise unknown_name("solver", self.solver, ["online"])

    def _subspace_size(self, n_features: int) -> int:
        if self.max_features is None:
            return min((n_features + 1) // 2, 25)
        if isinstance(self.max_features, Integral):
            return min(
                check_scalar(self.max_features, "max_features", Integral, min_val=1), n_features
            )
        share = check_scalar(self.max_features, "max_features", Real, min_val=0, max_val=1)
        return max(1, round(share * n_features))

    def _member_data(self, X: Floats, y: Floats, weights: Floats) -> MemberData:
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        n_rows, n_features = X.shape
        relevance: Floats = np.ones(n_features)
        if self.relevance is not None:
            estimate = resolve("relevance estimator", self.relevance).relevance(X, y)
            relevance = _shares(estimate, n_features, "the relevance estimator's values")
        subspaces = draw_subspaces(
            random, self.n_estimators, self._subspace_size(n_features), relevance
        )
        rates = np.tile(weights.astype(np.float32), (self.n_estimators, 1))
        if self.bootstrap:
            rates *= draw_bags(random, self.n_estimators, n_rows)
        return MemberData(X, subspaces, rates, random, self.n_jobs)


class LocalLinearMap(_MapRegressor):
    """One map on all rows and features. Its parameters are those of `LerrancoRegressor`."""

    def __init__(
        self,
        grid: tuple[int, int] = (2, 5),
        *,
        quantizer: str | Quantizer = "som",
        n_epochs: int = 40,
        random_state: Any = None,
    ) -> None:
        self.grid = grid
        self.quantizer = quantizer
        self.n_epochs = n_epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, target = validate_data(self, X, y, y_numeric=True)
        alone = LerrancoRegressor(
            1, max_features=1.0, ncl_strength=0.0, bootstrap=False, **self.get_params(deep=False)
        )
        self.ensemble_ = alone.fit(rows, target, sample_weight).ensemble_
        return self


def _relative_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    shares = _shares(weights, n_rows, "sample_weight")
    return shares / shares.max()


def _shares(values: ArrayLike, length: int, what: str) -> Floats:
    """Scales to a sum of 1. Values that are all zero count alike."""
    array = np.asarray(values, float)
    if array.shape != (length,) or not np.isfinite(array).all() or array.min() < 0:
        raise InputError(f"{what} must be {length} finite numbers of at least 0")
    return array / array.sum() if array.any() else np.full(length, 1 / length)

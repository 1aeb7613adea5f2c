"""Local linear maps and their ensembles as scikit-learn regressors."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Bools, Floats
from ..errors import InputError, unknown_name
from ..hookspecs import AggregationRule, Penalty, Quantizer, RelevanceEstimator
from ..plugin.registry import resolve
from .boosting import Rows
from .checks import checked_grid, generator, member_shares, refuse_huge, relative_weights
from .diagnostics import MemberDiagnostics
from .direct import DirectSettings, solve_directly
from .effects import shuffle_effects
from .ensemble import MapEnsemble, Members
from .online import OnlineMaps
from .quantization import MemberData, decay
from .relevance import prior_relevance
from .resampling import draw_rates, draw_subspaces
from .scaling import Scaling

# What the online solver takes where a setting is None. Only it has the second group.
THESIS = {"n_estimators": 100, "grid": (2, 5), "ncl_strength": 0.9}
ONLINE_ONLY: dict[str, Any] = {
    "quantizer": "som",
    "penalty": "upsilon",
    "aggregation": "mean",
    "smoothing": 0.0,
    "bootstrap": True,
    "n_epochs": 40,
    "step_size": (0.3, 0.01),
    "sigma": (2.0, 0.4),
    "keep_epochs": False,
}
# What the direct solver does anyway, so that asking for it is no reason to change the algorithm.
ALSO_DIRECT: dict[str, tuple[object, ...]] = {
    "aggregation": ("mean", "majority"),
    "bootstrap": (False,),
    "keep_epochs": (False,),
}
RELEVANCE_USES = ("subspaces", "scaling", "both")
LEAST_DRAW_WEIGHT = 0.1  # thesis, 8.2
LARGEST_DEFAULT_SUBSPACE = 25  # the thesis's K for its 531 peptide features
ROWS_KEPT_FOR_IMPORTANCES = 1000


@cache  # once for each cause, not in every fold of a cross-validation
def _announce_online_solver(cause: str) -> None:
    # Logged, not warned: the switch is documented, and must work where warnings are errors.
    logging.getLogger(__name__).warning(
        "%s selects the online solver (the thesis's negatively correlated ensemble) in place of "
        "the default, boosted local linear maps. Pass solver='online' to confirm it.",
        cause,
    )


class LerrancoRegressor(RegressorMixin, BaseEstimator):
    """An ensemble of local linear maps on random subspaces: boosted, or negatively correlated.

    The default, the direct solver, fits boosted local linear maps, and sets whatever is None from
    the data. It is not the thesis's algorithm. The thesis's negatively correlated ensemble is
    `solver="online"`, which takes the values in brackets. Plugins are a name or an object.

    Args:
        n_estimators: The number of members, M (100).
        max_features: Features for each member, K: a count or a share (half, at most 25).
        grid: Rows and columns of each member's map (2, 5).
        ncl_strength: λ (0.9). At 0 each member minimises its own error, at 1 the ensemble's.
            The direct solver turns it into the learning rate λ / ((1 − λ)·M + λ).
        solver: "direct", "online", or "auto": direct unless a setting needs the online solver,
            which is then logged as a warning.
        relevance: One or several estimators of the features' relevance, run before training.
        relevance_combination: How several are joined: "mean", "min", "max" or "product".
        relevance_share: Keeps the fewest features that hold this share of all relevance.
        relevance_use: It guides the draw of "subspaces", or the "scaling" of features, or "both".
        n_jobs: Threads; -1 is every core. It never changes the result.
        random_state: Seeds every draw.

    Online settings:
        quantizer: Places the prototypes ("som").
        penalty: The form of the negative correlation penalty ("upsilon").
        aggregation: Weighs the members ("mean").
        smoothing: σ*, how far a winner's neighbours join in its answer (0).
        bootstrap: If False, every member learns from every row (True).
        n_epochs: Passes over the data in each of the two phases (40).
        step_size, sigma: First and last values in the supervised phase (0.3, 0.01), (2, 0.4).
        keep_epochs: Keeps the ensemble after each supervised epoch in `epochs_` (False).

    Attributes:
        ensemble_: All that is needed to predict.
        solver_, ncl_strength_: As used.
        method_: The algorithm that ran, in words.
        feature_importances_: Each feature's share in the prediction; they add up to 1.

    Examples:
        >>> from sklearn.datasets import make_friedman1
        >>> X, y = make_friedman1(300, noise=1, random_state=0)
        >>> model = LerrancoRegressor(random_state=0).fit(X[:200], y[:200])
        >>> model.method_
        'boosted local linear maps (direct solver)'
        >>> model.score(X[200:], y[200:]) > 0.8
        True
    """

    ensemble_: MapEnsemble

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        max_features: float | None = None,
        grid: tuple[int, int] | None = None,
        ncl_strength: float | None = None,
        solver: str = "auto",
        relevance: str | RelevanceEstimator | Sequence[str | RelevanceEstimator] | None = None,
        relevance_combination: str = "mean",
        relevance_share: float = 1.0,
        relevance_use: str = "subspaces",
        quantizer: str | Quantizer | None = None,
        penalty: str | Penalty | None = None,
        aggregation: str | AggregationRule | None = None,
        smoothing: float | None = None,
        bootstrap: bool | None = None,
        n_epochs: int | None = None,
        step_size: tuple[float, float] | None = None,
        sigma: tuple[float, float] | None = None,
        keep_epochs: bool | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.grid = grid
        self.ncl_strength = ncl_strength
        self.solver = solver
        self.relevance = relevance
        self.relevance_combination = relevance_combination
        self.relevance_share = relevance_share
        self.relevance_use = relevance_use
        self.quantizer = quantizer
        self.penalty = penalty
        self.aggregation = aggregation
        self.smoothing = smoothing
        self.bootstrap = bootstrap
        self.n_epochs = n_epochs
        self.step_size = step_size
        self.sigma = sigma
        self.keep_epochs = keep_epochs
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        X_unlabelled: ArrayLike | None = None,
    ) -> Self:
        """Trains a new ensemble.

        Args:
            X: Shape (rows, features).
            y: The targets, shape (rows,).
            sample_weight: Shape (rows,), at least 0. Online, it scales a row's learning rate, and
                the heaviest row gets the full rate.
            X_unlabelled: Rows with no target, shape (other rows, features). They help to place
                the prototypes, and need the online solver.

        Returns:
            This estimator.
        """
        rows, target, weights = self._training_rows(X, y, sample_weight, reset=True)
        self.solver_ = self._checked_solver(X_unlabelled is not None)
        self._random = generator(self.random_state)
        self.in_bag_: Bools | None = None
        self._kept_rows = rows[
            np.flatnonzero(weights)[:: len(rows) // ROWS_KEPT_FOR_IMPORTANCES + 1]
        ]
        scaling = (Scaling.robust if self.solver_ == "direct" else Scaling.standard)(rows, target)
        scaling, self._draw_weights = self._with_relevance(scaling, rows, target)
        if self.solver_ == "direct":
            members = self._solve(scaling, rows, scaling.targets(target), weights)
            self.ensemble_ = MapEnsemble(scaling, members)
            return self

        n_members, n_epochs = self._online("n_estimators"), self._online("n_epochs")
        n_usable = int(np.count_nonzero(self._draw_weights))
        n_dims = self._subspace_size(n_usable) or min((n_usable + 1) // 2, LARGEST_DEFAULT_SUBSPACE)
        subspaces = draw_subspaces(self._random, n_members, n_dims, self._draw_weights)
        data = placing = self._member_data(scaling.rows(rows), subspaces, weights)
        if X_unlabelled is not None:
            extra = scaling.rows(self._rows(X_unlabelled))
            rates = self._member_data(extra, subspaces, np.full(len(extra), weights.mean())).rates
            placing = replace(
                data, X=np.vstack([data.X, extra]), rates=np.hstack([data.rates, rates])
            )
        quantizer = resolve("quantizer", self._online("quantizer"))
        codebooks = quantizer.quantize(placing, checked_grid(self._online("grid")), n_epochs)
        self._maps = OnlineMaps.untrained(data, codebooks)
        self.epochs_: list[MapEnsemble] = []
        schedules = (decay(*self._online(name), n_epochs) for name in ("step_size", "sigma"))  # type: ignore[call-arg]
        return self._descend(scaling, data, rows, target, *schedules)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """The first call is `fit`, and fixes the scaling and the online solver's prototypes.

        Later calls run one epoch at the last step size and σ, or solve for more members.

        Args:
            X: Shape (rows, features).
            y: The targets, shape (rows,).
            sample_weight: Shape (rows,), at least 0.

        Returns:
            This estimator.
        """
        if not hasattr(self, "ensemble_"):
            return self.fit(X, y, sample_weight)
        rows, target, weights = self._training_rows(X, y, sample_weight, reset=False)
        scaling, members = self.ensemble_.scaling, self.ensemble_.members
        if self.solver_ == "direct":
            residual = (target - self.ensemble_.predict(rows)) / scaling.target_scale
            members = Members.join([members, self._solve(scaling, rows, residual, weights)])
            self.ensemble_ = MapEnsemble(scaling, members.as_mean())
            return self
        data = self._member_data(scaling.rows(rows), members.subspaces, weights)
        last = (np.array(self._online(name)[1:], float) for name in ("step_size", "sigma"))
        return self._descend(scaling, data, rows, target, *last)

    @property
    def method_(self) -> str:
        """The algorithm that ran, in words."""
        if self.solver_ == "direct":
            return "boosted local linear maps (direct solver)"
        if len(self.ensemble_.members) == 1:
            return "one local linear map (online solver)"
        if self.ncl_strength_ == 0:
            return "independently trained local linear maps (online solver)"
        return "negatively correlated local linear maps (online solver)"

    @property
    def feature_importances_(self) -> Floats:
        """Shares of the mean squared change in the prediction as each feature is shuffled.

        They are computed when asked for, on a sample of the rows that `fit` was given.
        """
        check_is_fitted(self)
        effects = shuffle_effects(self.ensemble_.predict, self._kept_rows, np.random.default_rng(0))
        return effects.size**2 / (np.sum(effects.size**2) or 1)

    def predict(self, X: ArrayLike) -> Floats:
        """Predicts the target of each row.

        Args:
            X: Shape (rows, features).

        Returns:
            Shape (rows,), in the units of y.
        """
        check_is_fitted(self)
        return self.ensemble_.predict(self._rows(X), self.n_jobs)

    def diagnostics(
        self, X: ArrayLike, y: ArrayLike, *, training: bool = False
    ) -> MemberDiagnostics:
        """Judges the members on a data set.

        Args:
            X: Shape (rows, features).
            y: The targets, shape (rows,).
            training: These are the rows last fitted, so that their bags are known.

        Returns:
            The errors and diversities, each computed when first asked for.
        """
        check_is_fitted(self)
        bags = self.in_bag_ if training else None
        return MemberDiagnostics(
            self.ensemble_, self._rows(X), np.asarray(y, float), bags, self.ncl_strength_
        )

    def feature_relevance(
        self, X: ArrayLike, y: ArrayLike, estimator: object = "oob", *, training: bool = True
    ) -> Floats:
        """What each feature means to this fitted model.

        Args:
            X: Shape (rows, features).
            y: The targets, shape (rows,).
            estimator: "oob", "linear-map", or a plugin with `model_relevance`.
            training: These are the rows last fitted, so each member is judged out of its bag.

        Returns:
            Shape (features,). The built-in estimators give the rise in squared error, which
            chance can make negative.
        """
        judge = resolve("relevance estimator", estimator)
        if not hasattr(judge, "model_relevance"):
            raise InputError(f"the relevance estimator {estimator!r} works only before training")
        return judge.model_relevance(self.diagnostics(X, y, training=training))

    def _rows(self, X: ArrayLike) -> Floats:
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32])

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> tuple[Floats, Floats, Floats]:
        rows, target = validate_data(
            self, X, y, reset=reset, dtype=[np.float64, np.float32], y_numeric=True
        )
        refuse_huge(rows, target)
        return rows, target.astype(float), relative_weights(sample_weight, len(rows))

    def _online(self, name: str) -> Any:
        value = getattr(self, name)
        return (THESIS | ONLINE_ONLY)[name] if value is None else value

    def _checked_solver(self, has_unlabelled: bool) -> str:
        check_scalar(self._online("n_estimators"), "n_estimators", Integral, min_val=1)
        check_scalar(self._online("n_epochs"), "n_epochs", Integral, min_val=1)
        check_scalar(self._online("ncl_strength"), "ncl_strength", Real, min_val=0)
        check_scalar(self._online("smoothing"), "smoothing", Real, min_val=0)
        check_scalar(self.relevance_share, "relevance_share", Real, min_val=0, max_val=1)
        if self.relevance_use not in RELEVANCE_USES:
            raise unknown_name("relevance_use", self.relevance_use, RELEVANCE_USES)
        if self.solver not in (solvers := ("auto", "direct", "online")):
            raise unknown_name("solver", self.solver, solvers)
        online = [
            name
            for name in ONLINE_ONLY
            if (value := getattr(self, name)) is not None
            and not (name in ALSO_DIRECT and value in ALSO_DIRECT[name])
        ]
        online += ["X_unlabelled"] * has_unlabelled
        online += ["relevance_use"] * (self.relevance_use != "subspaces")
        online += ["ncl_strength above 1"] * int(self._online("ncl_strength") > 1)
        if self.solver == "direct" and online:
            raise InputError(f"{online[0]} needs solver='online'")
        if self.solver == "auto" and online:
            _announce_online_solver(online[0])
        return "online" if online or self.solver == "online" else "direct"

    def _subspace_size(self, n_features: int) -> int | None:
        if self.max_features is None:
            return None
        if isinstance(self.max_features, Integral):
            count = check_scalar(self.max_features, "max_features", Integral, min_val=1)
            return min(count, n_features)
        share = check_scalar(self.max_features, "max_features", Real, min_val=0, max_val=1)
        return max(1, round(share * n_features))

    def _with_relevance(self, scaling: Scaling, X: Floats, y: Floats) -> tuple[Scaling, Floats]:
        """The scaling, and the weight of each feature in the draw of subspaces."""
        if self.relevance is None:
            return scaling, np.ones(X.shape[1])
        relevance = prior_relevance(
            self.relevance,
            self.relevance_combination,
            self.relevance_share,
            scaling.rows(X).astype(float),
            scaling.targets(y).astype(float),
        )
        kept, draw_weights = relevance > 0, np.ones(len(relevance))
        if self.relevance_use != "scaling":
            relevance = draw_weights = LEAST_DRAW_WEIGHT + (1 - LEAST_DRAW_WEIGHT) * relevance
        if self.relevance_use != "subspaces":
            scale = scaling.feature_scale / np.where(kept, relevance, 1)
            scaling = replace(scaling, feature_scale=scale)
        return scaling, draw_weights * kept

    def _solve(self, scaling: Scaling, X: Floats, y: Floats, weights: Floats) -> Members:
        order = self._random.permutation(np.flatnonzero(weights))
        relevance = self._draw_weights / self._draw_weights.sum()
        weights = weights[order] / weights[order].mean()
        rows = Rows(
            columns=scaling.columns(X[order])[:, : len(order)],
            target=y[order],
            weights=weights,
            relevance=relevance,
        )
        settings = DirectSettings(
            n_members=self.n_estimators,
            n_nodes=None if self.grid is None else int(np.prod(checked_grid(self.grid))),
            n_dims=self._subspace_size(int(np.count_nonzero(relevance))),
            strength=self.ncl_strength,
        )
        solution = solve_directly(rows, settings, self._random, self.n_jobs)
        self.ncl_strength_ = solution.strength
        return solution.members

    def _member_data(self, X: Floats, subspaces: Any, weights: Floats) -> MemberData:
        rates = draw_rates(self._random, len(subspaces), weights, self._online("bootstrap"))
        return MemberData(X, subspaces, rates, self._random, self.n_jobs)

    def _descend(
        self, scaling: Scaling, data: MemberData, X: Floats, y: Floats, *schedules: Floats
    ) -> Self:
        self.ncl_strength_ = self._online("ncl_strength")
        penalty, smoothing = resolve("penalty", self._online("penalty")), self._online("smoothing")
        both = np.array(schedules)
        for step_sizes, sigmas in both.T[..., None] if self.keep_epochs else [both]:
            self._maps = self._maps.trained(
                data, scaling.targets(y), penalty, self.ncl_strength_, step_sizes, sigmas
            )
            unweighted = MapEnsemble(scaling, self._maps.smoothed(smoothing))
            if self.keep_epochs:
                self.epochs_.append(unweighted)
        self.in_bag_ = data.rates > 0 if self._online("bootstrap") else None
        diagnostics = MemberDiagnostics(unweighted, X, y, self.in_bag_, self.ncl_strength_)
        weights = member_shares(self._online("aggregation"), diagnostics)
        self.ensemble_ = MapEnsemble(scaling, unweighted.members.weighted(weights))
        return self


class LocalLinearMap(LerrancoRegressor):
    """One local linear map on all rows and features, trained online.

    It has the methods and attributes of `LerrancoRegressor`.

    Args:
        grid: Rows and columns of the map.
        quantizer: Places the prototypes.
        relevance: One or several estimators of relevance, by which the features are scaled.
        relevance_combination: How several are joined: "mean", "min", "max" or "product".
        relevance_share: Keeps the fewest features that hold this share of all relevance.
        smoothing: σ*, how far a winner's neighbours join in its answer.
        n_epochs: Passes over the data in each of the two phases.
        step_size: Its first and last value in the supervised phase.
        sigma: The neighbourhood's first and last width in the supervised phase.
        keep_epochs: Keeps the map after each supervised epoch in `epochs_`.
        random_state: Seeds every draw.

    Examples:
        >>> from sklearn.datasets import make_friedman1
        >>> X, y = make_friedman1(300, noise=1, random_state=0)
        >>> model = LocalLinearMap(grid=(2, 2), random_state=0).fit(X[:200], y[:200])
        >>> model.predict(X[200:]).shape
        (100,)
    """

    def __init__(
        self,
        grid: tuple[int, int] = (2, 5),
        *,
        quantizer: str | Quantizer = "som",
        relevance: str | RelevanceEstimator | Sequence[str | RelevanceEstimator] | None = None,
        relevance_combination: str = "mean",
        relevance_share: float = 1.0,
        smoothing: float = 0.0,
        n_epochs: int = 40,
        step_size: tuple[float, float] = (0.3, 0.01),
        sigma: tuple[float, float] = (2.0, 0.4),
        keep_epochs: bool = False,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            1,
            max_features=1.0,
            grid=grid,
            ncl_strength=0.0,
            solver="online",
            relevance=relevance,
            relevance_combination=relevance_combination,
            relevance_share=relevance_share,
            relevance_use="scaling",
            quantizer=quantizer,
            smoothing=smoothing,
            bootstrap=False,
            n_epochs=n_epochs,
            step_size=step_size,
            sigma=sigma,
            keep_epochs=keep_epochs,
            random_state=random_state,
        )

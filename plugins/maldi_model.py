"""The features and the learner of the shipped `maldi` model.

Both are made to carry over to other instruments. Those differ most in how their response changes
with mass, and maps alone mistake one instrument's response for effects of the residues.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from msensemble.plugin import (
    AMINO_ACIDS,
    FeatureExtractor,
    Floats,
    Learner,
    MapEnsemble,
    State,
    hookimpl,
)

from .features import CompositionFeatures, bonds
from .learners import Lerranco

TYPICAL_MASS = 1500.0  # Da, of a tryptic peptide that shows
MASS_POWERS = ("log mass", "log mass squared", "log mass cubed")
LEAST_VARIANCE = 0.02  # of being seen; bounds the step for a peptide that showed against all odds
LEAST_SPREAD = 0.02  # of a feature; one that is nearly constant is not scaled up any more


class ShareFeatures(CompositionFeatures):
    """Composition with each residue's share and a curve in mass, and only the first position."""

    n_positions = 1

    def bond_columns(self) -> dict[str, Floats]:
        shares = {f"share of {letter}": bonds(".-", letter) for letter in AMINO_ACIDS}
        return super().bond_columns() | shares | dict.fromkeys(MASS_POWERS, 0 * bonds(".", "."))

    def tabulate(self) -> State:
        state = super().tabulate()
        at = state.values["names"].index
        # First, while the column of the log length still holds the length.
        shares = [("divide", at(f"share of {r}"), at("log length"), 0) for r in AMINO_ACIDS]
        return replace(state, values=state.values | {"steps": shares + state.values["steps"]})

    def steps(self) -> list[Sequence[Any]]:
        mass, log_mass, squared, cubed = map(self.names.index, ("mass", *MASS_POWERS))
        return [
            *super().steps(),
            ("log ratio", log_mass, mass, TYPICAL_MASS),
            ("product", squared, log_mass, log_mass),
            ("product", cubed, squared, log_mass),
        ]


class RidgeThenMaps:
    """Ridge regression, then boosted local linear maps on what it leaves.

    Args:
        alpha: The ridge penalty, on standardised features.
        **options: Those of LerrancoRegressor.
    """

    slopes: Floats
    ensemble: MapEnsemble  # the maps with the line

    def __init__(self, alpha: float = 50.0, **options: Any) -> None:
        self.alpha = alpha
        self.maps = Lerranco(**options)

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        from sklearn.linear_model import Ridge

        spread = X.std(axis=0, dtype=float).clip(LEAST_SPREAD)
        line = Ridge(self.alpha).fit(X / spread, y, sample_weight)
        return self._fit_maps(line.coef_ / spread, X, y, sample_weight)

    def _fit_maps(self, slopes: Floats, X: Floats, y: Floats, weights: Floats | None) -> Self:
        """The maps also take the intercept."""
        slopes = slopes.astype(np.float32)
        # Not BLAS, whose rounding depends on how many rows come together.
        self.maps.fit(X, y - np.einsum("ij,j->i", X, slopes), weights)
        self._join(slopes)
        return self

    def _join(self, slopes: Floats) -> None:
        self.slopes, self.ensemble = slopes, replace(self.maps.ensemble, line=slopes)

    def predict(self, X: Floats) -> Floats:
        return self.ensemble.predict(X)

    def get_state(self) -> State:
        state = self.maps.get_state()
        return replace(state, arrays=state.arrays | {"ridge_slopes": self.slopes})

    def set_state(self, state: State) -> None:
        layout = (np.float32, state.arrays["ridge_slopes"].size)
        self.maps.set_state(state)
        self._join(state.checked_arrays(ridge_slopes=layout)["ridge_slopes"])


class LogisticThenMaps(RidgeThenMaps):
    """For detectability: logistic regression on shares, then maps for one more Newton step.

    Least squares on the shares themselves cannot tell rare peptides from very rare ones.
    """

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        from sklearn.linear_model import LogisticRegression

        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        spread = X.std(axis=0, dtype=float).clip(LEAST_SPREAD)
        scaled = (X - X.mean(axis=0, dtype=float)) / spread
        # A share is a row that was seen and one that was not, each with its weight.
        is_seen = np.repeat([True, False], len(y))
        parts = np.concatenate([weights * y, weights * (1 - y)])
        rows = np.flatnonzero(parts)
        line = LogisticRegression(C=1 / self.alpha, solver="newton-cholesky", tol=1e-3)
        line.fit(scaled[rows % len(y)], is_seen[rows], parts[rows])
        share = line.predict_proba(scaled)[:, 1]
        variance = (share * (1 - share)).clip(LEAST_VARIANCE)
        log_odds = line.decision_function(scaled) + (y - share) / variance
        return self._fit_maps(line.coef_[0] / spread, X, log_odds, weights * variance)


@hookimpl
def msensemble_feature_extractors() -> dict[str, type[FeatureExtractor]]:
    return {"shares": ShareFeatures}


@hookimpl
def msensemble_learners() -> dict[str, type[Learner]]:
    return {"ridge-maps": RidgeThenMaps, "logistic-maps": LogisticThenMaps}

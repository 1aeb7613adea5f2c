"""Platt scaling: turns a detector's outputs into the log odds of being seen."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..arrays import Floats

WEAK_PENALTY = 100.0  # scikit-learn's C; it only keeps the fit finite where classes are separate


class OddsLine(NamedTuple):
    slope: float
    intercept: float
    prior_weight: float = 0.0  # of a starting model's log odds

    @classmethod
    def fit(cls, outputs: Floats, seen_share: Floats, prior: Floats | None = None) -> Self:
        """From outputs on held-out rows. Beside a prior, neither gets a negative weight."""
        if prior is None:
            (slope,), intercept = _logistic_fit([outputs], seen_share)
            return cls(slope, intercept)
        (slope, prior_weight), intercept = _logistic_fit([outputs, prior], seen_share)
        if prior_weight < 0:
            return cls.fit(outputs, seen_share)
        if slope < 0:
            slope, ((prior_weight,), intercept) = 0.0, _logistic_fit([prior], seen_share)
        return cls(slope, intercept, prior_weight)

    def apply(self, outputs: Floats, prior: Any = 0.0) -> Floats:
        return self.slope * outputs + self.prior_weight * prior + self.intercept


def _logistic_fit(columns: list[Floats], seen_share: Floats) -> tuple[list[float], float]:
    """Each row counts as seen by its share, and as unseen by the rest."""
    line = LogisticRegression(C=WEAK_PENALTY).fit(
        np.tile(np.column_stack(columns), (2, 1)),
        np.repeat([1, 0], len(seen_share)),
        sample_weight=np.concatenate([seen_share, 1 - seen_share]),
    )
    return line.coef_[0].tolist(), float(line.intercept_[0])

"""Puts features and targets into the units in which maps work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import maps
from ..arrays import Floats, as_rows

KNOT_QUANTILES = np.array([0, 0.02, 0.15, 0.32, 0.5, 0.68, 0.85, 0.98, 1])
FARTHEST = 6.0  # standard deviations
RANK_SHARE = 0.5
MOST_ROWS_RANKED = 8192


def mean_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """Of each column. One that varies only by rounding gets the scale 1."""
    mean, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
    return mean, np.where(spread > 1e-12 * np.abs(mean) + 1e-150, spread, 1.0)


@dataclass(frozen=True)
class Scaling:
    """Features are standardised, then sent through a broken line that is flat past its ends."""

    feature_mean: Floats  # (features,)
    feature_scale: Floats  # (features,)
    knots: Floats  # (features, knots), ascending; with no knots there is no line
    knot_values: Floats  # (features, knots)
    target_mean: Floats  # (1,)
    target_scale: Floats  # (1,)

    @classmethod
    def standard(cls, X: Floats, y: Floats) -> Self:
        no_knots = np.zeros((X.shape[1], 0), np.float32)
        mean, scale = mean_and_scale(X)
        return cls(mean, scale, no_knots, no_knots, *mean_and_scale(y[:, None]))

    @classmethod
    def robust(cls, X: Floats, y: Floats) -> Self:
        """Blends each feature with its rank, so that a long tail does not crowd out the rest."""
        sample = X[:: -(-len(X) // MOST_ROWS_RANKED)].T.astype(float, "C")
        sample.sort(axis=1)
        knots = sample[:, np.round(KNOT_QUANTILES * (sample.shape[1] - 1)).astype(int)]
        knots[:, 0], knots[:, -1] = X.min(axis=0), X.max(axis=0)
        # Wild values set no scale, unless nothing else varies.
        inner = np.where(knots[:, [1]] < knots[:, [-2]], knots[:, [1, -2]], knots[:, [0, -1]])
        mean, scale = mean_and_scale(sample.clip(inner[:, :1], inner[:, 1:]).T)
        values = np.empty(knots.shape)
        for feature, (column, at) in enumerate(zip(sample, knots, strict=True)):
            ranks = column.searchsorted(at) + column.searchsorted(at, "right")
            centre, spread = mean_and_scale(np.interp(column, at, ranks))
            values[feature] = (ranks - centre) / spread
        knots = np.clip((knots - mean[:, None]) / scale[:, None], -1e12, 1e12)
        values = np.clip(RANK_SHARE * values + (1 - RANK_SHARE) * knots, -FARTHEST, FARTHEST)
        knots, values = knots.astype(np.float32, "C"), values.astype(np.float32, "C")
        return cls(mean, scale, knots, values, *mean_and_scale(y[:, None]))

    def space(self) -> maps.FeatureSpace:
        return maps.FeatureSpace(
            self.feature_mean, self.feature_scale, self.knots, self.knot_values
        )

    def columns(self, X: Floats) -> Floats:
        """Shape (features, rows), padded with zeros as the kernels need it."""
        return self.space().columns(as_rows(X))

    def rows(self, X: Floats) -> Floats:
        return np.ascontiguousarray(self.columns(X)[:, : len(X)].T)

    def targets(self, y: Floats) -> Floats:
        return ((y - self.target_mean) / self.target_scale).astype(np.float32)

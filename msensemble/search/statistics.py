"""Expect values from decoy searches, and q-values over a batch.

A decoy is the peak list moved by whole peptide mass clusters. It keeps the list's density,
pairs and intensities, meets the same proteins and gets the same freedom of calibration.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats
from ..calibration.chance import CLUSTER_SPACING

# No common modification, adduct, neutral loss or isotope error is one of these, either way.
_STEPS = [5, 6, 7, 8, 9, 10, 11, 13, 19, 20, 21, 23, 24, 25, 27, 29]
DECOY_SHIFTS = CLUSTER_SPACING * np.outer(_STEPS, [1, -1]).ravel()
# The tail is fitted to so many of the best scores; set on shuffled databases (error_rates.py).
TAIL_SCORES_PER_DECOY, FEWEST_TAIL_SCORES = 1.25, 12
# The log of a likelihood ratio or p-value falls off with a scale near 1. So many scores' worth
# of that belief steady the fit.
PRIOR_WEIGHT = 10
# A hit that chance gives more often than this is not carried by the certain hits beside it.
MOST_CARRIED_P = 0.05
SURELY_NULL_P = 0.3  # Storey's λ


@dataclass(frozen=True)
class ChanceScores:
    """An exponential tail above `threshold`, and the decoys' own count below it."""

    scores: Floats  # rising
    n_decoys: int
    threshold: float
    rate: float  # chance hits above the threshold, in one search
    scale: float
    weight: int  # how many scores the scale rests on

    @classmethod
    def fit(cls, scores: Floats, n_decoys: int) -> Self:
        scores = np.sort(scores)
        tail = scores[-max(int(TAIL_SCORES_PER_DECOY * n_decoys), FEWEST_TAIL_SCORES) - 1 :]
        threshold = float(tail[0]) if len(tail) else 0.0
        excess = tail[1:] - threshold
        weight = len(excess) + PRIOR_WEIGHT
        scale = float(excess.sum() + PRIOR_WEIGHT) / weight
        return cls(scores, n_decoys, threshold, (len(excess) + 1) / n_decoys, scale, weight)

    def expect(self, scores: Floats) -> Floats:
        """How many unrelated proteins score as high in one search."""
        counted = (len(self.scores) - self.scores.searchsorted(scores)) / self.n_decoys
        # The exponential tail, averaged over the scales that the decoys leave possible.
        excess = np.maximum(scores - self.threshold, 0) / self.scale
        fitted = self.rate * (1 + excess / self.weight) ** -self.weight
        return np.where(scores > self.threshold, fitted, np.maximum(counted, self.rate))


def q_values(expect: Floats) -> Floats:
    """For the best hits of a batch: Benjamini-Hochberg, with Storey's share of empty spectra."""
    p = -np.expm1(-expect)
    n_null = min(len(p), (np.sum(p > SURELY_NULL_P) + 1) / (1 - SURELY_NULL_P))
    order = np.argsort(p)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate((n_null * p[order] / np.arange(1, len(p) + 1))[::-1])[::-1]
    return np.where(p > MOST_CARRIED_P, np.maximum(q, p), q)


def component_q_values(expect: Floats) -> Floats:
    """From expect values of shape (spots, components), with NaN where none was sought.

    Each component is a batch of its own. A later one was sought in what the earlier ones left, so
    it is no surer than they are.
    """
    q = np.full(expect.shape, np.nan)
    for own, column in zip(q.T, expect.T, strict=True):
        is_sought = ~np.isnan(column)
        own[is_sought] = q_values(column[is_sought])
    return np.maximum.accumulate(q, axis=1)


def most_acceptable_expect(fdr: float) -> float:
    return -np.log1p(-max(fdr, MOST_CARRIED_P))

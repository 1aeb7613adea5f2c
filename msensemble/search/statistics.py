"""Expect values from decoy searches, and q-values over a batch.

A decoy is the peak list moved by whole peptide mass clusters. It keeps the list's density,
pairs and intensities, meets the same proteins and gets the same freedom of calibration.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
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
NO_HIT_EXPECT = 100.0
BEYOND_DOUBT = 1e-4  # an expect value
FEWEST_REPLICATES = 3
LUCK = 3.0  # the factor by which jittered copies of one spot differ from their median expect value
GOOD_EXPECT = 0.05
# How far below that, in logs, the good hits of a faint plate lie, and how many hits that is worth.
USUAL_DEPTH, DEPTH_WEIGHT = 7.0, 3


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
    alike = np.ones(len(expect))
    return _weighted_q_values(expect, alike, alike)


def _weighted_q_values(expect: Floats, as_test: Floats, as_discovery: Floats) -> Floats:
    p = -np.expm1(-expect)
    n_null = min(as_test.sum(), (as_test[p > SURELY_NULL_P].sum() + 1) / (1 - SURELY_NULL_P))
    order = np.argsort(p, kind="stable")
    n_found = np.maximum(np.cumsum(as_discovery[order]), 1)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate((n_null * p[order] / n_found)[::-1])[::-1]
    return np.minimum(np.where(p > MOST_CARRIED_P, np.maximum(q, p), q), 1)


class BestHits(NamedTuple):
    """The best hit of each component that was sought. Those of a spot are in order."""

    spot: NDArray[Any]
    sample: NDArray[Any]  # equal for replicates
    protein: NDArray[Any]
    expect: Floats
    is_contaminant: Bools


def judge(tests: BestHits) -> tuple[Floats, Floats]:
    """Each test's q-value, and the odds that its hit is no chance one.

    The first components are a batch of their own, and so on. A later one was sought in what the
    earlier ones left, so it is no surer than they are. Contaminants carry no other hit.
    """
    q, odds = np.ones(len(tests.expect)), np.zeros(len(tests.expect))
    spot, sample, protein = (
        np.unique(names, return_inverse=True)[1]
        for names in (tests.spot, tests.sample, tests.protein)
    )
    tests = tests._replace(expect=_steadied(tests.expect, sample, protein))
    n_spots = spot.max(initial=0) + 1
    q_before = np.zeros(n_spots)
    left = np.flatnonzero(~tests.is_contaminant)
    while len(left):
        rows = left[np.unique(spot[left], return_index=True)[1]]
        q[rows], odds[rows] = _judge_alike(tests.expect[rows], sample[rows], protein[rows])
        q[rows] = q_before[spot[rows]] = np.maximum(q[rows], q_before[spot[rows]])
        left = np.setdiff1d(left, rows)

    # Every spot could have given a contaminant.
    rows = np.flatnonzero(tests.is_contaminant)
    others = np.setdiff1d(np.unique(sample), sample[rows])
    found = _judge_alike(
        np.append(tests.expect[rows], np.full(len(others), NO_HIT_EXPECT)),
        np.append(sample[rows], others),
        np.append(protein[rows], np.full(len(others), -1)),
    )
    q[rows], odds[rows] = (values[: len(rows)] for values in found)
    return q, odds


def _steadied(expect: Floats, sample: Ints, protein: Ints) -> Floats:
    """Replicates that differ by no more than luck get the median of their protein's hits.

    The luckiest of many copies would otherwise pass where the sample does not.
    """
    steadied = expect.copy()
    _, group, sizes = np.unique([sample, protein], axis=1, return_inverse=True, return_counts=True)
    for repeated in np.flatnonzero(sizes >= FEWEST_REPLICATES):
        rows = np.flatnonzero(group.ravel() == repeated)
        median = np.median(expect[rows])
        is_alike = (expect[rows] < LUCK * median) & (median < LUCK * expect[rows])
        steadied[rows[is_alike]] = median
    return steadied


def _judge_alike(expect: Floats, sample: Ints, protein: Ints) -> tuple[Floats, Floats]:
    """Replicates count once, and so do the doubtful hits of one protein: they may share a cause."""
    order = np.argsort(expect, kind="stable")
    is_first = np.zeros((2, len(expect)), bool)
    for firsts, names in zip(is_first, (sample, protein), strict=True):
        firsts[order[np.unique(names[order], return_index=True)[1]]] = True
    is_new = is_first[0] & (is_first[1] | (expect < BEYOND_DOUBT))
    weight = 1 / np.bincount(sample)[sample]
    by_sample = _weighted_q_values(expect, weight, is_new.astype(float))
    return np.maximum(q_values(expect), by_sample), _odds_of_presence(expect, weight)


def _odds_of_presence(expect: Floats, weight: Floats) -> Floats:
    """How much likelier a true protein is than chance to be the best, at each expect value.

    Chance gives one hit for each unit of expect value. True proteins are fitted with an exponential
    distribution of its logarithm, over the share of the spots that have a good hit.
    """
    is_good = expect < GOOD_EXPECT
    depth = np.log(GOOD_EXPECT / np.maximum(expect, 1e-300))
    n_good = weight[is_good].sum()
    share = (n_good + 1) / (weight.sum() + 2)
    rate = (n_good + DEPTH_WEIGHT) / ((weight * depth)[is_good].sum() + DEPTH_WEIGHT * USUAL_DEPTH)
    as_good = share * np.exp(-rate * depth)
    return rate * as_good / (np.maximum(expect, 1e-300) * (1 - np.minimum(as_good, share)))


def error_probabilities(odds: Floats, score: Floats, is_best: Bools) -> Floats:
    """For hits that are listed component by component, best first, with their component's odds.

    The hits of a component compete for those odds by their likelihoods.
    """
    component = np.cumsum(is_best) - 1
    likelihood = np.exp(np.minimum(score - score[is_best][component], 0))
    runners_up = np.bincount(component, likelihood * ~is_best)[component]
    rivals = np.where(is_best, runners_up, 1 + runners_up - likelihood)
    return (1 + odds * rivals) / (1 + odds * (rivals + likelihood))


def most_acceptable_expect(fdr: float) -> float:
    return -np.log1p(-max(fdr, MOST_CARRIED_P))

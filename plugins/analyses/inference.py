"""Weighs hypotheses against chance, with rates from the batch and an error rate from moved peaks.

A moved peak is a copy of a real one, some whole clusters of peptide masses away. It looks like a
peptide as much as the real one does, and whatever explains it does so by chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msensemble.plugin import CLUSTER_SPACING, Floats, Ints, expand_counts

from .batch import Batch, Peaks, Rows, sums
from .hypotheses import Hypotheses

MOST_FALSE_SHARE = 0.05
LEAST_ODDS = 0.5  # against chance, so that sure explanations carry no poor ones in with them
SPOT_STRIDE = 1e5  # above any m/z, so that spot × this + m/z sorts the peaks of a batch
WINDOW = 6.0  # scales of the mass error in which a hypothesis is tried; weak peaks stray far
# In peaks: how much a cause's first rate counts in the batch's, and the batch's in a spot's.
FIRST_RATE_WEIGHT, BATCH_RATE_WEIGHT = 1.0, 1.5
NO_BIAS_WEIGHT = 30  # in peaks, likewise
ROUNDS = 8
# A few peaks are moved many times, to measure a small share. Nearer than 3 lie their isotopes.
MOVES = np.random.default_rng(0).permutation([*range(-52, -2), *range(3, 53)])
WANTED_MOVED_PEAKS, FEWEST_MOVES = 10_000, 6


@dataclass(frozen=True)
class Pairs(Rows):
    """Hypotheses that lie near peaks."""

    peak: Ints
    move: Ints  # 0 for the real peak
    cause: Ints  # the place of its `Hypotheses` among all
    row: Ints  # in those
    error: Floats  # ppm
    deviation: Floats  # from the expected error, in scales
    worth: Floats  # the likelihood but for that deviation

    def likelihood(self, bias: float = 0.0) -> Floats:
        """Over that of one unrelated peak, at a rate of 1. Errors follow Student's t(5)."""
        return (
            self.worth * 8 / (3 * np.pi * np.sqrt(5)) / (1 + (self.deviation - bias) ** 2 / 5) ** 3
        )


@dataclass(frozen=True)
class Verdicts(Rows):
    """The best hypothesis for each peak that is explained."""

    peak: Ints
    cause: Ints
    row: Ints
    error: Floats
    q_value: Floats


class Inference:
    """Explains some rows of `batch.peaks`, which share one error rate."""

    def __init__(self, batch: Batch, rows: Ints) -> None:
        self.batch, self.rows, self.peaks = batch, rows, batch.peaks[rows]
        self.n_moves = int(
            np.clip(WANTED_MOVED_PEAKS // max(len(rows), 1), FEWEST_MOVES, len(MOVES))
        )
        self.hypotheses: list[Hypotheses] = []
        self._pairs: list[Pairs] = []
        self._exposure: list[Floats] = []

    def add(self, hypotheses: Sequence[Hypotheses]) -> None:
        pairs = pairs_of(self.peaks, np.array([0, *MOVES[: self.n_moves]]), hypotheses)
        pairs = pairs[np.abs(pairs.error) <= self.batch.tolerance]
        self._pairs.append(replace(pairs, cause=pairs.cause + len(self.hypotheses)))
        self._exposure += [_exposure(self.batch, own) for own in hypotheses]
        self.hypotheses += hypotheses

    def verdicts(self) -> Verdicts:
        pairs, n_peaks = Pairs.joined(self._pairs), len(self.rows)
        first_rates = np.array([own.cause.rate for own in self.hypotheses])
        odds, chance_share = _odds(self.peaks, pairs, first_rates, np.array(self._exposure))

        total = sums(pairs.move * n_peaks + pairs.peak, odds, (1 + self.n_moves) * n_peaks)
        real, moved = total[:n_peaks], total[n_peaks:]
        q_value = _q_values(real, moved, np.tile(chance_share, self.n_moves) / self.n_moves)

        is_shown = (q_value <= MOST_FALSE_SHARE) & (real >= LEAST_ODDS)
        shown = np.flatnonzero((pairs.move == 0) & is_shown[pairs.peak])
        shown = shown[np.argsort(-odds[shown], kind="stable")]
        best = pairs[shown[np.unique(pairs.peak[shown], return_index=True)[1]]]
        return Verdicts(self.rows[best.peak], best.cause, best.row, best.error, q_value[best.peak])


def pairs_of(peaks: Peaks, moves: Ints, hypotheses: Sequence[Hypotheses]) -> Pairs:
    keys = (peaks.spot * SPOT_STRIDE + peaks.mz + CLUSTER_SPACING * moves[:, None]).ravel()
    by_key = np.argsort(keys)
    keys = keys[by_key]
    last_spot = max(spot.max(initial=0) for spot in (peaks.spot, *(own.spot for own in hypotheses)))
    widest = np.zeros(last_spot + 1)
    np.maximum.at(widest, peaks.spot, peaks.spread)

    parts = []
    for cause, own in enumerate(hypotheses):
        rows = np.flatnonzero(own.weight)
        mz, spot = own.mz[rows], own.spot[rows]
        reach = 1e-6 * WINDOW * mz * np.hypot(widest[spot], own.cause.blur)
        first = keys.searchsorted(spot * SPOT_STRIDE + mz - reach)
        near, step = expand_counts(keys.searchsorted(spot * SPOT_STRIDE + mz + reach) - first)
        move, peak = np.divmod(by_key[first[near] + step], max(len(peaks.mz), 1))
        error = 1e6 * ((peaks.mz[peak] + CLUSTER_SPACING * moves[move]) / mz[near] - 1)
        scale = np.hypot(peaks.spread[peak], own.cause.blur)
        deviation = (error - (0 if own.lean is None else own.lean[rows[near]])) / scale
        worth = own.weight[rows[near]] / (scale * peaks.chance[peak])
        pairs = Pairs(peak, move, np.full(len(peak), cause), rows[near], error, deviation, worth)
        parts.append(pairs[np.abs(error) < WINDOW * scale])
    return Pairs.joined(parts)


def _odds(
    peaks: Peaks, pairs: Pairs, first_rates: Floats, exposure: Floats
) -> tuple[Floats, Floats]:
    """Each pair's odds against chance; and for each peak, its spot's share of unrelated peaks.

    The rates are fitted by expectation maximisation. A peak is left out of the rates by which it
    is judged, or a real one would vouch for itself as a moved one cannot.
    """
    n_causes, n_spots = exposure.shape
    batch_exposure = FIRST_RATE_WEIGHT / first_rates + exposure.sum(axis=1)
    n_peaks = np.bincount(peaks.spot, minlength=n_spots)

    real = pairs[pairs.move == 0]
    groups, group = np.unique(real.peak * n_causes + real.cause, return_inverse=True)

    def odds_of(
        some: Pairs, belief: Floats, own_belief: Floats | float, own_chance: Floats | float
    ) -> Floats:
        """`belief` is the probability of each real pair."""
        spot = peaks.spot[some.peak]
        counts = sums(real.cause * n_spots + peaks.spot[real.peak], belief, exposure.size)
        counts = counts.reshape(exposure.shape)
        rate = (FIRST_RATE_WEIGHT + counts.sum(axis=1)[some.cause] - own_belief) / batch_exposure[
            some.cause
        ]
        in_spot = BATCH_RATE_WEIGHT + counts[some.cause, spot] - own_belief
        rate *= in_spot / (BATCH_RATE_WEIGHT + rate * exposure[some.cause, spot])
        n_unrelated = 1 + (n_peaks - counts.sum(axis=0))[spot] - own_chance
        # Weak peaks can lie to one side of the calibration, which the tall ones set.
        bias = belief @ real.deviation / (belief.sum() + NO_BIAS_WEIGHT)
        return rate * some.likelihood(float(bias)) / n_unrelated

    belief = np.zeros(len(real.peak))
    for _ in range(ROUNDS):
        own_belief = sums(group, belief, len(groups))[group]
        own_chance = 1 - sums(real.peak, belief)[real.peak]
        real_odds = odds_of(real, belief, own_belief, own_chance)
        belief = real_odds / (1 + sums(real.peak, real_odds)[real.peak])

    is_chance = 1 - sums(real.peak, belief, len(peaks.mz))
    odds = odds_of(pairs, belief, 0.0, is_chance[pairs.peak])
    odds[pairs.move == 0] = real_odds
    share = (1 + sums(peaks.spot, is_chance, n_spots)) / (1 + n_peaks)
    return odds, share[peaks.spot]


def _exposure(batch: Batch, own: Hypotheses) -> Floats:
    """For each spot, the weight of the hypotheses that could have shown."""
    return sums(own.spot, own.weight * batch.is_in_range(own.spot, own.mz), len(batch.spots))


def _q_values(real: Floats, moved: Floats, moved_weight: Floats) -> Floats:
    """For each real peak, the least share of chance explanations at which it is accepted."""
    by_odds = np.argsort(-moved)
    n_false = np.concatenate([[0], np.cumsum(moved_weight[by_odds])])
    order = np.argsort(-real, kind="stable")
    share = n_false[np.searchsorted(-moved[by_odds], -real[order], "right")] / np.arange(
        1, len(real) + 1
    )
    q_values = np.empty(len(real))
    q_values[order] = np.minimum.accumulate(share[::-1])[::-1]
    return q_values

"""Weighs hypotheses against chance, with rates from the batch and an error rate from moved peaks.

A moved peak is a copy of a real one, some whole clusters of peptide masses away. It looks like a
peptide as much as the real one does, and whatever explains it does so by chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from msensemble.plugin import CLUSTER_SPACING, Floats, Ints, PeakLookup

from .batch import NONE, Batch, Peaks, Rows, first_of_each, sums
from .hypotheses import Hypotheses

MOST_FALSE_SHARE = 0.05
LEAST_ODDS = 0.5  # against chance, so that sure explanations carry no poor ones in with them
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


class Trial(NamedTuple):
    """What came of comparing the hypotheses of one cause with the peaks."""

    hypotheses: Hypotheses  # only those that lie near a real peak
    pairs: Pairs  # a moved peak's has no `row`
    exposure: Floats  # for each spot, the weight of the hypotheses that could have shown


class MovedPeaks:
    """Peaks, each at every one of these moves, among which hypotheses are looked up."""

    def __init__(self, peaks: Peaks, moves: Ints) -> None:
        self.peaks = peaks
        self._mz = (peaks.mz + CLUSTER_SPACING * moves[:, None]).ravel()
        self._lookup = PeakLookup(np.tile(peaks.spot, len(moves)), self._mz)
        self._widest = np.zeros(peaks.spot.max(initial=0) + 1)
        np.maximum.at(self._widest, peaks.spot, peaks.spread)

    def pairs(self, own: Hypotheses, tolerance: float = np.inf) -> Pairs:
        """Their `cause` is 0. None lies further off than the tolerance, in ppm."""
        peaks, blur = self.peaks, own.cause.blur
        reach = WINDOW * np.hypot(self._widest, blur)
        row, moved = self._lookup.near(own.spot, own.mz, reach, where=own.weight != 0)
        move, peak = np.divmod(moved, max(len(peaks.mz), 1))
        error = 1e6 * (self._mz[moved] / own.mz[row] - 1)
        scale = np.hypot(peaks.spread[peak], blur) if blur else peaks.spread[peak]
        deviation = (error - (0 if own.lean is None else own.lean[row])) / scale
        worth = own.weight[row] / (scale * peaks.chance[peak])
        pairs = Pairs(peak, move, np.zeros(len(peak), int), row, error, deviation, worth)
        return pairs[(np.abs(error) < WINDOW * scale) & (np.abs(error) <= tolerance)]


class Inference:
    """Explains some rows of `batch.peaks`, which share one error rate."""

    def __init__(self, batch: Batch, rows: Ints) -> None:
        self.batch, self.rows, self.peaks = batch, rows, batch.peaks[rows]
        self.n_moves = int(
            np.clip(WANTED_MOVED_PEAKS // max(len(rows), 1), FEWEST_MOVES, len(MOVES))
        )
        self._moved = MovedPeaks(self.peaks, np.array([0, *MOVES[: self.n_moves]]))

    def trial(self, own: Hypotheses) -> Trial:
        batch = self.batch
        exposure = sums(
            own.spot, own.weight * batch.is_in_range(own.spot, own.mz), len(batch.spots)
        )
        pairs = self._moved.pairs(own, batch.tolerance)
        real = np.flatnonzero(pairs.move == 0)
        row = np.full(len(pairs.row), NONE)
        row[real] = np.arange(len(real))
        return Trial(own.only(pairs.row[real]), replace(pairs, row=row), exposure)

    def verdicts(self, trials: Sequence[Trial]) -> Verdicts:
        """Their `cause` is the place of a trial among these."""
        pairs, n_peaks = _numbered([own.pairs for own in trials]), len(self.rows)
        first_rates = np.array([own.hypotheses.cause.rate for own in trials])
        exposure = np.array([own.exposure for own in trials])
        odds, chance_share = _odds(self.peaks, pairs, first_rates, exposure)

        total = sums(pairs.move * n_peaks + pairs.peak, odds, (1 + self.n_moves) * n_peaks)
        real, moved = total[:n_peaks], total[n_peaks:]
        q_value = _q_values(real, moved, np.tile(chance_share, self.n_moves) / self.n_moves)

        is_shown = (q_value <= MOST_FALSE_SHARE) & (real >= LEAST_ODDS)
        shown = np.flatnonzero((pairs.move == 0) & is_shown[pairs.peak])
        best = pairs[shown[first_of_each(pairs.peak[shown], odds[shown])]]
        return Verdicts(self.rows[best.peak], best.cause, best.row, best.error, q_value[best.peak])


def pairs_of(peaks: Peaks, moves: Ints, hypotheses: Sequence[Hypotheses]) -> Pairs:
    return _numbered(list(map(MovedPeaks(peaks, moves).pairs, hypotheses)))


def _numbered(parts: Sequence[Pairs]) -> Pairs:
    """Joined, with the number of its part as each one's `cause`."""
    cause = np.repeat(np.arange(len(parts)), [len(own.peak) for own in parts])
    return replace(Pairs.joined(parts), cause=cause)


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

    is_real = pairs.move == 0
    real = pairs[is_real]
    groups, group = np.unique(real.peak * n_causes + real.cause, return_inverse=True)
    real_spot = peaks.spot[real.peak]
    # Few causes show in any one spot, so only these cells of `exposure` get a count.
    cells, cell = np.unique(real.cause * n_spots + real_spot, return_inverse=True)
    counts = np.zeros(exposure.size)

    def odds_of(
        some: Pairs, belief: Floats, own_belief: Floats | float, own_chance: Floats | float
    ) -> Floats:
        """`belief` is the probability of each real pair."""
        spot = peaks.spot[some.peak]
        own_cell = some.cause * n_spots + spot
        counts[cells] = sums(cell, belief, len(cells))
        by_cause, by_spot = sums(real.cause, belief, n_causes), sums(real_spot, belief, n_spots)
        rate = (FIRST_RATE_WEIGHT + by_cause[some.cause] - own_belief) / batch_exposure[some.cause]
        in_spot = BATCH_RATE_WEIGHT + counts[own_cell] - own_belief
        rate *= in_spot / (BATCH_RATE_WEIGHT + rate * exposure.take(own_cell))
        n_unrelated = 1 + (n_peaks - by_spot)[spot] - own_chance
        # Weak peaks can lie to one side of the calibration, which the tall ones set.
        bias = (belief * real.deviation).sum() / (belief.sum() + NO_BIAS_WEIGHT)
        return rate * some.likelihood(float(bias)) / n_unrelated

    belief = np.zeros(len(real.peak))
    for _ in range(ROUNDS):
        own_belief = sums(group, belief, len(groups))[group]
        own_chance = 1 - sums(real.peak, belief)[real.peak]
        real_odds = odds_of(real, belief, own_belief, own_chance)
        belief = real_odds / (1 + sums(real.peak, real_odds)[real.peak])

    is_chance = 1 - sums(real.peak, belief, len(peaks.mz))
    odds = odds_of(pairs, belief, 0.0, is_chance[pairs.peak])
    odds[is_real] = real_odds
    share = (1 + sums(peaks.spot, is_chance, n_spots)) / (1 + n_peaks)
    return odds, share[peaks.spot]


def _q_values(real: Floats, moved: Floats, moved_weight: Floats) -> Floats:
    """For each real peak, the least share of chance explanations at which it is accepted."""
    # Most moved peaks have no explanation at all, and need no sorting.
    by_odds = np.flatnonzero(moved > 0)
    by_odds = np.concatenate([by_odds[np.argsort(-moved[by_odds])], np.flatnonzero(moved <= 0)])
    n_false = np.concatenate([[0], np.cumsum(moved_weight[by_odds])])
    order = np.argsort(-real, kind="stable")
    share = n_false[np.searchsorted(-moved[by_odds], -real[order], "right")] / np.arange(
        1, len(real) + 1
    )
    q_values = np.empty(len(real))
    q_values[order] = np.minimum.accumulate(share[::-1])[::-1]
    return q_values

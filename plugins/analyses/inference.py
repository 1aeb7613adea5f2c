"""Weighs hypotheses against chance, with rates from the batch and an error rate from moved peaks.

A moved peak is a copy of a real one, some whole clusters of peptide masses away. It looks like a
peptide as much as the real one does, and whatever explains it does so by chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msensemble.plugin import CLUSTER_SPACING, Floats, Ints, expand_counts

from .batch import Batch, Peaks, Rows, sums
from .hypotheses import Hypotheses

MOST_FALSE_SHARE = 0.05
LEAST_ODDS = 0.5  # against chance, so that sure explanations carry no poor ones in with them
SPOT_STRIDE = 1e5  # above any m/z, so that spot × this + m/z sorts the peaks of a batch
WINDOW = 4.0  # scales of the mass error in which a hypothesis is tried
# In peaks: how much a cause's first rate counts in the batch's, and the batch's in a spot's.
FIRST_RATE_WEIGHT, BATCH_RATE_WEIGHT = 1.0, 1.5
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
    likelihood: Floats  # over that of one unrelated peak, at a rate of 1


@dataclass(frozen=True)
class Verdicts(Rows):
    """The best hypothesis for each peak that is explained."""

    peak: Ints
    cause: Ints
    row: Ints
    error: Floats
    q_value: Floats


def explain(batch: Batch, rows: Ints, hypotheses: Sequence[Hypotheses]) -> Verdicts:
    """For these rows of `batch.peaks`, which share one error rate."""
    peaks = batch.peaks[rows]
    n_moves = int(np.clip(WANTED_MOVED_PEAKS // max(len(rows), 1), FEWEST_MOVES, len(MOVES)))
    pairs = pairs_of(peaks, np.array([0, *MOVES[:n_moves]]), hypotheses)
    odds, chance_share = _odds(batch, peaks, pairs, hypotheses)

    total = sums(pairs.move * len(rows) + pairs.peak, odds, (1 + n_moves) * len(rows))
    real, moved = total[: len(rows)], total[len(rows) :]
    q_value = _q_values(real, moved, np.tile(chance_share, n_moves) / n_moves)

    is_shown = (q_value <= MOST_FALSE_SHARE) & (real >= LEAST_ODDS)
    shown = np.flatnonzero((pairs.move == 0) & is_shown[pairs.peak])
    shown = shown[np.argsort(-odds[shown], kind="stable")]
    best = pairs[shown[np.unique(pairs.peak[shown], return_index=True)[1]]]
    return Verdicts(rows[best.peak], best.cause, best.row, best.error, q_value[best.peak])


def pairs_of(peaks: Peaks, moves: Ints, hypotheses: Sequence[Hypotheses]) -> Pairs:
    keys = (peaks.spot * SPOT_STRIDE + peaks.mz + CLUSTER_SPACING * moves[:, None]).ravel()
    by_key = np.argsort(keys)
    keys = keys[by_key]
    widest = np.zeros(
        1 + max(own.spot.max(initial=peaks.spot.max(initial=0)) for own in hypotheses)
    )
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
        likelihood = own.weight[rows[near]] * _error_density(error, scale) / peaks.chance[peak]
        pairs = Pairs(peak, move, np.full(len(peak), cause), rows[near], error, likelihood)
        parts.append(vars(pairs[np.abs(error) < WINDOW * scale]).values())
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _error_density(error: Floats, scale: Floats) -> Floats:
    """Student's t with five degrees of freedom, as in the search."""
    return 8 / (3 * np.pi * np.sqrt(5)) / scale / (1 + (error / scale) ** 2 / 5) ** 3


def _odds(
    batch: Batch, peaks: Peaks, pairs: Pairs, hypotheses: Sequence[Hypotheses]
) -> tuple[Floats, Floats]:
    """Each pair's odds against chance; and for each peak, its spot's share of unrelated peaks.

    The rates are fitted by expectation maximisation. A peak is left out of the rates by which it
    is judged, or a real one would vouch for itself as a moved one cannot.
    """
    n_spots, n_causes = len(batch.spots), len(hypotheses)
    exposure = np.array([_exposure(batch, own) for own in hypotheses])
    first_exposure = FIRST_RATE_WEIGHT / np.array([own.cause.rate for own in hypotheses])
    batch_exposure, n_peaks = (
        first_exposure + exposure.sum(axis=1),
        np.bincount(peaks.spot, minlength=n_spots),
    )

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
        return rate * some.likelihood / n_unrelated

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

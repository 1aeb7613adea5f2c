"""Tells masses from other numbers, where no heading does."""

from math import lgamma, log
from statistics import median

import numpy as np

from ..arrays import Floats

LIGHTEST, HEAVIEST = 300.0, 30_000.0  # the m/z between which fingerprints lie
PEPTIDE_SPACING = 1.000495  # Da between the clusters that peptide masses form
CHANCE = 1e-3  # at most, that heights in that range pass for masses
SAME_PEAK = 0.005  # relative; spans a peak's bounds, and its neutral and average mass
_FEWEST_FRACTIONS = 8
_SAMPLED_EVENLY = 0.8  # share of a profile's steps that are about as long as the one before


def is_rising(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all())


def is_ordered(values: Floats) -> bool:
    """Whether they never fall, or never rise."""
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def are_in_range(values: Floats) -> bool:
    return bool(len(values) and values.min() >= LIGHTEST and values.max() <= HEAVIEST)


def may_be_masses(values: Floats) -> bool:
    """In range, and with the varied fractions that counts and round numbers lack."""
    if not are_in_range(values):
        return False
    return len(set((values % 1).round(3).tolist())) > min(len(values) / 2, _FEWEST_FRACTIONS)


def look_like_masses(values: Floats, order_counts: bool = True) -> bool:
    """Whether they rise, or cluster as peptide masses do, beyond chance. NaN is left out."""
    values = values[~np.isnan(values)]
    if not may_be_masses(values):
        return False
    # Rayleigh's test of the phases.
    log_chance = -(abs(np.exp(2j * np.pi * values / PEPTIDE_SPACING).sum()) ** 2) / len(values)
    if order_counts and is_rising(values):
        log_chance -= lgamma(len(values) + 1)
    return bool(log_chance < log(CHANCE))


def are_same_peaks(mz: Floats, other: Floats) -> bool:
    """Whether `other` is, row by row, another mass of the same peak."""
    has_both = ~np.isnan(mz) & (other > 0)
    return bool(has_both.any() and (np.abs(other - mz) <= SAME_PEAK * mz)[has_both].all())


def is_sampled_evenly(mz: Floats) -> bool:
    steps = np.abs(np.diff(mz))
    if len(steps) < 2 or median(steps.tolist()) >= 1:
        return False
    return bool((np.abs(np.diff(steps)) <= 0.5 * steps[1:]).mean() > _SAMPLED_EVENLY)

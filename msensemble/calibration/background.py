"""Masses that come with many different proteins. Replicates of one protein give none.

The constants were chosen on the reflector plate of docs/identification.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .chance import comb_density
from .known_masses import KnownMasses
from .mass_error import WINDOW

FEWEST_PROTEINS, LEAST_SHARE_OF_SPOTS = 6, 0.035
HALF_WIDTH = 2  # of a cluster of peaks, in noise scales
DENSITY_WINDOW = 100.0  # Da over which the density of all peaks is taken
# A cluster has this many times the peaks that chance gives, and this many deviations more.
CHANCE_FACTOR, CHANCE_DEVIATIONS = 2, 4
MOST_SHARE = 0.9  # no mass is certain to be in a spot


@dataclass(frozen=True)
class SpotPeaks:
    mz: Floats  # calibrated
    spread: Floats  # ppm
    is_explained: Bools  # by a protein that is beyond doubt
    protein: int | None  # the spot's best
    is_certain: bool


def recurring_masses(spots: Sequence[SpotPeaks], noise: float, average_masses: bool) -> KnownMasses:
    needed = max(FEWEST_PROTEINS, LEAST_SHARE_OF_SPOTS * len(spots))
    explained = np.sort(np.concatenate([spot.mz[spot.is_explained] for spot in spots]))
    mz = np.concatenate([spot.mz[~spot.is_explained] for spot in spots])
    order = np.argsort(mz)
    mz = mz[order]
    spread = np.concatenate([spot.spread[~spot.is_explained] for spot in spots])[order]
    owner = np.repeat(np.arange(len(spots)), [np.sum(~spot.is_explained) for spot in spots])[order]
    # A spot with no protein counts as one of its own.
    proteins = [-1 - n if spot.protein is None else spot.protein for n, spot in enumerate(spots)]
    protein, is_certain = np.array(proteins)[owner], np.array([s.is_certain for s in spots])[owner]

    first, last = _within(mz, mz, HALF_WIDTH * noise)
    # Long peak lists share masses by chance alone.
    nearby = mz.searchsorted(mz + DENSITY_WINDOW / 2) - mz.searchsorted(mz - DENSITY_WINDOW / 2)
    by_chance = 2e-6 * HALF_WIDTH * noise * mz * nearby / DENSITY_WINDOW
    by_chance *= 1 if average_masses else comb_density(mz, spread)
    beyond_chance = CHANCE_FACTOR * by_chance + CHANCE_DEVIATIONS * np.sqrt(by_chance)
    is_common = last - first >= np.maximum(needed, beyond_chance)

    is_taken = np.zeros(len(mz), bool)
    masses, odds = [], []
    by_count = np.argsort(first - last, kind="stable")
    for centre in by_count[is_common[by_count]]:
        members = slice(first[centre], last[centre])
        if is_taken[members].any() or len(set(protein[members])) < needed:
            continue
        mass = np.average(mz[members], weights=spread[members] ** -2)
        # In a dilution series, the faint spots' best proteins differ only because they are wrong.
        low, high = _within(explained, mass, HALF_WIDTH * noise)
        if high - low > len(set(protein[members][is_certain[members]])):
            continue
        is_taken[slice(*_within(mz, mass, WINDOW * noise))] = True
        share = min((members.stop - members.start) / len(spots), MOST_SHARE)
        masses.append(mass)
        odds.append(share / (1 - share))
    return KnownMasses(np.empty(0), np.empty(0)).plus(np.array(masses), np.array(odds))


def _within(rising: Floats, centres: Floats, ppm: float) -> tuple[Ints, Ints]:
    """The first row, and the one past the last, within so many ppm of each centre."""
    reach = 1e-6 * ppm
    return rising.searchsorted(centres * (1 - reach)), rising.searchsorted(centres * (1 + reach))

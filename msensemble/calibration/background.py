"""Masses that come with many different proteins.

A mass that recurs only in spots whose protein is in doubt, or with one protein and its relatives,
may be the sample's own, and is never background.

The constants were chosen on the reflector plate of docs/identification.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, Ints
from .known_masses import KnownMasses
from .mass_error import WINDOW

FEWEST_SPOTS, LEAST_SHARE_OF_SPOTS = 6, 0.035
FEWEST_PROTEINS = 3
# Background is about as common with the sure proteins as in the other spots; at least this much.
LEAST_EVENNESS = 0.3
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
    family: int  # equal for spots of that protein and its relatives; −1 if there is none


@dataclass(frozen=True)
class Recurring:
    """The masses that many spots share, rising."""

    mz: Floats
    share: Floats  # of the spots
    is_foreign: Bools  # whether it comes with unrelated proteins

    def as_known(self, kept: Bools) -> KnownMasses:
        share = np.minimum(self.share[kept], MOST_SHARE)
        return KnownMasses(self.mz[kept], share / (1 - share))


def recurring_masses(spots: Sequence[SpotPeaks], noise: float, average_masses: bool) -> Recurring:
    order = np.argsort(np.concatenate([spot.mz for spot in spots]))
    mz = np.concatenate([spot.mz for spot in spots])[order]
    spread = np.concatenate([spot.spread for spot in spots])[order]
    is_explained = np.concatenate([spot.is_explained for spot in spots])[order]
    families = np.array([spot.family for spot in spots])
    family = np.repeat(families, [len(spot.mz) for spot in spots])[order]
    n_families, n_doubtful = len(set(families[families >= 0])), int(np.sum(families < 0))

    first, last = _within(mz, mz, HALF_WIDTH * noise)
    # Long peak lists share masses by chance alone.
    nearby = mz.searchsorted(mz + DENSITY_WINDOW / 2) - mz.searchsorted(mz - DENSITY_WINDOW / 2)
    by_chance = 2e-6 * HALF_WIDTH * noise * mz * nearby / DENSITY_WINDOW
    by_chance *= 1 if average_masses else matching.comb_density(mz, spread)
    beyond_chance = CHANCE_FACTOR * by_chance + CHANCE_DEVIATIONS * np.sqrt(by_chance)
    needed = max(FEWEST_SPOTS, LEAST_SHARE_OF_SPOTS * len(spots))
    is_common = last - first >= np.maximum(needed, beyond_chance)

    is_taken = np.zeros(len(mz), bool)
    found = []
    by_count = np.argsort(first - last, kind="stable")
    for centre in by_count[is_common[by_count]]:
        members = slice(first[centre], last[centre])
        if is_taken[members].any():
            continue
        mass = np.average(mz[members], weights=spread[members] ** -2)
        is_taken[slice(*_within(mz, mass, WINDOW * noise))] = True
        unexplained = family[members][~is_explained[members]]
        n_proteins = len(set(unexplained[unexplained >= 0].tolist()))
        share_of_doubtful = np.sum(unexplained < 0) / max(n_doubtful, 1)
        is_foreign = (
            n_proteins >= max(FEWEST_PROTEINS, LEAST_EVENNESS * share_of_doubtful * n_families)
            and n_proteins + np.sum(unexplained < 0) >= needed
            and n_proteins >= is_explained[members].sum()
        )
        found.append((mass, (members.stop - members.start) / len(spots), is_foreign))
    masses, shares, flags = np.reshape(sorted(found), (-1, 3)).T
    return Recurring(np.ascontiguousarray(masses), shares, flags > 0)


def _within(rising: Floats, centres: Floats, ppm: float) -> tuple[Ints, Ints]:
    """The first row, and the one past the last, within so many ppm of each centre."""
    reach = 1e-6 * ppm
    return rising.searchsorted(centres * (1 - reach)), rising.searchsorted(centres * (1 + reach))

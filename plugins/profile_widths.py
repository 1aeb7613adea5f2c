"""Measures the width of peaks along a profile, and bins its points to match.

The thresholds are rules of thumb, not fitted values.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from msensemble.plugin import Floats

from ._profiles import half_height_points, mean_of_bins, running_quantile, typical_steps
from .profile_blocks import (
    MEDIAN,
    ONE_SD_ABOVE,
    ONE_SD_BELOW,
    as_blocks,
    median,
    quantiles,
)
from .profile_noise import SINGLE_PRECISION
from .profile_sampling import TINY_STEP

UNRESOLVED_WIDTH = 1.0  # Da, the spacing of isotopes; a wider peak is a whole envelope
MERGING_WIDTH = 0.8  # Da; between wider isotope peaks the signal hardly dips
# Below this resolution, isotopes merge before m/z 2000. It lies between the best spectra of one
# linear-mode plate and the worst of one laboratory's reflector spectra.
LINEAR_RESOLUTION = 2400
NARROWEST_ENVELOPE = 2.5  # Da; in linear mode, resolved isotopes are merged to this width
LIGHTEST_PEPTIDE = 700  # m/z; matrix ions below are resolved in either mode
HEAVIEST_PEPTIDE = 4000  # m/z; proteins above are resolved in neither
WIDTH_WINDOW = 5  # measured peaks, of which the median counts
EXTRAPOLATION = 4  # the factor in m/z by which linear-mode widths reach past the measured ones

N_BLOCKS = 64  # the tallest peak of each is measured
SHORTEST_BLOCK = 600  # points
N_NOISE_POINTS = 200  # of a block
WIDEST_SPIKE = 2  # points; single ions give tall spikes of a point or two
SPIKE_WEIGHT = 0.2  # on their signal to noise
N_CLEAREST = 10  # the peaks that are wanted
CLEAR_RANGE = (10, 25)  # of the signal to noise that is asked of them
SHARE_OF_CLEAREST = 0.6  # of its signal to noise; always enough

# Points are averaged in bins until a peak has about this many, so one filter fits all spectra.
BINNED_WIDTH = 5
STRETCH = 1000  # points that share a bin size
N_SAMPLED_STEPS = 9  # of a stretch
STEP_QUANTILE = 0.4  # of those; below the median, since gaps only lengthen steps
FEWEST_BINS = 20


@dataclass(frozen=True)
class PeakWidths:
    """Full widths at half height along a spectrum."""

    mz: Floats
    width: Floats  # Da

    def at(self, mz: Floats) -> Floats:
        return np.interp(mz, self.mz, self.width)

    def at_most(self, width: float) -> Self:
        return replace(self, width=self.width.clip(max=width))

    @property
    def are_unresolved(self) -> bool:
        """Whether a typical peptide's peak is its whole envelope, as in linear mode.

        Linear mode may resolve light peptides, and those may be the clearest peaks. Their
        resolution then tells that heavier ones merge.
        """
        peptides = self._of_peptides()
        is_isotope = peptides.width <= UNRESOLVED_WIDTH
        if 2 * np.count_nonzero(is_isotope) < len(is_isotope):
            return True
        isotopes = PeakWidths(peptides.mz[is_isotope], peptides.width[is_isotope])
        return isotopes.resolution < LINEAR_RESOLUTION

    @property
    def resolution(self) -> float:
        """The median of m/z over width."""
        peptides = self._of_peptides()
        return median(peptides.mz / np.maximum(peptides.width, TINY_STEP))

    def _of_peptides(self) -> Self:
        rows = (self.mz > LIGHTEST_PEPTIDE) & (self.mz < HEAVIEST_PEPTIDE)
        return replace(self, mz=self.mz[rows], width=self.width[rows]) if rows.any() else self

    @property
    def resolved_below(self) -> float:
        """The m/z from which isotopes merge, going by the heaviest peaks that show them."""
        return float(MERGING_WIDTH * max(self.mz[-1], 1) / max(self.width[-1], TINY_STEP))

    def smoothed(self, is_linear: bool) -> Self:
        """The widths to expect, from those that were measured."""
        mz, width = self.mz, self.width
        is_typical = (width > UNRESOLVED_WIDTH) == is_linear
        if is_typical.any():
            mz, width = mz[is_typical], width[is_typical]
        relative = running_quantile(width / np.maximum(mz, 1), WIDTH_WINDOW)
        if not is_linear:
            return replace(self, mz=mz, width=relative * mz)
        mz = np.concatenate([mz[:1] / EXTRAPOLATION, mz, mz[-1:] * EXTRAPOLATION])
        width = np.concatenate([relative[:1], relative, relative[-1:]]) * mz
        return replace(self, mz=mz, width=np.maximum(width, NARROWEST_ENVELOPE))

    def median_in_points(self, axis: Floats) -> float:
        reach = 2  # points to either side, over which the step of the axis is measured
        at = axis.searchsorted(self.mz).clip(reach, len(axis) - 1 - reach)
        span = np.maximum(axis[at + reach] - axis[at - reach], TINY_STEP)
        return median(2 * reach * self.width / span)


def measure_widths(mz: Floats, intensity: Floats, one_ion: float) -> PeakWidths:
    """Of the clearest peaks along the spectrum."""
    blocks = as_blocks(intensity, max(len(mz) // N_BLOCKS, SHORTEST_BLOCK))
    n_blocks, size = blocks.shape
    sample = blocks[:, :: size // N_NOISE_POINTS + 1]
    low, level, high = quantiles(sample, ONE_SD_BELOW, MEDIAN, ONE_SD_ABOVE)
    top = blocks.argmax(axis=1)
    height = blocks[np.arange(n_blocks), top] - level
    left, right = half_height_points(blocks, top, level + height / 2)
    n_points = right - left - 1
    is_whole = (left < top) & (top < right)

    least_noise = max(one_ion, SINGLE_PRECISION * height.max()) + 1e-300  # never 0
    signal_to_noise = height / np.maximum((high - low) / 2, least_noise)
    signal_to_noise *= np.where(n_points > WIDEST_SPIKE, 1, SPIKE_WEIGHT) * is_whole
    if not signal_to_noise.any():  # a width that leaves the points as they are
        return PeakWidths(mz[:1], (mz[-1:] - mz[:1]) * BINNED_WIDTH / len(mz))
    least = np.clip(np.sort(signal_to_noise)[-N_CLEAREST:].min(), *CLEAR_RANGE)
    clear = np.flatnonzero(signal_to_noise >= min(least, SHARE_OF_CLEAREST * signal_to_noise.max()))
    start = clear * size
    span = mz[start + right[clear]] - mz[start + left[clear]]
    return PeakWidths(mz[start + top[clear]], span * n_points[clear] / (n_points[clear] + 1))


def bin_points(mz: Floats, intensity: Floats, widths: PeakWidths) -> tuple[Floats, Floats]:
    """The m/z and mean intensity of bins, of which `BINNED_WIDTH` span a peak."""
    n_stretches = len(mz) // STRETCH + 1
    borders = (np.arange(n_stretches + 1) * (len(mz) / n_stretches)).astype(np.intp)
    borders[-1] = len(mz)
    first, last = borders[:-1], borders[1:] - 1
    step = typical_steps(mz, borders, N_SAMPLED_STEPS, STEP_QUANTILE)
    points_per_peak = widths.at(mz[(first + last) // 2]) / np.maximum(step, TINY_STEP)
    sizes = np.rint(points_per_peak / BINNED_WIDTH).clip(1, len(mz) // FEWEST_BINS)
    if sizes.max() == 1:
        return mz, intensity
    return mean_of_bins(mz, intensity, borders[1:], sizes.astype(np.intp))

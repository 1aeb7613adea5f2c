"""Keeps the heights of the isotopes around each picked peak, which deamidation is read from."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ..arrays import Floats
from ..hookspecs import PeakPicker
from ..spectra.spectrum import PeakList, Spectrum

STEPS = np.arange(-3, 7)  # in isotopes from a picked peak
SPACING = 1.0  # Da; between that of isotopes, 1.003, and that of deamidation, 0.984
GRID = np.arange(STEPS[0] - 0.5, STEPS[-1] + 0.5, 0.02)  # Da from a picked peak
WIDTHS = np.geomspace(0.02, 0.3, 16)  # Da; standard deviations of a peak that are tried
WIDEST_PROFILE_STEP = 0.2  # Da between points
CENTROID_REACH = 0.1  # Da
CENTROIDS_PER_ENVELOPE = 1.5  # a list with fewer has had its isotopes removed


@dataclass(frozen=True)
class PeaksWithIsotopes(PeakList):
    """`isotopes` is of shape (peaks, STEPS), and `noise` has the deviation of each row's values.

    Both keep the rows that the list was picked with, as `picked_mz` has them.
    """

    picked_mz: Floats = field(kw_only=True)
    isotopes: Floats = field(kw_only=True)
    noise: Floats = field(kw_only=True)


@dataclass(frozen=True)
class IsotopeKeeper:
    """Picks as `picker` does. The spectrum itself is too large to keep for a whole plate."""

    picker: PeakPicker

    def pick(self, spectrum: Spectrum) -> PeakList:
        peaks, mz, intensity = self.picker.pick(spectrum), spectrum.mz, spectrum.intensity
        if intensity is None or not len(peaks) or len(mz) < CENTROIDS_PER_ENVELOPE * len(peaks):
            return peaks
        is_profile = spectrum.is_profile
        if is_profile is None:
            is_profile = bool(np.median(np.diff(mz)) < WIDEST_PROFILE_STEP)
        measure = _from_profile if is_profile else _from_centroids
        isotopes, noise = measure(mz, intensity, peaks.mz)
        return PeaksWithIsotopes(**vars(peaks), picked_mz=peaks.mz, isotopes=isotopes, noise=noise)


def _from_centroids(mz: Floats, intensity: Floats, at: Floats) -> tuple[Floats, Floats]:
    places, running = at[:, None] + SPACING * STEPS, np.append(0, intensity.cumsum())
    first, last = mz.searchsorted([places - CENTROID_REACH, places + CENTROID_REACH])
    # An isotope below the lowest listed height would be missing.
    return running[last] - running[first], np.full(len(at), max(intensity.min(), 0) / 2)


@cache
def _shapes(width: float) -> tuple[Floats, Floats]:
    """Columns for each isotope, for a small shift of each, and for a baseline; and the inverse."""
    distance = (GRID[:, None] - SPACING * STEPS) / width
    bell = np.exp(-0.5 * distance**2)
    shapes = np.column_stack([bell, bell * distance, GRID**0, GRID])
    return shapes, np.linalg.pinv(shapes, 1e-3)


def _from_profile(mz: Floats, intensity: Floats, at: Floats) -> tuple[Floats, Floats]:
    """Fits the profile around each peak with the width that suits it best."""
    signal = np.interp(at[:, None] + GRID, mz, intensity)
    heights, misfit = np.zeros((len(at), len(STEPS))), np.full(len(at), np.inf)
    for width in WIDTHS.tolist():
        shapes, inverse = _shapes(width)
        fitted = signal @ inverse.T
        own = np.abs(signal - fitted @ shapes.T).mean(axis=1)
        heights[own < misfit] = fitted[own < misfit, : len(STEPS)]
        misfit = np.minimum(misfit, own)
    return heights, misfit

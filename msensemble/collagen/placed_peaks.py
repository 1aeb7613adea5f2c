"""A calibrated peak list, and how likely each peak is as a form of collagen or by chance."""

from typing import NamedTuple

import numpy as np

from .._core import matching
from ..arrays import Floats, Ints, normal_scores
from ..calibration.chance import chance_density
from ..calibration.mass_error import Calibration, relative_noise
from ..spectra.spectrum import PeakList

# Rules of thumb. The first three, halved or doubled, fit the spectra of docs/zooms.md as well.
CHANCE_SHARE = 0.7  # of the peaks, that are no form of the library
HEIGHT_LEVEL = 0.6  # in deviations, by which a form with even odds stands above a chance peak
HEIGHT_SLOPE = 0.25  # and more for each log odds
ANY_HEIGHT_SHARE = 0.1


class PlacedPeaks(NamedTuple):
    mz: Floats
    spread: Floats  # the scale of the mass error, in ppm
    chance: Floats  # how many unrelated peaks fall there, for each ppm
    height: Floats | None  # as a normal score

    def density(self, peak: Ints, error: Floats, log_odds: Floats) -> Floats:
        """Of forms with these errors and log odds of showing, on the scale of `chance`."""
        density = matching.error_density(error, self.spread[peak])
        if self.height is None:
            return density
        mean = np.maximum(HEIGHT_LEVEL + HEIGHT_SLOPE * log_odds, 0)
        likelier = np.exp(mean * self.height[peak] - mean**2 / 2)
        return density * (ANY_HEIGHT_SHARE + (1 - ANY_HEIGHT_SHARE) * likelier)


def place_peaks(peaks: PeakList, calibration: Calibration) -> PlacedPeaks:
    mz, heights = calibration.correct(peaks.mz), peaks.intensity
    spread = calibration.spread(peaks.mz, relative_noise(peaks))
    chance = CHANCE_SHARE * len(mz) * chance_density(mz, spread, False)
    height = None if heights is None or not np.ptp(heights) else normal_scores(heights)
    return PlacedPeaks(mz, spread, chance, height)

"""Smooths a profile spectrum, removes its baseline and finds the tops of its peaks.

The lengths and thresholds are rules of thumb, not fitted values. Points are counted after binning.
"""

from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any, Self

import numpy as np

from msensemble.plugin import AVERAGE_PER_MONOISOTOPIC, Floats, Ints

from ._profiles import find_tops, less_baseline, lone_share, own_apexes, points_around, scale_to_one
from .profile_noise import SINGLE_PRECISION, height_of_one_ion, measure_background
from .profile_sampling import restore_zeros
from .profile_widths import BINNED_WIDTH, MERGING_WIDTH, PeakWidths, bin_points, measure_widths

WIDEST_ISOTOPE_PEAK = 0.6  # Da; bins are sized for no wider a peak, so that isotopes stay apart
NARROWEST_SMOOTHED = 3  # points; gives a frame of 5, the shortest in which a parabola smooths
BASELINE_BIN = 2 * BINNED_WIDTH  # such means do not dip beside a tall peak, as smoothing does
TOP_HAT_LENGTH = 21.0  # of those bins; longer than an isotope envelope
# Where points below some height were left out, that height tells of the noise, the more so the
# more of the other points stand alone.
NOISE_PER_CUT_OFF = 0.7
NOISE_BLOCK = 200 * BINNED_WIDTH  # points

# A top is a peak of its own if the signal dips this far towards any higher point within reach.
DIP_REACH = 3 * BINNED_WIDTH
DIP_PER_HEIGHT = 0.05
MOST_DIP_PER_NOISE = 3
DIP_PER_SHOT_NOISE = 0.5  # times the root of height × noise, since noise grows on a peak

SPLINE_REACH = 2  # points to either side of a top
SPLINE_HEIGHT = 1e6  # what the tallest peak is scaled to for pyopenms
ENVELOPE_REACH = 2 * BINNED_WIDTH
RISE_PER_HEIGHT = 0.05  # a flank that rises by more has met the next peak
WIDTH_PER_SD = 2.355  # of a normal curve at half height
AREA_PER_WIDTH = 1.064  # of a normal curve of height 1
AREA_REACH = 3  # standard deviations of an envelope, to either side
# A skewed peak's mean lies above the centre of its upper half by this times its third moment over
# its variance. It follows from the first term of the Edgeworth series.
SKEW_SHIFT = 0.41


def configured(algorithm: Any, **settings: Any) -> Any:
    parameters = algorithm.getParameters()
    for key, value in settings.items():
        parameters.getValue(key)  # raises for a misspelt key, of which setValue only warns
        parameters.setValue(key, value)
    algorithm.setParameters(parameters)
    return algorithm


def blank_spectrum(n_points: int) -> Any:
    """Both of our filters count in points, so they need no m/z."""
    import pyopenms

    spectrum = pyopenms.MSSpectrum()
    spectrum.resize(n_points)
    return spectrum


def heights_of(spectrum: Any) -> Floats:
    """Not a copy: it can be written to, and is void once the spectrum has been filtered."""
    return spectrum.peaks_struct()["intensity"]


@cache
def smoother(frame: int) -> Any:
    import pyopenms

    return configured(pyopenms.SavitzkyGolayFilter(), frame_length=frame, polynomial_order=2)


def smooth_and_flatten(intensity: Floats, width: float) -> tuple[Floats, float]:
    """The signal, and its unit in that of `intensity`. `width` is that of a peak, in points."""
    import pyopenms

    # pyopenms works in single precision and cuts off what is negative.
    lowest = intensity.min()
    unit = float(intensity.max() - lowest) or 1.0
    signal, coarse = blank_spectrum(len(intensity)), blank_spectrum(len(intensity) // BASELINE_BIN)
    scale_to_one(intensity, lowest, unit, heights_of(signal), heights_of(coarse), BASELINE_BIN)
    means = heights_of(coarse).copy()
    top_hat = configured(
        pyopenms.MorphologicalFilter(),
        struc_elem_length=TOP_HAT_LENGTH,
        struc_elem_unit="DataPoints",
    )
    top_hat.filter(coarse)
    frame = 2 * min(max(ceil(width), NARROWEST_SMOOTHED), BINNED_WIDTH) - 1  # a longer one rings
    smoother(frame).filter(signal)
    return less_baseline(heights_of(signal), means - heights_of(coarse), BASELINE_BIN), unit


@dataclass(frozen=True)
class Profile:
    mz: Floats
    height: Floats  # smoothed, above the baseline
    noise: Floats
    unit: float  # of height and noise, in the spectrum's intensity
    widths: PeakWidths
    is_linear: bool  # True if isotopes are not resolved

    @classmethod
    def from_points(cls, mz: Floats, intensity: Floats, is_linear: bool | None) -> Self:
        """If `is_linear` is None, the width of the peaks decides."""
        given = intensity
        mz, intensity = restore_zeros(mz, given)
        cut_off = float(given.min()) * lone_share(intensity) if len(mz) > len(given) else 0
        one_ion = height_of_one_ion(intensity)
        measured = measure_widths(mz, intensity, one_ion)
        if is_linear is None:
            is_linear = measured.are_unresolved
        widths = measured.smoothed(is_linear)
        mz, intensity = bin_points(
            mz, intensity, widths if is_linear else widths.at_most(WIDEST_ISOTOPE_PEAK)
        )
        signal, unit = smooth_and_flatten(intensity, widths.median_in_points(mz))
        level, noise = measure_background(signal, one_ion=one_ion / unit, block=NOISE_BLOCK)
        signal -= level
        if cut_off:
            noise = np.maximum(noise, NOISE_PER_CUT_OFF * cut_off / unit)
        return cls(mz, signal, noise, unit, widths, is_linear)

    def tops(self, signal_to_noise: float) -> Ints:
        """The highest point of each peak. A bump on another peak's top or flank is none."""
        return find_tops(
            self.height,
            self.noise,
            signal_to_noise,
            dip_reach=DIP_REACH,
            dip_per_height=DIP_PER_HEIGHT,
            dip_per_noise=min(signal_to_noise / 2, MOST_DIP_PER_NOISE),
            dip_per_shot_noise=DIP_PER_SHOT_NOISE,
        )

    def centroids(self, tops: Ints) -> Floats:
        """The apex of a spline through each top."""
        import pyopenms

        if not len(tops):
            return self.mz[tops]
        # The picker spends its time on the maxima of the noise, so it is shown only the tops.
        near = points_around(tops, SPLINE_REACH, len(self.mz))
        shown, picked = pyopenms.MSSpectrum(), pyopenms.MSSpectrum()
        heights = (self.height[near] / self.height.max()).clip(SINGLE_PRECISION) * SPLINE_HEIGHT
        shown.set_peaks((self.mz[near], heights))
        configured(pyopenms.PeakPickerHiRes(), signal_to_noise=0.0).pick(shown, picked)
        apexes, _ = picked.get_peaks()
        return own_apexes(self.mz, tops, apexes)

    def average_masses(self, tops: Ints) -> Floats:
        """From each envelope's upper half, which noise and neighbours disturb least."""
        peak = self.height[tops].astype(float)
        half = peak / 2
        total, moment = half.copy(), half * self.mz[tops]
        for side in (-1, 1):
            flank = self._flank(tops, side, ENVELOPE_REACH)
            heights = self.height[flank]
            rise = np.diff(heights, axis=1, prepend=peak[:, None])
            is_falling = rise < RISE_PER_HEIGHT * peak[:, None]
            excess = heights - half[:, None]
            weights = excess * np.logical_and.accumulate(is_falling & (excess > 0), axis=1)
            total += weights.sum(axis=1)
            moment += (weights * self.mz[flank]).sum(axis=1)
        centre = moment / total
        # The count of heavy isotopes is nearly Poisson, so its mean is its third moment too.
        third_moment = centre * (AVERAGE_PER_MONOISOTOPIC - 1)
        variance = np.maximum((self.widths.at(centre) / WIDTH_PER_SD) ** 2, third_moment)
        return centre + SKEW_SHIFT * third_moment / variance

    def summed_heights(self, average_mz: Floats) -> Floats:
        """What the isotopes of merged envelopes would add up to, from the area under each."""
        isotope_width = MERGING_WIDTH * average_mz / self.widths.resolved_below
        variance = average_mz * (AVERAGE_PER_MONOISOTOPIC - 1) + (isotope_width / WIDTH_PER_SD) ** 2
        reach = AREA_REACH * np.sqrt(variance)
        halfway = np.concatenate([[0], (average_mz[1:] + average_mz[:-1]) / 2, [np.inf]])
        low, high = (
            (average_mz - reach).clip(halfway[:-1]),
            (average_mz + reach).clip(0, halfway[1:]),
        )
        tail = slice(max(int(self.mz.searchsorted(low.min())) - 1, 0), None)
        mz, height = self.mz[tail], self.height[tail]
        running = np.append(0, np.cumsum(np.diff(mz) * (height[1:] + height[:-1]) / 2))
        area = np.interp(high, mz, running) - np.interp(low, mz, running)
        # Noise may take the area of a faint envelope to nothing.
        least = np.interp(average_mz, mz, np.maximum(height, self.noise[tail]))
        return np.maximum(area / (AREA_PER_WIDTH * isotope_width), least) * self.unit

    def _flank(self, tops: Ints, side: int, length: int) -> Ints:
        """For each top, the points next to it on the left (-1) or right (1), nearest first."""
        return (tops[:, None] + side * np.arange(1, length + 1)).clip(0, len(self.mz) - 1)

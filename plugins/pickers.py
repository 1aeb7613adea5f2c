"""The built-in peak picker. Peak width and noise are taken from the spectrum itself.

The thresholds are rules of thumb, not fitted values; benchmarks/picking.py measures the outcome.
"""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from msensemble.plugin import (
    AVERAGE_PER_MONOISOTOPIC,
    Declared,
    Floats,
    InputError,
    PeakList,
    PeakPicker,
    Spectrum,
    deisotope,
    hookimpl,
    nearest,
)

from ._profiles import have_neighbour
from .profile_noise import measure_background
from .profile_sampling import is_cut_off_profile, is_too_sparse, looks_like_profile
from .profile_widths import LINEAR_RESOLUTION
from .profiles import Profile

ISOTOPE_SPACING = 1.003  # Da; carbon-13 less carbon-12
FAINTEST_ISOTOPE = 2.5  # in standard deviations of the noise
NO_SIGNAL = 1e-100  # its square is still a number
LONGEST_PEAK_LIST = 1000  # more values may be a profile, or centroids of noise

# How far an isotope peak of a profile may lie from its place.
TOLERANCE_PER_WIDTH = 0.5
TOLERANCE_RANGE = (0.04, 0.25)  # Da

# The border is the m/z from which the isotopes of a resolved spectrum merge.
NEAR_BORDER = 0.85  # of the border; from here on, whole envelopes are sought too
BORDER_MARGIN = 30  # Da below that, so that the first envelope is not cut
FEWEST_POINTS_NEAR_BORDER = 1000
SAME_ISOTOPE = 0.5  # Da, half their spacing
SAME_ENVELOPE = 2.5  # Da, up to two isotopes

FEWEST_CLIPPED_POINTS = 3  # at the greatest height, two of them side by side
CLIPPED_REACH = 3.5  # Da from such a point, within which heights say nothing of a second form

# In linear mode, a light peptide's third or fourth isotope may stand apart from its envelope.
ISOTOPE_REACH = 3.0  # Da above the average mass
ISOTOPE_SHARE = 0.3  # of the envelope's height, at most

# Lists of centroids, whose peak width is unknown.
CENTROID_TOLERANCE_DA = 0.035
CENTROID_TOLERANCE_RELATIVE = 20e-6  # on top of that
FEWEST_TALL_PEAKS = 2  # that are checked for isotopes; within these bounds, a third of the list
MOST_TALL_PEAKS = 40
SHARE_WITH_SUCCESSOR = 0.7  # between the half of deamidated pairs and the all of envelopes
NOISE_MAXIMA_PER_DA = 2  # a list with more centroids was not cleared of noise
CENTROID_NOISE_BLOCK = 200  # centroids
CUT_OFF_REACH = 20  # centroids to either side, of which the lowest shows the cut-off
CUT_OFF_SIGNAL_TO_NOISE = 8  # assumed, since the list does not say


def spacing_tolerance(mz: Floats) -> Floats:
    return CENTROID_TOLERANCE_DA + CENTROID_TOLERANCE_RELATIVE * mz


def holds_isotopes(mz: Floats, intensity: Floats) -> bool:
    """Nearly every tall peak then has a successor; among deamidated pairs only half do."""
    n_tall = min(max(len(mz) // 3, FEWEST_TALL_PEAKS), MOST_TALL_PEAKS)
    tall = (-intensity).argsort(kind="stable")[:n_tall]
    has_successor = have_neighbour(mz, ISOTOPE_SPACING, spacing_tolerance(mz))
    return bool(np.count_nonzero(has_successor[tall]) / len(tall) > SHARE_WITH_SUCCESSOR)


def holds_noise(mz: Floats) -> bool:
    return len(mz) > max(LONGEST_PEAK_LIST, NOISE_MAXIMA_PER_DA * (mz[-1] - mz[0]))


def _joined(resolved: PeakList, average_mz: Floats, profile: Profile) -> PeakList:
    """Adds, as monoisotopic, the envelopes near and beyond the border that were not resolved."""
    if resolved.intensity is None or not len(average_mz):
        return resolved
    border, summed = profile.widths.resolved_below, profile.summed_heights(average_mz)
    estimate = average_mz / AVERAGE_PER_MONOISOTOPIC
    partner = nearest(estimate, resolved.mz)
    distance = np.abs(estimate[partner] - resolved.mz)
    # Beyond the border a fit often starts an isotope too high, so it counts only where it agrees.
    is_kept = (resolved.mz < border) | (distance < SAME_ISOTOPE)
    is_new = estimate > NEAR_BORDER * border
    is_part = is_kept & (distance < SAME_ENVELOPE)
    is_new[partner[is_part]] = False
    # A fit misses the isotopes that have no top of their own, so its forms share the whole area.
    rows = np.flatnonzero(is_part & (resolved.mz > NEAR_BORDER * border))
    fitted, whole = resolved.intensity.copy(), partner[rows]
    fitted[rows] *= np.maximum(summed[whole] / np.bincount(whole, fitted[rows])[whole], 1)
    mz = np.concatenate([resolved.mz[is_kept], estimate[is_new]])
    heights = np.concatenate([fitted[is_kept], summed[is_new]])
    return PeakList(mz, heights)[np.argsort(mz)]


def _without_clipped_isotopes(peaks: PeakList, mz: Floats, intensity: Floats) -> PeakList:
    """Where the detector cut off an envelope, the fit takes its next isotopes for other forms."""
    at_ceiling = np.flatnonzero(intensity == intensity.max())
    if len(at_ceiling) < FEWEST_CLIPPED_POINTS or np.diff(at_ceiling).min() > 1 or not len(peaks):
        return peaks
    clipped = mz[at_ceiling]
    is_near = np.abs(clipped[nearest(clipped, peaks.mz)] - peaks.mz) < CLIPPED_REACH
    tolerance = spacing_tolerance(peaks.mz)
    follows = np.any(
        [have_neighbour(peaks.mz, -n * ISOTOPE_SPACING, tolerance) for n in (1, 2, 3)], 0
    )
    return peaks[np.flatnonzero(~(is_near & follows))]


def _shown(peaks: PeakList, resolution: float | None = None) -> PeakList:
    """Declares the kind of masses, which the spectrum has left in no doubt."""
    if not len(peaks):
        return peaks
    return replace(peaks, declared=Declared(mass_type=peaks.mass_type, resolution=resolution))


@dataclass(frozen=True)
class OpenMSPicker:
    """Savitzky-Golay smoothing, top-hat baseline, spline centroids and fitted isotope envelopes.

    Args:
        signal_to_noise: The least that an envelope of a profile spectrum must have.
        mode: "reflector" or "linear" overrules what the width of the peaks says.
    """

    signal_to_noise: float = 6.0
    mode: str = "auto"

    def __post_init__(self) -> None:
        if not (isinstance(self.signal_to_noise, Real) and self.signal_to_noise > 0):
            raise InputError(f"signal_to_noise must be above 0, not {self.signal_to_noise!r}")
        if self.mode not in ("auto", "reflector", "linear"):
            raise InputError(f"mode must be auto, reflector or linear, not {self.mode!r}")

    def pick(self, spectrum: Spectrum) -> PeakList:
        peaks = self._pick(spectrum)
        # What picking made of the peaks replaces what the file said of them.
        declared = peaks.declared.over(spectrum.declared)
        return PeakList(peaks.mz, peaks.intensity, peaks.average_masses, declared)

    def _pick(self, spectrum: Spectrum) -> PeakList:
        mz, intensity = np.ascontiguousarray(spectrum.mz, float), spectrum.intensity
        if intensity is not None:
            intensity = np.ascontiguousarray(intensity, float)
        if not is_too_sparse(mz, spectrum.is_profile):
            is_profile = looks_like_profile(mz, spectrum.is_profile)
            if intensity is not None and (is_profile or is_cut_off_profile(mz, intensity)):
                return self._pick_profile(mz, intensity, spectrum.declared)
            if is_profile and len(mz) > LONGEST_PEAK_LIST:
                raise InputError("the m/z values are a profile's, but no column is named intensity")
        if intensity is None:
            return self._as_listed(np.unique(mz), None, spectrum.declared)
        if not self._is_linear_list(spectrum.declared):
            if holds_noise(mz):
                return _shown(self._pick_noisy_centroids(mz, intensity))
            if holds_isotopes(mz, intensity):
                has_signal = intensity > NO_SIGNAL
                return _shown(self._pick_centroids(mz[has_signal], intensity[has_signal]))
        return self._as_listed(mz, intensity, spectrum.declared)

    def _is_linear_list(self, declared: Declared) -> bool:
        if self.mode != "auto":
            return self.mode == "linear"
        is_coarse = declared.resolution is not None and declared.resolution < LINEAR_RESOLUTION
        return is_coarse or declared.mass_type == "average"

    def _as_listed(self, mz: Floats, intensity: Floats | None, declared: Declared) -> PeakList:
        """A low resolution makes average masses likely, but not sure: it declares none."""
        if self.mode == "linear":
            return _shown(PeakList(mz, intensity, average_masses=True))
        are_average = self._is_linear_list(declared) and declared.mass_type != "monoisotopic"
        return PeakList(mz, intensity, average_masses=are_average)

    def _pick_profile(self, mz: Floats, intensity: Floats, declared: Declared) -> PeakList:
        if np.ptp(intensity) < NO_SIGNAL:
            return PeakList(np.empty(0), np.empty(0))
        is_linear = None if self.mode == "auto" else self.mode == "linear"
        if self.mode == "auto" and declared.mass_type == "average":
            is_linear = True
        profile = Profile.from_points(mz, intensity, is_linear)
        resolution = profile.widths.resolution
        if profile.is_linear:
            return _shown(self._whole_envelopes(profile), resolution)
        peaks = _without_clipped_isotopes(self._fitted_envelopes(profile), mz, intensity)
        border = profile.widths.resolved_below
        start = mz.searchsorted(NEAR_BORDER * border - BORDER_MARGIN)
        if self.mode != "reflector" and len(mz) - start >= FEWEST_POINTS_NEAR_BORDER:
            heavy = Profile.from_points(mz[start:], intensity[start:], is_linear=True)
            peaks = _joined(peaks, self._whole_envelopes(heavy).mz, profile)
        return _shown(peaks, resolution)

    def _whole_envelopes(self, profile: Profile) -> PeakList:
        tops = profile.tops(self.signal_to_noise)
        heights = profile.height[tops].astype(float) * profile.unit
        mz = profile.average_masses(tops)
        is_isotope = (np.diff(mz) < ISOTOPE_REACH) & (heights[1:] < ISOTOPE_SHARE * heights[:-1])
        peaks = PeakList(mz, heights, average_masses=True)
        return peaks[np.delete(np.arange(len(mz)), 1 + np.flatnonzero(is_isotope))]

    def _fitted_envelopes(self, profile: Profile) -> PeakList:
        tops = profile.tops(FAINTEST_ISOTOPE)
        at = profile.mz[tops]
        tolerance = np.clip(TOLERANCE_PER_WIDTH * profile.widths.at(at), *TOLERANCE_RANGE)
        # Splines are slow, so lone tops are dropped first. An apex may lie a point from its top.
        slack = tolerance + (profile.mz[tops + 1] - at)
        is_linked = have_neighbour(at, ISOTOPE_SPACING, slack)
        is_linked |= have_neighbour(at, -ISOTOPE_SPACING, slack)
        tops, tolerance = tops[is_linked], tolerance[is_linked]
        height = profile.height[tops].astype(float) * profile.unit
        noise = profile.noise[tops].astype(float) * profile.unit
        return self._envelopes(profile.centroids(tops), height, noise, tolerance)

    def _pick_noisy_centroids(self, mz: Floats, intensity: Floats) -> PeakList:
        """Converters list every maximum of the profile, and leave the baseline in."""
        unit = max(np.abs(intensity).max(), NO_SIGNAL)
        background = measure_background(intensity / unit, one_ion=0, block=CENTROID_NOISE_BLOCK)
        level, noise = unit * background.level.astype(float), unit * background.noise.astype(float)
        tall = np.flatnonzero(intensity - level > FAINTEST_ISOTOPE * noise)
        # Noise splits the top of a wide peak.
        is_split = np.diff(mz[tall]) < 2 * spacing_tolerance(mz[tall][1:])
        left = np.flatnonzero(is_split)
        is_right_lower = intensity[tall[left + 1]] < intensity[tall[left]]
        tall = np.delete(tall, np.where(is_right_lower, left + 1, left))
        mz = mz[tall]
        return self._envelopes(mz, (intensity - level)[tall], noise[tall], spacing_tolerance(mz))

    def _envelopes(self, mz: Floats, height: Floats, noise: Floats, tolerance: Floats) -> PeakList:
        return deisotope(
            mz,
            height,
            noise=noise,
            limit=FAINTEST_ISOTOPE * noise,
            tolerance=tolerance,
            signal_to_noise=self.signal_to_noise,
            fewest_peaks=2,
        )

    @staticmethod
    def _pick_centroids(mz: Floats, intensity: Floats) -> PeakList:
        """Whoever made the list has cut off the noise, at about the lowest peak nearby."""
        if not len(mz):
            return PeakList(mz, intensity)
        padded = np.pad(intensity, CUT_OFF_REACH, "edge")
        limit = np.lib.stride_tricks.sliding_window_view(padded, 2 * CUT_OFF_REACH + 1).min(axis=1)
        return deisotope(
            mz,
            intensity,
            noise=limit / CUT_OFF_SIGNAL_TO_NOISE,
            limit=limit,
            tolerance=spacing_tolerance(mz),
        )


@hookimpl
def msensemble_peak_pickers() -> dict[str, type[PeakPicker]]:
    return {"pyopenms": OpenMSPicker}

"""The built-in peak picker. Peak width and noise are taken from the spectrum itself."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from msensemble import Floats, InputError, PeakList, PeakPicker, Spectrum, deisotope, hookimpl

from .profiles import Profile, looks_like_profile

FAINTEST_ISOTOPE = 2.5  # in standard deviations of the noise


def spacing_tolerance(mz: Floats) -> Floats:
    """For lists of centroids, whose peak width is unknown."""
    return 0.035 + 20e-6 * mz


def have_next_isotope(mz: Floats) -> Any:
    target, tolerance = mz + 1.003, spacing_tolerance(mz)
    return np.searchsorted(mz, target + tolerance) > np.searchsorted(mz, target - tolerance)


def holds_isotopes(mz: Floats, intensity: Floats) -> bool:
    """Nearly every tall peak then has a successor; among deamidated pairs only half do."""
    tall = np.argsort(-intensity, kind="stable")[: np.clip(len(mz) // 3, 2, 40)]
    return bool(have_next_isotope(mz)[tall].mean() > 0.7)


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
        mz, intensity = spectrum.mz, spectrum.intensity
        is_linear = self.mode == "linear"
        is_profile = looks_like_profile(mz, spectrum.is_profile)
        if intensity is None:
            if is_profile and len(mz) > 1000:
                raise InputError("the m/z values are a profile's, but no column is named intensity")
            return PeakList(np.unique(mz), None, is_linear)
        if is_profile:
            return self._pick_profile(mz, intensity)
        if is_linear or not holds_isotopes(mz, intensity):
            return PeakList(mz, intensity, is_linear)
        return self._pick_centroids(mz[intensity > 0], intensity[intensity > 0])

    def _pick_profile(self, mz: Floats, intensity: Floats) -> PeakList:
        if intensity.min() == intensity.max():
            return PeakList(np.empty(0), np.empty(0))
        is_linear = None if self.mode == "auto" else self.mode == "linear"
        profile = Profile.from_points(mz, intensity, is_linear)
        if profile.is_linear:
            tops = profile.tops(self.signal_to_noise)
            return PeakList(profile.centres_of_mass(tops), profile.height[tops], True)
        centres, tops = profile.centroids(profile.tops(FAINTEST_ISOTOPE))
        return deisotope(
            centres,
            profile.height[tops],
            noise=profile.noise[tops],
            limit=FAINTEST_ISOTOPE * profile.noise[tops],
            tolerance=np.clip(0.5 * profile.width_at(centres), 0.04, 0.25),
            signal_to_noise=self.signal_to_noise,
            fewest_peaks=2,
        )

    @staticmethod
    def _pick_centroids(mz: Floats, intensity: Floats) -> PeakList:
        """Whoever made the list has cut off the noise, at about the lowest peak nearby."""
        if not len(mz):
            return PeakList(mz, intensity)
        nearby = np.lib.stride_tricks.sliding_window_view(np.pad(intensity, 20, "edge"), 41)
        limit = nearby.min(axis=1)
        return deisotope(
            mz, intensity, noise=limit / 8, limit=limit, tolerance=spacing_tolerance(mz)
        )


@hookimpl
def msensemble_peak_pickers() -> dict[str, type[PeakPicker]]:
    return {"pyopenms": OpenMSPicker}

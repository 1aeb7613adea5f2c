"""Peak picking with pyopenms, with widths and noise taken from the spectrum itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from msensemble import Floats, PeakList, PeakPicker, Spectrum, hookimpl

ISOTOPE_SPACING = 1.00286
NOISE_BLOCK = 2000  # points


def looks_like_profile(mz: Floats) -> bool:
    """A profile is sampled at steps that hardly change from one to the next."""
    steps = np.diff(mz)
    return len(steps) > 50 and float(np.mean(np.abs(np.diff(steps)) <= 0.2 * steps[1:])) > 0.6


def peak_width(intensity: Floats) -> float:
    """The full width at half height, in points, of the tallest peaks of 24 stretches."""
    peaks = []
    for stretch in np.array_split(intensity, 24):
        top, level = stretch.argmax(), np.median(stretch)
        is_low = stretch < (stretch[top] + level) / 2
        peaks.append((stretch[top] - level, is_low[top:].argmax() + is_low[top::-1].argmax() - 1))
    return max(float(np.median([width for _, width in sorted(peaks)[-7:]])), 2)


def local_noise(mz: Floats, intensity: Floats, at: Floats) -> tuple[Floats, Floats]:
    """The level and standard deviation of the signal between peaks."""
    n_blocks = max(len(mz) // NOISE_BLOCK, 1)
    size = len(mz) // n_blocks
    low, level = np.quantile(intensity[: n_blocks * size].reshape(-1, size), [0.16, 0.5], axis=1)
    centres = mz[size // 2 :: size][:n_blocks]
    spread = np.maximum(level - low, 1e-5 * intensity.max())
    return np.interp(at, centres, level), np.interp(at, centres, spread)


def configured(algorithm: Any, **settings: Any) -> Any:
    parameters = algorithm.getParameters()
    for key, value in settings.items():
        parameters.getValue(key)  # raises for a misspelt key, of which setValue only warns
        parameters.setValue(key, value)
    algorithm.setParameters(parameters)
    return algorithm


@dataclass(frozen=True)
class OpenMSPicker:
    """Savitzky-Golay smoothing, top-hat baseline, spline centroids and averagine deisotoping."""

    signal_to_noise: float = 6.0

    def pick(self, spectrum: Spectrum) -> PeakList:
        mz, intensity = spectrum.mz, spectrum.intensity
        if intensity is None:
            return PeakList(np.unique(mz))
        if spectrum.is_profile is not False and looks_like_profile(mz):
            return self._deisotope(*self._centroid(mz, intensity))
        after = np.minimum(np.searchsorted(mz, mz + ISOTOPE_SPACING - 0.05), len(mz) - 1)
        has_isotope = np.abs(mz[after] - mz - ISOTOPE_SPACING) < 0.05
        if has_isotope.sum() >= 3 and has_isotope.mean() > 0.3:
            return self._deisotope(mz, intensity)
        return PeakList(mz, intensity)

    def _centroid(self, mz: Floats, intensity: Floats) -> tuple[Floats, Floats]:
        import pyopenms

        width = peak_width(intensity)
        profile, centroids = pyopenms.MSSpectrum(), pyopenms.MSSpectrum()
        profile.set_peaks((mz, intensity))
        frame = max(int(1.5 * width) | 1, 5)
        smoother = pyopenms.SavitzkyGolayFilter()
        configured(smoother, frame_length=frame, polynomial_order=2).filter(profile)
        baseline = pyopenms.MorphologicalFilter()
        configured(baseline, struc_elem_length=40 * width, struc_elem_unit="DataPoints").filter(
            profile
        )
        configured(pyopenms.PeakPickerHiRes(), signal_to_noise=0.0).pick(profile, centroids)
        centres, heights = centroids.get_peaks()
        level, noise = local_noise(mz, profile.get_peaks()[1], centres)
        tall = heights - level > self.signal_to_noise * noise
        return centres[tall], (heights - level)[tall]

    def _deisotope(self, mz: Floats, intensity: Floats) -> PeakList:
        import pyopenms

        peaks = pyopenms.MSSpectrum()
        peaks.set_peaks((mz, intensity))
        pyopenms.Deisotoper.deisotopeWithAveragineModel(
            peaks, 0.1, False, 0, 1, 1, True, 2, 10, False, False, False, True
        )
        centres, heights = peaks.get_peaks()
        return PeakList(centres, heights.astype(float))


@hookimpl
def msensemble_peak_pickers() -> dict[str, type[PeakPicker]]:
    return {"pyopenms": OpenMSPicker}

"""From centroids to one peak for each isotope envelope.

pyopenms's deisotopers give each peak to one envelope, so they lose a deamidated form 1 Da above
its parent. Here heights are fitted as sums of averagine patterns.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from .._core.envelopes import find_envelopes
from ..arrays import Floats
from .spectrum import PeakList

if TYPE_CHECKING:
    import pyopenms

_AVERAGINE = (4.9384, 7.7583, 1.3577, 1.4773, 0.0417, 0)  # C, H, N, O, S and P (Senko et al. 1995)
_N_ISOTOPES = 14  # as many as the kernel reads of each pattern
_MASS_STEP = 250.0  # Da between tabulated patterns
_LIGHTEST = 100  # Da, about one residue; stands in for a mass of 0
_HEAVIEST = 12_000.0  # Da; the table ends here


def isotope_pattern(formula: "pyopenms.EmpiricalFormula", n_isotopes: int) -> Floats:
    """The shares of its lightest isotopes, which add up to 1.

    pyopenms joins the elements in single precision, in an order that differs between processes.
    So each is asked for alone, or a worker would pick other last digits than this process.
    """
    import pyopenms

    generator, pattern = pyopenms.CoarseIsotopePatternGenerator(n_isotopes), np.eye(n_isotopes)[0]
    for element, count in sorted(formula.getElementalComposition().items()):
        if count > 0:
            own = pyopenms.EmpiricalFormula(f"{element}{count}").getIsotopeDistribution(generator)
            shares = [peak.getIntensity() for peak in own.getContainer()]
            pattern = np.convolve(pattern, shares)[:n_isotopes]
    return pattern / pattern.sum()


@cache
def _averagine_patterns() -> Floats:
    import pyopenms

    patterns = []
    for mass in np.arange(0, _HEAVIEST + 1, _MASS_STEP).clip(_LIGHTEST).tolist():
        formula = pyopenms.EmpiricalFormula()
        formula.estimateFromWeightAndComp(mass, *_AVERAGINE)
        patterns.append(isotope_pattern(formula, _N_ISOTOPES))
    return np.array(patterns)


def deisotope(
    mz: Floats,
    height: Floats,
    *,
    noise: Floats | float,
    limit: Floats | float,
    tolerance: Floats | float,
    signal_to_noise: float = 0,
    fewest_peaks: int = 1,
) -> PeakList:
    """The monoisotopic m/z and summed height of each singly charged envelope.

    Args:
        mz: The centroids, rising.
        height: Their heights above the baseline.
        noise: The standard deviation of a height; above 0.
        limit: The height below which a peak would be missing from `mz`.
        tolerance: How far in Da a peak may lie from one isotope above another.
        signal_to_noise: The least that a whole envelope must have.
        fewest_peaks: How many of an envelope's peaks must be there.

    Returns:
        One peak for each envelope, in rising m/z.

    Raises:
        ValueError: If a value is not finite, an m/z is negative or a noise is not above 0.
    """
    columns = np.array(np.broadcast_arrays(mz, height, noise, limit, tolerance), float)
    mz, height, noise, limit, tolerance = columns
    if not np.isfinite(columns).all() or (mz < 0).any() or (noise <= 0).any():
        raise ValueError("peaks must be finite, with m/z of at least 0 and noise above 0")
    found = find_envelopes(mz, height, noise, limit, tolerance, _averagine_patterns(), _MASS_STEP)
    monoisotopic_mz, summed_height, envelope_signal_to_noise, n_peaks = found.T
    is_kept = (envelope_signal_to_noise >= signal_to_noise) & (n_peaks >= fewest_peaks)
    peaks = PeakList(monoisotopic_mz[is_kept], summed_height[is_kept])
    return peaks[np.argsort(peaks.mz)]

"""What is known of a peak list's mass errors before any protein is tried.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._core import matching
from ..arrays import Floats, normal_scores
from ..spectra.spectrum import PeakList
from .chance import chance_density

SCALES_PER_TOLERANCE = 2.5  # holds 95% of Student's t with five degrees of freedom
WINDOW = matching.WINDOW  # scales either side of a peak in which a match is sought
CENTRE_MZ = 1600.0  # about the middle of a digest's peaks
MOST_OFFSET, OFFSET_STEP = 2700.0, 15.0  # ppm: 2,000, and room for masses of the other kind
OFFSETS = np.arange(-MOST_OFFSET, MOST_OFFSET + 1, OFFSET_STEP)
NEAR_OFFSETS = OFFSETS[np.abs(OFFSETS) <= 600]
OFFSET_SD, SLOPE_SD = 200.0, 25.0  # ppm, and ppm for each kDa, of an uncalibrated instrument
LINEAR_MODE_FACTOR = 3  # on both
# A protein's composition moves all its peptides off the mass rule together, by about this much.
COMPOSITION_SD = 22.0
MOST_INDEPENDENT_PEAKS = 40  # for that reason, more peaks say no more about the offset
NOISE_FALL_WITH_HEIGHT = 0.2  # in log noise, for each standard deviation of rank
CALIBRANT_BIAS = 0.3  # in noise scales: however many calibrants, the sample may lie off their line
ON_LINE = matching.ON_LINE  # noise scales
RANGE_MARGIN = 0.01  # a calibrant this far beyond the first or last peak could have shown


class Curve(NamedTuple):
    """A mass error that is known at some m/z, and straight between them."""

    mz: Floats
    ppm: Floats

    def at(self, mz: Floats) -> Floats:
        return np.interp(mz, self.mz, self.ppm)


FLAT = Curve(np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Calibration:
    """Measured m/z is too high by offset + slope·(m/z − CENTRE_MZ)/1000 + curve(m/z), in ppm.

    `correct` takes that off, and gives the mass as [M+H]+ whatever the instrument reported.
    """

    line: Floats  # offset and slope
    covariance: Floats  # of the line
    noise: float  # the scale of one peak's error about the line, in ppm
    method: str = "none"
    n_calibrants: int = 0
    curve: Curve = FLAT  # common to a plate
    noise_growth: float = 0.0  # the noise goes as m/z to this power
    ion_shift: float = 0.0  # Da from the ion that was reported to [M+H]+

    def correct(self, mz: Floats) -> Floats:
        error = self.line[0] + self.line[1] * lever(mz) + self.curve.at(mz)
        return mz / (1 + 1e-6 * error) + self.ion_shift

    @property
    def offset_sd(self) -> float:
        return float(np.sqrt(self.covariance[0, 0]))

    def moved(self, ppm: float) -> Self:
        return replace(self, line=self.line + np.array([ppm, 0]))

    def noise_at(self, mz: Floats) -> Floats:
        return self.noise * (mz / CENTRE_MZ) ** self.noise_growth

    def spread(self, mz: Floats, relative_noise: Floats | float = 1.0) -> Floats:
        """The scale of a corrected peak's error: its noise, and what is not known of the line."""
        x, ((offset, both), (_, slope)) = lever(mz), self.covariance.tolist()
        return np.sqrt(
            (relative_noise * self.noise_at(mz)) ** 2 + offset + x * (2 * both + x * slope)
        )

    def refined(self, fitted: Floats | Sequence[float], **changes: Any) -> Self:
        """With a line that `matching.fit_lines` gave for corrected peaks, and other new fields."""
        offset, slope, offset_variance, covariance, slope_variance = fitted
        matrix = np.array([[offset_variance, covariance], [covariance, slope_variance]])
        return replace(
            self, line=self.line + np.array([offset, slope]), covariance=matrix, **changes
        )


def lever(mz: Floats) -> Floats:
    return (mz - CENTRE_MZ) / 1000


def relative_noise(peaks: PeakList) -> Floats:
    """A weak peak's centre is less certain than a tall one's."""
    if peaks.intensity is None:
        return np.ones(len(peaks))
    return np.exp(-NOISE_FALL_WITH_HEIGHT * normal_scores(peaks.intensity))


def uncalibrated(noise: float, average_masses: bool) -> Calibration:
    widths = np.array([OFFSET_SD, SLOPE_SD]) * (LINEAR_MODE_FACTOR if average_masses else 1)
    return Calibration(np.zeros(2), np.diag(widths**2), noise)


def mass_rule_evidence(mz: Floats, offsets: Floats = OFFSETS) -> Floats:
    """For each offset, how well the peaks fit the clusters of peptide masses, as log odds."""
    sample = mz[:: len(mz) // (2 * MOST_INDEPENDENT_PEAKS) + 1].astype(float)
    likelihood = matching.comb_product(sample, SLOPE_SD * lever(sample), 1 / (1 + 1e-6 * offsets))
    return np.log(likelihood) * min(1, MOST_INDEPENDENT_PEAKS / len(sample))


def by_mass_rule(mz: Floats, start: Calibration) -> Calibration:
    """Peptide masses cluster 1.000495 Da apart, which gives the offset to some tens of ppm."""
    evidence = mass_rule_evidence(start.correct(mz), NEAR_OFFSETS)
    # Student's t, since a spot may lie far from the others of its plate.
    belief = matching.error_density(NEAR_OFFSETS, np.full(len(evidence), start.offset_sd))
    belief *= np.exp(evidence - evidence.max())
    belief /= belief.sum()
    offset = belief @ NEAR_OFFSETS
    variance = belief @ (NEAR_OFFSETS - offset) ** 2 + COMPOSITION_SD**2
    return start.refined(
        (offset, 0, variance, 0, start.covariance[1, 1]), method="peptide mass rule"
    )


def by_calibrants(
    mz: Floats, start: Calibration, calibrants: Floats, odds: Floats, average_masses: bool
) -> Calibration:
    """Fits a line through the known masses that are present, if chance does not explain them."""
    corrected, spread = start.correct(mz), start.spread(mz)
    low, high = (1 - RANGE_MARGIN) * mz[0], (1 + RANGE_MARGIN) * mz[-1]
    line, n_calibrants = matching.calibrant_line(
        mz=corrected,
        x=lever(mz),
        noise=start.noise_at(mz),
        spread=spread,
        chance=chance_density(corrected, spread, average_masses),
        prior_covariance=start.covariance,
        calibrants=calibrants,
        odds=odds,
        odds_in_range=odds[(calibrants > low) & (calibrants < high)],
    )
    if not n_calibrants:
        return start
    bias = (CALIBRANT_BIAS * start.noise) ** 2
    widened = np.add(line, (0, 0, bias, 0, bias))
    return start.refined(widened, method="calibrants", n_calibrants=n_calibrants)

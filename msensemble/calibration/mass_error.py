"""What is known of a peak list's mass errors before any protein is tried.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .._core import matching
from ..arrays import Floats, expand_counts, logistic, normal_scores
from ..spectra.spectrum import PeakList
from .chance import chance_density, comb_density

SCALES_PER_TOLERANCE = 2.5  # holds 95% of Student's t with five degrees of freedom
WINDOW = 4.0  # scales either side of a peak in which a match is sought; holds 99%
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
LEAST_DOUBT = 0.05  # that a peak on the calibrants' line is there by chance
MOST_DOUBT = 0.1  # that the whole line is chance
MOST_END_DOUBT = 0.45  # for each of the two outermost calibrants, so that the line keeps a share
ON_LINE = 3  # noise scales
RANGE_MARGIN = 0.01  # a calibrant this far beyond the first or last peak could have shown
CALIBRANT_ABUNDANCES = np.array([0.15, 1.0])  # factors on their odds: a clean spot has few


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
        x, ((offset, both), (_, slope)) = lever(mz), self.covariance
        return np.sqrt(
            (relative_noise * self.noise_at(mz)) ** 2 + offset + x * (2 * both + x * slope)
        )

    def refined(self, fitted: Floats) -> Self:
        """With a line that `matching.fit_lines` gave for corrected peaks."""
        offset, slope, offset_variance, covariance, slope_variance = fitted
        matrix = np.array([[offset_variance, covariance], [covariance, slope_variance]])
        return replace(self, line=self.line + np.array([offset, slope]), covariance=matrix)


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
    sample = mz[:: len(mz) // (2 * MOST_INDEPENDENT_PEAKS) + 1]
    shifted = sample / (1 + 1e-6 * offsets[:, None])
    evidence = np.log(comb_density(shifted, SLOPE_SD * lever(sample))).sum(axis=1)
    return evidence * min(1, MOST_INDEPENDENT_PEAKS / len(sample))


def by_mass_rule(mz: Floats, start: Calibration) -> Calibration:
    """Peptide masses cluster 1.000495 Da apart, which gives the offset to some tens of ppm."""
    evidence = mass_rule_evidence(start.correct(mz), NEAR_OFFSETS)
    # Student's t, since a spot may lie far from the others of its plate.
    evidence += np.log(
        matching.error_density(NEAR_OFFSETS, np.full(len(evidence), start.offset_sd))
    )
    belief = np.exp(evidence - evidence.max())
    offset = np.average(NEAR_OFFSETS, weights=belief)
    variance = np.average((NEAR_OFFSETS - offset) ** 2, weights=belief) + COMPOSITION_SD**2
    known = np.array([offset, 0, variance, 0, start.covariance[1, 1]])
    return replace(start.refined(known), method="peptide mass rule")


def by_calibrants(
    mz: Floats, start: Calibration, calibrants: Floats, odds: Floats, average_masses: bool
) -> Calibration:
    """Fits a line through the known masses that are present, if chance does not explain them."""
    corrected, spread = start.correct(mz), start.spread(mz)
    reach = 1e-6 * WINDOW * spread * corrected
    first, last = calibrants.searchsorted([corrected - reach, corrected + reach])
    peak, step = expand_counts(last - first)
    calibrant = first[peak] + step
    error = 1e6 * (corrected[peak] / calibrants[calibrant] - 1)
    chance = len(mz) * chance_density(corrected, spread, average_masses)
    weight, x = odds[calibrant] / chance[peak], lever(mz)

    def fit(weights: Floats) -> tuple[Floats, Floats]:
        """A line and its log evidence for each row of weights."""
        n_tries = len(weights)
        lines, fits, costs = matching.fit_lines(
            np.full(n_tries, len(peak)),
            np.tile(peak, n_tries),
            np.tile(error, n_tries),
            weights.ravel(),
            x,
            start.noise_at(mz),
            start.covariance,
        )
        return lines, fits - costs

    lines, evidence = fit(np.outer(CALIBRANT_ABUNDANCES, weight))
    low, high = (1 - RANGE_MARGIN) * mz[0], (1 + RANGE_MARGIN) * mz[-1]
    in_range = odds[(calibrants > low) & (calibrants < high)]
    log_odds = evidence - np.log1p(np.outer(CALIBRANT_ABUNDANCES, in_range)).sum(axis=1)
    best = log_odds.argmax()
    line, doubt = lines[best], logistic(-log_odds[best])
    close = peak[np.abs(error - line[0] - line[1] * x[peak]) < ON_LINE * start.noise_at(mz[peak])]
    if doubt > MOST_DOUBT or not len(close):
        return start

    # The outermost calibrants set the slope, and either may be a chance match.
    others, other_evidence = fit(
        CALIBRANT_ABUNDANCES[best] * weight * (peak != close[[0, -1], None])
    )
    doubts = np.exp(
        np.clip(other_evidence - evidence[best], *np.log([LEAST_DOUBT, MOST_END_DOUBT]))
    )
    fitted = start.refined(line)
    covariance = (1 - doubt - doubts.sum()) * fitted.covariance
    for share, other in zip([doubt, *doubts], [start, *map(start.refined, others)], strict=True):
        moved = other.line - fitted.line
        covariance += share * (other.covariance + np.outer(moved, moved))
    return replace(
        fitted,
        covariance=covariance + np.eye(2) * (CALIBRANT_BIAS * start.noise) ** 2,
        method="calibrants",
        n_calibrants=len(set(close)),
    )

"""The mass error that the spots of a batch share, from their matches that are beyond doubt.

Each spot has a line of its own. The curve about those lines is a Gaussian process, so that one
spot bends it a little and a plate as much as it needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .mass_error import CENTRE_MZ, Calibration, Curve, lever

LEAST_NOISE = 1.0  # ppm
MEAN_DEVIATION = 0.95  # of Student's t with five degrees of freedom, in scales
ROUNDS = 3  # of weighting the matches by that distribution
N_KNOTS = 120
# In matches: how much the first guess counts in the batch's noise, the batch's in a spot's, and
# "no growth" in how the noise grows with m/z.
FIRST_NOISE_WEIGHT, BATCH_NOISE_WEIGHT, GROWTH_WEIGHT = 2, 20, 30
MOST_GROWTH = 1.0  # a width that is constant in Da gives −1, and one that grows as m² gives 1
FIRST_LINE_WEIGHT = 1.0  # in spots: how much the first guess counts in the spread of the lines
# The spots that are beyond doubt are the well calibrated ones. The others lie wider by this factor,
# and this share of them as wide as was first guessed.
LINE_MARGIN, STRAY_SHARE = 1.2, 0.15


class Bends(NamedTuple):
    width: float  # in log m/z
    height: float  # their standard deviation, in the first guess at the noise


# A flight time's departure from the square law, and the ripples of the detector and the picker.
# Chosen on the reflector plate and checked on the linear-mode one.
BENDS = (Bends(width=0.25, height=1.5), Bends(width=0.05, height=0.25))


class SureMatches(NamedTuple):
    """Of one spot."""

    mz: Floats  # as measured
    error: Floats  # ppm, before any calibration


@dataclass(frozen=True)
class ErrorModel:
    start: Calibration  # for a spot of which nothing else is known
    lines: Floats  # of each spot given: offset and slope
    noises: Floats  # of each spot given


def fit_error_model(spots: Sequence[SureMatches], first: Calibration) -> ErrorModel:
    """`first` is what was known before the batch was seen. Each spot needs three matches."""
    mz, error = map(np.concatenate, zip(*spots, strict=True))
    counts = np.array([len(spot.mz) for spot in spots])
    spot, x = np.repeat(np.arange(len(spots)), counts), lever(mz)
    knots = np.geomspace(mz.min(), mz.max(), N_KNOTS)
    basis = first.noise * _bumps(mz, knots)
    # A peptide has much the same error in every replicate, so for the curve it counts once.
    _, peptide, repeats = np.unique(
        (mz / (1 + 1e-6 * error)).round(3), return_inverse=True, return_counts=True
    )
    novelty = 1 / repeats[peptide]

    noise, growth, weights = first.noise, 0.0, np.ones(len(mz))
    for _ in range(ROUNDS):
        about_lines = _about_lines(np.column_stack([error, basis]), x, weights, spot)
        bent, bumps = about_lines[:, 0], about_lines[:, 1:]
        gram = (bumps.T * (novelty * weights)) @ bumps
        inverse = np.linalg.inv(gram + noise**2 * np.eye(len(gram)))
        heights = inverse @ (bumps.T @ (novelty * weights * bent))
        # The lines and the curve have taken up some of the matches.
        left_by_curve = 1 - np.sum(inverse * gram) / novelty.sum()
        n_free = max((len(mz) - 2 * len(spots)) * left_by_curve, 1)
        deviation = np.abs(bent - bumps @ heights) * np.sqrt(len(mz) / n_free) / MEAN_DEVIATION
        growth = _growth(mz, deviation)
        shape = (mz / CENTRE_MZ) ** growth
        deviation /= shape
        noise = deviation.mean() * n_free + FIRST_NOISE_WEIGHT * first.noise
        noise = max(noise / (n_free + FIRST_NOISE_WEIGHT), LEAST_NOISE)
        weights = 6 / (5 + (deviation / noise) ** 2) / shape**2

    curve = Curve(knots, first.noise * _bumps(knots, knots) @ heights)
    # What is straight in the curve belongs to the lines, whose offsets are reported.
    straight = np.polyfit(x, curve.at(mz), 1)
    curve = Curve(knots, curve.ppm - np.polyval(straight, lever(knots)))
    offsets, slopes = _lines((error - curve.at(mz))[:, None], x, weights, spot)
    lines = np.column_stack([offsets, slopes])
    centre = np.median(lines, axis=0)
    squares = LINE_MARGIN**2 * (lines - centre).T @ (lines - centre)
    squares += FIRST_LINE_WEIGHT * first.covariance
    covariance = squares / (len(spots) - 1 + FIRST_LINE_WEIGHT)
    start = replace(
        first,
        line=centre,
        covariance=(1 - STRAY_SHARE) * covariance + STRAY_SHARE * first.covariance,
        noise=float(noise),
        noise_growth=growth,
        curve=curve,
    )
    noises = (np.bincount(spot, deviation) + BATCH_NOISE_WEIGHT * noise) / (
        counts + BATCH_NOISE_WEIGHT
    )
    return ErrorModel(start, lines, np.maximum(noises, LEAST_NOISE))


def _bumps(mz: Floats, knots: Floats) -> Floats:
    """Shape (mz, bumps). With heights of unit variance, each kind adds up to its own height."""
    low, high = np.log(knots[[0, -1]])
    columns = []
    for width, height in BENDS:
        centres = np.arange(low - width, high + 2 * width, width)
        bells = np.exp(-0.5 * ((np.log(mz)[:, None] - centres) / width) ** 2)
        columns.append(height * bells / np.pi**0.25)
    return np.hstack(columns)


def _lines(columns: Floats, x: Floats, weights: Floats, spot: Ints) -> tuple[Floats, Floats]:
    """Each spot's least-squares offset and slope for each column, of shape (spots, columns)."""
    starts = np.flatnonzero(np.diff(spot, prepend=-1))

    def mean(values: Floats) -> Floats:
        return (
            np.add.reduceat(weights[:, None] * values, starts) / np.bincount(spot, weights)[:, None]
        )

    middle = mean(x[:, None])
    centred = x[:, None] - middle[spot]
    slopes = mean(centred * columns) / (mean(centred**2) + 1e-4)
    return mean(columns) - slopes * middle, slopes


def _about_lines(columns: Floats, x: Floats, weights: Floats, spot: Ints) -> Floats:
    offsets, slopes = _lines(columns, x, weights, spot)
    return columns - offsets[spot] - slopes[spot] * x[:, None]


def _growth(mz: Floats, deviation: Floats) -> float:
    log_mz = np.log(mz) - np.log(mz).mean()
    relative = np.minimum(deviation / max(deviation.mean(), 1e-9), 4)
    slope = log_mz @ relative / (log_mz @ log_mz + GROWTH_WEIGHT * log_mz.var() + 1e-9)
    return float(np.clip(slope, -MOST_GROWTH, MOST_GROWTH))

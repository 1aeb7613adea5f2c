"""What the spots of a batch tell about each other: noise, a common error curve, background.

A first search without decoys finds the proteins that are beyond doubt. No other hit is allowed
to change how its own spot is searched, since its decoys would not get the same favour.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..spectra.spectrum import PeakList
from .background import SpotPeaks, recurring_masses
from .known_masses import KnownMasses
from .mass_error import (
    SCALES_PER_TOLERANCE,
    Calibration,
    Curve,
    by_calibrants,
    by_mass_rule,
    uncalibrated,
)

REFLECTOR_NOISE, LINEAR_NOISE = 14.0, 150.0  # ppm, until the batch shows its own
LEAST_NOISE = 1.0  # ppm
FIRST_NOISE_WEIGHT = 2  # in matches: how much that first guess counts in the batch's noise
BATCH_NOISE_WEIGHT = 20  # in matches: how much the batch's noise counts in a spot's
MEAN_DEVIATION = 0.95  # of Student's t with five degrees of freedom, in scales
WIDEST_MASK = 1.5  # in noise scales: a poor calibration must not mask the sample's peaks

FEWEST_SPOTS_FOR_CURVE = 5
N_KNOTS, CURVE_WIDTH = 60, 80.0  # the curve is a Gaussian smoothing of this many Da
CURVE_SHRINKAGE = 15  # in matches with no error, so that it stays near zero where matches are few
CURVE_ROUNDS = 3  # each takes up what the smoothing before it flattened


@dataclass(frozen=True)
class PriorKnowledge:
    """What is known of a batch before any spot is searched."""

    known: KnownMasses
    average_masses: bool
    stated_noise: float  # 0 if it is to come from the data
    seeks_background: bool

    @property
    def start(self) -> Calibration:
        usual = LINEAR_NOISE if self.average_masses else REFLECTOR_NOISE
        return uncalibrated(self.stated_noise or usual, self.average_masses)

    def calibrate(self, peaks: PeakList, start: Calibration | None = None) -> Calibration:
        start = start or self.start
        rough = start if self.average_masses else by_mass_rule(peaks.mz, start)
        return by_calibrants(peaks.mz, rough, self.known.mz, self.known.odds, self.average_masses)


@dataclass(frozen=True)
class FirstLook:
    """A spot's best protein, before anything is masked."""

    calibration: Calibration  # with the protein's own line, if it is certain
    protein: int | None
    is_certain: bool
    peak: Ints  # of each match
    error: Floats  # of each match, in ppm


@dataclass(frozen=True)
class PreparedSpot:
    calibration: Calibration
    is_background: Bools


def prepare_spots(
    spots: Sequence[PeakList], looks: Sequence[FirstLook], prior: PriorKnowledge
) -> list[PreparedSpot]:
    curve, noises = _error_model(spots, looks, prior.start.noise)
    looks = [replace(look, calibration=replace(look.calibration, curve=curve)) for look in looks]
    learned = prior
    if prior.seeks_background:
        noise = float(np.median(noises))
        seen = [_as_seen(peaks, look) for peaks, look in zip(spots, looks, strict=True)]
        background = recurring_masses(seen, noise, prior.average_masses)
        new = ~prior.known.near(background.mz, noise)
        learned = replace(prior, known=prior.known.plus(background.mz[new], background.odds[new]))

    prepared = []
    for peaks, look, own_noise in zip(spots, looks, noises, strict=True):
        start = replace(prior.start, curve=curve, noise=prior.stated_noise or own_noise)
        calibration = learned.calibrate(peaks, start)
        best = look.calibration if look.is_certain else calibration
        reach = SCALES_PER_TOLERANCE * np.minimum(best.spread(peaks.mz), WIDEST_MASK * best.noise)
        mz = best.correct(peaks.mz)
        is_background = learned.known.near(mz, reach) | prior.known.explain(mz, reach)
        if look.is_certain:  # the sample may really be a keratin
            is_background[look.peak] = False
        prepared.append(PreparedSpot(calibration, is_background))
    return prepared


def _as_seen(peaks: PeakList, look: FirstLook) -> SpotPeaks:
    return SpotPeaks(
        mz=look.calibration.correct(peaks.mz),
        spread=look.calibration.spread(peaks.mz),
        is_explained=look.is_certain & np.isin(np.arange(len(peaks)), look.peak),
        protein=look.protein,
        is_certain=look.is_certain,
    )


def _error_model(
    spots: Sequence[PeakList], looks: Sequence[FirstLook], first_noise: float
) -> tuple[Curve, Floats]:
    """The curve that the certain matches' errors share, and each spot's noise about it."""
    certain = [number for number, look in enumerate(looks) if look.is_certain]
    if not certain:
        return Calibration.curve, np.full(len(spots), first_noise)
    mz = np.concatenate([spots[i].mz[looks[i].peak] for i in certain])
    error = np.concatenate([looks[i].error for i in certain])
    spot = np.repeat(certain, [len(looks[i].peak) for i in certain])

    curve = Curve(np.linspace(mz.min(), mz.max(), N_KNOTS), np.zeros(N_KNOTS))
    weights = np.exp(-0.5 * ((curve.mz[:, None] - mz) / CURVE_WIDTH) ** 2)
    for _ in range(CURVE_ROUNDS if len(certain) >= FEWEST_SPOTS_FOR_CURVE else 0):
        left = weights @ (error - curve.at(mz)) / (weights.sum(axis=1) + CURVE_SHRINKAGE)
        curve = Curve(curve.mz, curve.ppm + left)

    counts = np.bincount(spot, minlength=len(spots))
    # Each spot's line has taken up two of its matches.
    inflation = np.sqrt(counts / np.maximum(counts - 2, 1)) / MEAN_DEVIATION
    sums = inflation * np.bincount(spot, np.abs(error - curve.at(mz)), len(spots))
    common = (sums.sum() + FIRST_NOISE_WEIGHT * first_noise) / (counts.sum() + FIRST_NOISE_WEIGHT)
    noises = (sums + BATCH_NOISE_WEIGHT * common) / (counts + BATCH_NOISE_WEIGHT)
    return curve, np.maximum(noises, LEAST_NOISE)

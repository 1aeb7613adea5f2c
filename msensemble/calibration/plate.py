"""Where each spot's calibration starts, before any protein is tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Floats, nearest
from ..peptides.chemistry import AVERAGE_PER_MONOISOTOPIC
from ..spectra.spectrum import PeakList
from .error_model import SureMatches
from .known_masses import KnownMasses
from .mass_error import (
    OFFSET_SD,
    OFFSETS,
    ON_LINE,
    Calibration,
    by_calibrants,
    by_mass_rule,
    mass_rule_evidence,
    uncalibrated,
)

REFLECTOR_NOISE, LINEAR_NOISE = 14.0, 130.0  # ppm, until the batch shows its own
AVERAGE_PPM = 1e6 * (AVERAGE_PER_MONOISOTOPIC - 1)
SHARP_NOISE = 60.0  # ppm; with more, the clusters of peptide masses say nothing of the offset
FAR_BATCH, FAR_SPOT = 0.03, 1e-3  # the chance of lying anywhere in OFFSETS, not near the others
# A spot of standards has so many of the known masses, and they are so much of it.
FEWEST_STANDARDS, LEAST_STANDARD_SHARE = 4, 0.5
FARTHEST_OFFSET_SD = 1000.0  # ppm, for finding the standards in such a spot


@dataclass(frozen=True)
class Calibrator:
    """Calibrates a spot on the known masses that it holds."""

    known: KnownMasses
    average_masses: bool

    def __call__(self, peaks: PeakList, start: Calibration) -> Calibration:
        rough = start
        if not self.average_masses and rough.noise < SHARP_NOISE:
            rough = by_mass_rule(peaks.mz, rough)
        return by_calibrants(peaks.mz, rough, self.known.mz, self.known.odds, self.average_masses)

    def standards_in(self, peaks: PeakList, start: Calibration) -> SureMatches | None:
        """The matches of a reference spot, which holds little but known masses, however far off."""
        n_needed = max(FEWEST_STANDARDS, LEAST_STANDARD_SHARE * len(peaks))
        if n_needed > np.count_nonzero(self.known.odds):
            return None
        wide = np.diag([FARTHEST_OFFSET_SD**2, start.covariance[1, 1]])
        found = by_calibrants(
            peaks.mz, replace(start, covariance=wide), self.known.mz, self.known.odds, True
        )
        if found.n_calibrants < n_needed:
            return None
        mz = found.correct(peaks.mz)
        exact = self.known.mz[nearest(self.known.mz, mz)]
        is_standard = 1e6 * np.abs(mz / exact - 1) < ON_LINE * found.noise_at(peaks.mz)
        return sure_matches(peaks.mz[is_standard], exact[is_standard], found)


def sure_matches(measured: Floats, exact: Floats, calibration: Calibration) -> SureMatches:
    return SureMatches(measured, 1e6 * (measured / (exact - calibration.ion_shift) - 1))


def sharp_start(offset: float = 0.0) -> Calibration:
    """For resolved isotopes."""
    return uncalibrated(REFLECTOR_NOISE, average_masses=False).moved(offset)


def broad_start(offset: float = 0.0) -> Calibration:
    """For linear mode."""
    return uncalibrated(LINEAR_NOISE, average_masses=True).moved(offset)


@dataclass(frozen=True)
class MassRule:
    """What the clusters of peptide masses say of each spot, if its peaks are sharp."""

    offsets: Floats  # where to start: the batch's offset, unless the spot is far from it
    evidence: Floats  # log odds that the peaks lie in clusters at all

    @classmethod
    def of(cls, spots: Sequence[PeakList]) -> Self:
        by_offset = np.array([mass_rule_evidence(peaks.mz) for peaks in spots])
        top = by_offset.max(axis=1)
        likelihood = np.exp(by_offset - top[:, None])
        bells = np.exp(-0.5 * ((OFFSETS[:, None] - OFFSETS) / OFFSET_SD) ** 2)
        bells /= bells.sum(axis=0)
        near = likelihood @ bells  # by spot and centre
        far = FAR_SPOT * likelihood.mean(axis=1, keepdims=True)
        by_centre = np.log(near + far).sum(axis=0)
        zero = len(OFFSETS) // 2
        best = int(by_centre.argmax())
        # Within the usual error of an instrument there is no need to move.
        is_far = by_centre[best] + np.log(FAR_BATCH) > by_centre[zero]
        centre = best if is_far else zero
        is_stray = far[:, 0] > near[:, centre]
        offsets = np.where(is_stray, OFFSETS[by_offset.argmax(axis=1)], OFFSETS[centre])
        return cls(offsets, top + np.log(near[:, centre] + far[:, 0]))

"""A quick search without decoys or masking, to find the proteins that are beyond doubt.

Only those teach the search anything about a batch. A weaker hit must not change how its own spot
is searched, since its decoys would not get the same favour.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..calibration.error_model import SureMatches
from ..calibration.mass_error import WINDOW, Calibration, relative_noise
from ..calibration.plate import sure_matches
from ..spectra.spectrum import PeakList
from .database import Database, Shortlist
from .waves import Steps

# A hit is beyond doubt if its log likelihood ratio is this far above the log of the database's
# size. A small database gets no easier limit.
CERTAIN_EVIDENCE = 6.0
LEAST_DATABASE_SIZE = 1000
FEWEST_MATCHES = 3
RELATED_SHARE = 0.2  # of the matched masses; unrelated proteins share next to none exactly


@dataclass(frozen=True)
class FirstLook:
    """A protein, and how it fits a spot."""

    peaks: PeakList
    start: Calibration
    calibration: Calibration  # with the protein's own line
    protein: int
    surplus: float  # its evidence beyond what makes a hit certain; −inf if there is no protein
    peak: Ints  # of each match
    row: Ints  # of each match, among its protein's forms
    form_mz: Floats

    @property
    def is_certain(self) -> bool:
        return self.surplus > 0 and len(self.peak) >= FEWEST_MATCHES

    @property
    def is_likely(self) -> bool:
        """Halfway from what chance usually gives to certain."""
        return self.surplus > -CERTAIN_EVIDENCE / 2 and len(self.peak) >= FEWEST_MATCHES

    def recalibrated(self, calibration: Calibration) -> "FirstLook":
        """Without the matches that then lie too far off."""
        mz = self.peaks.mz[self.peak]
        error = 1e6 * np.abs(calibration.correct(mz) / self.form_mz - 1)
        kept = error < WINDOW * calibration.noise_at(mz) * np.maximum(
            relative_noise(self.peaks)[self.peak], 1
        )
        return replace(
            self,
            calibration=calibration,
            peak=self.peak[kept],
            row=self.row[kept],
            form_mz=self.form_mz[kept],
        )

    @property
    def matches(self) -> SureMatches:
        return sure_matches(self.peaks.mz[self.peak], self.form_mz, self.calibration)


def first_look(peaks: PeakList, calibration: Calibration, database: Database) -> Steps[FirstLook]:
    return (yield from best_looks(peaks, calibration, database, 1))[0]


def best_looks(
    peaks: PeakList, calibration: Calibration, database: Database, count: int
) -> Steps[list[FirstLook]]:
    """The best first. There is always one, though it may have no protein."""
    found = yield from database.shortlist(database.query(peaks, calibration))
    if not len(found.evidence):
        none = np.empty(0, int)
        return [FirstLook(peaks, calibration, calibration, -1, -np.inf, none, none, np.empty(0))]
    # Of entries with one sequence, every spot takes the same.
    best = np.lexsort((found.candidates.protein, -found.evidence))[:count]
    return [_look(peaks, calibration, database, found, candidate) for candidate in best]


def _look(
    peaks: PeakList, start: Calibration, database: Database, found: Shortlist, candidate: int
) -> FirstLook:
    index, protein = database.index, int(found.candidates.protein[candidate])
    own = found.candidates.with_matches(np.flatnonzero(found.candidates.candidate == candidate))
    own = own.best_for_each_peak(index.forms.odds[own.form] * own.error_density)
    limit = np.log(max(database.size, LEAST_DATABASE_SIZE)) + CERTAIN_EVIDENCE
    return FirstLook(
        peaks=peaks,
        start=start,
        calibration=start.refined(found.lines[candidate]),
        protein=protein,
        surplus=float(found.evidence[candidate] - limit),
        peak=own.peak,
        row=own.form - index.first_form[protein],
        form_mz=index.forms.mz[own.form],
    )


def families(looks: list[FirstLook]) -> list[int]:
    """One number for certain hits that share many of their masses, and −1 for the others."""
    family_of_mass: dict[float, int] = {}
    family_of_protein: dict[int, int] = {}
    numbers = []
    for number, look in enumerate(looks):
        if not look.is_certain:
            numbers.append(-1)
            continue
        masses = look.form_mz.round(3).tolist()
        earlier = [family_of_mass[mass] for mass in masses if mass in family_of_mass]
        commonest = max(earlier, key=earlier.count, default=number)
        is_related = earlier.count(commonest) >= max(FEWEST_MATCHES, RELATED_SHARE * len(masses))
        family = family_of_protein.setdefault(look.protein, commonest if is_related else number)
        family_of_mass |= dict.fromkeys(masses, family)
        numbers.append(family)
    return numbers

"""Masses that are no part of the sample: contaminants, and the user's calibrants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, nearest
from ..peptides.chemistry import AVERAGE_PER_MONOISOTOPIC
from .contaminant_table import contaminant_table

MATRIX_DRIFT = 50.0  # ppm that matrix clusters lie off the line of the peptides
USER_CALIBRANT_ODDS = 10.0  # the user says that they are there
SALT_SHIFTS = (21.98194, 37.95588)  # sodium or potassium in place of a proton


@dataclass(frozen=True)
class KnownMasses:
    mz: Floats  # rising
    odds: Floats  # that a spot has it; 0 for a matrix cluster, which is masked and no calibrant

    def plus(self, mz: Floats, odds: Floats) -> "KnownMasses":
        all_mz = np.concatenate([self.mz, mz])
        order = np.argsort(all_mz)
        return KnownMasses(all_mz[order], np.concatenate([self.odds, odds])[order])

    def common(self, least_odds: float) -> "KnownMasses":
        return KnownMasses(self.mz[self.odds >= least_odds], self.odds[self.odds >= least_odds])

    def near(self, mz: Floats, ppm: Floats | float) -> Bools:
        if not len(self.mz):
            return np.zeros(len(mz), bool)
        closest = nearest(self.mz, mz)
        reach = ppm + MATRIX_DRIFT * (self.odds[closest] == 0)
        return np.abs(self.mz[closest] - mz) < 1e-6 * reach * mz

    def explain(self, mz: Floats, ppm: Floats) -> Bools:
        """The peaks that are known, or are a salt of a known peptide that is there too."""
        is_peptide = self.odds > 0
        peptides = KnownMasses(self.mz[is_peptide], self.odds[is_peptide])
        present = peptides.mz[nearest(peptides.mz, mz[peptides.near(mz, ppm)])]
        salts = np.add.outer(present, SALT_SHIFTS).ravel()
        return self.plus(salts, np.ones(len(salts))).near(mz, ppm)


def known_masses(
    calibrants: Sequence[float], contaminants: bool, average_masses: bool
) -> KnownMasses:
    given = np.array(calibrants)
    known = KnownMasses(np.sort(given), np.full(len(given), USER_CALIBRANT_ODDS))
    if not contaminants:
        return known
    table = contaminant_table()
    mz, odds = table["mz"], table["odds"]
    return known.plus(mz * (AVERAGE_PER_MONOISOTOPIC if average_masses else 1), odds)

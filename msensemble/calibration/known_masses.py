"""Masses that are no part of the sample: contaminants, and the user's calibrants."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, nearest
from ..errors import InputError
from ..io.files import naming, read_text
from ..peptides.chemistry import AVERAGE_PER_MONOISOTOPIC

MATRIX_DRIFT = 50.0  # ppm that matrix clusters lie off the line of the peptides
USER_CALIBRANT_ODDS = 10.0  # the user says that they are there
SALT_SHIFTS = (21.98194, 37.95588)  # sodium or potassium in place of a proton
# Three digits and a fraction tell a mass from the numbers in a name, such as "ACTH 18-39".
_MASS = re.compile(r"(?<![\w.])\d{3,5}(?:\.\d+|,\d++(?!\.))")


@dataclass(frozen=True)
class KnownMasses:
    mz: Floats  # rising
    odds: Floats  # that a spot has it; 0 for a matrix cluster, which is masked and no calibrant

    def plus(self, mz: Floats, odds: Floats) -> "KnownMasses":
        all_mz = np.concatenate([self.mz, mz])
        order = np.argsort(all_mz)
        return KnownMasses(all_mz[order], np.concatenate([self.odds, odds])[order])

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
    table = Path(__file__).with_name("contaminants.tsv")
    mz, odds = np.loadtxt(table, skiprows=1, usecols=(0, 1), unpack=True)
    return known.plus(mz * (AVERAGE_PER_MONOISOTOPIC if average_masses else 1), odds)


def calibrant_masses(given: Any, folder: Path = Path()) -> list[float]:
    """From numbers, typed lists of them, and files with a calibrant on each line."""
    masses: list[float] = []
    for item in [given] if isinstance(given, str | os.PathLike | Real) else given:
        if re.fullmatch(r"[-+]?\d+(\.\d*)?", text := str(item).strip()):
            masses.append(float(text))
        elif re.fullmatch(r"[\d.,;\s]+", text):
            masses += _listed_masses(text)
        else:
            with naming(folder / text):
                masses += _listed_masses(read_text(folder / text))
    return masses


def _listed_masses(text: str) -> list[float]:
    """All the masses of a lone line. Of several lines, the first of each: other columns follow."""
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    rows = [found for line in lines if (found := _MASS.findall(line))]
    if not rows:
        raise InputError("the calibrants hold no m/z with decimals, such as 1296.685")
    cells = rows[0] if len(rows) == 1 else [row[0] for row in rows]
    return [float(cell.replace(",", ".")) for cell in cells]

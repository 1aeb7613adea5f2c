"""A spectrum as it was read, and the peak list picked from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError

MOST_POINTS = 20_000_000


@dataclass(frozen=True)
class Spectrum:
    """Readers give the arrays as the file has them; pickers get them `cleaned`."""

    mz: Floats
    intensity: Floats | None = None  # None for a bare list of masses
    id: str = ""  # tells the spectra of one file apart
    ms_level: int = 1
    is_profile: bool | None = None  # None if the file does not say

    def cleaned(self) -> Self:
        """In double precision and rising m/z. Refuses values that no instrument gives."""
        mz = np.array(self.mz, float)  # a copy, since pyopenms refuses read-only arrays
        refuse_too_many_points(mz.size)
        if mz.ndim != 1 or not mz.size:
            raise InputError("the spectrum has no points")
        if not np.isfinite(mz).all() or mz.min() < 0:
            raise InputError("an m/z is missing, negative or not finite")
        order = slice(None) if (mz[1:] >= mz[:-1]).all() else np.argsort(mz, kind="stable")
        if self.intensity is None:
            return replace(self, mz=mz[order])
        intensity = np.array(self.intensity, float)
        if intensity.shape != mz.shape:
            raise InputError(f"there are {mz.size} m/z values and {intensity.size} intensities")
        if not np.isfinite(intensity).all():
            raise InputError("an intensity is missing or not finite")
        return replace(self, mz=mz[order], intensity=intensity[order])


@dataclass(frozen=True)
class PeakList:
    """One singly charged peak for each peptide, in rising m/z."""

    mz: Floats
    intensity: Floats | None = None
    average_masses: bool = False  # True if the isotopes were not resolved, as in linear mode

    def __len__(self) -> int:
        return len(self.mz)

    def __getitem__(self, rows: Ints) -> Self:
        intensity = None if self.intensity is None else self.intensity[rows]
        return replace(self, mz=self.mz[rows], intensity=intensity)


def refuse_too_many_points(n_points: int) -> None:
    if n_points > MOST_POINTS:
        raise InputError(f"the spectrum has {n_points} points; the limit is {MOST_POINTS}")

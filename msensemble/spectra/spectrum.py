"""A spectrum as it was read, and the peak list picked from it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError

MOST_POINTS = 20_000_000

MassType = Literal["monoisotopic", "average"]


class NotSpectraError(InputError):
    """The file is sound, but of another kind. In a folder it is passed over."""


@dataclass(frozen=True)
class Spectrum:
    """Readers give the arrays as the file has them; pickers get them `cleaned`.

    A reader may put off decoding by giving objects with `__array__`. That is then done on any
    thread, and only for survey scans.
    """

    mz: Floats
    intensity: Floats | None = None  # None for a bare list of masses
    id: str = ""  # tells the spectra of one file apart
    ms_level: int = 1  # 0 if it is no mass spectrum
    is_profile: bool | None = None  # None if the file does not say
    mass_type: MassType | None = None  # given if there is already one peak for each peptide

    def cleaned(self) -> Self:
        """In double precision and rising m/z. Refuses values that no instrument gives."""
        mz = np.require(self.mz, float, ["C", "W", "E"])  # pyopenms takes no read-only array
        refuse_too_many_points(mz.size)
        if mz.ndim != 1:
            raise InputError(f"the m/z values have shape {mz.shape}, not one dimension")
        is_rising = (mz[1:] >= mz[:-1]).all()
        order = slice(None) if is_rising else np.argsort(mz, kind="stable")
        mz = mz[order]
        if mz.size and not 0 <= mz[0] <= mz[-1] < np.inf:  # NaN is sorted to the end
            raise InputError("an m/z is missing, negative or not finite")
        if self.intensity is None:
            return replace(self, mz=mz)
        intensity = np.require(self.intensity, float, ["C", "W", "E"])
        if intensity.shape != mz.shape:
            raise InputError(f"there are {mz.size} m/z values and {intensity.size} intensities")
        if not np.isfinite(intensity).all():
            raise InputError("an intensity is missing or not finite")
        return replace(self, mz=mz, intensity=intensity[order])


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

    @property
    def mass_type(self) -> MassType:
        return "average" if self.average_masses else "monoisotopic"


def as_mass_type(word: object) -> MassType | None:
    return "average" if word == "average" else "monoisotopic" if word == "monoisotopic" else None


def refuse_too_many_points(n_points: int) -> None:
    if n_points > MOST_POINTS:
        raise InputError(f"the spectrum has {n_points} points; the limit is {MOST_POINTS}")

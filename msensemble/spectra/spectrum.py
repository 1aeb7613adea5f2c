"""A spectrum as it was read, and the peak list picked from it."""

from dataclasses import dataclass, replace
from statistics import median
from typing import Any, Literal, Self, get_args

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError

MOST_POINTS = 20_000_000

INDEX_ID, MZML_ID = "MS:1000774", "MS:1001530"  # formats of a native id, in PSI-MS

MassType = Literal["monoisotopic", "average"]
Ion = Literal["MH+", "M", "M-H-"]  # as Mascot names them; "M" is the neutral mass


class NotSpectraError(InputError):
    """The file is sound, but of another kind. In a folder it is passed over.

    Args:
        message: What the file lacks, without its name.
    """


@dataclass(frozen=True)
class Declared:
    """What a file, or the shape of a profile, says of its masses. None where it says nothing.

    Args:
        ion: "MH+", "M" for neutral masses, or "M-H-".
        mass_type: "monoisotopic" or "average".
        resolution: The typical m/z over the width of a peak.
    """

    ion: Ion | None = None
    mass_type: MassType | None = None
    resolution: float | None = None

    def over(self, other: "Declared") -> "Declared":
        """Joins two sources.

        Args:
            other: What counts where this one says nothing.

        Returns:
            All that the two say.
        """
        return Declared(
            self.ion or other.ion,
            self.mass_type or other.mass_type,
            self.resolution or other.resolution,
        )

    @classmethod
    def checked(cls, ion: Any = None, mass_type: Any = None, resolution: Any = ()) -> "Declared":
        """Keeps of a file's values those that mean something.

        Args:
            ion: Counts if it is exactly "MH+", "M" or "M-H-".
            mass_type: Counts if it is exactly "monoisotopic" or "average".
            resolution: One number, or one for each peak. The median of those above 0 counts.

        Returns:
            The declaration, with None for all else.
        """
        values = np.asarray(resolution, float)
        values = values[np.isfinite(values) & (values > 0)]
        return cls(
            ion if ion in get_args(Ion) else None,
            as_mass_type(mass_type),
            median(values.tolist()) if values.size else None,
        )


NOTHING_DECLARED = Declared()


@dataclass(frozen=True)
class Spectrum:
    """A mass spectrum or a list of masses, as it was read.

    Readers give the arrays as the file has them; pickers get them `cleaned`.

    A reader may put off decoding by giving objects with `__array__`. That is then done on any
    thread, and only for survey scans.

    Args:
        mz: The m/z of each point, of shape (n_points,).
        intensity: Of the same shape; None for a bare list of masses.
        id: Tells the spectra of one file apart.
        ms_level: 1 for a survey scan, 2 for MS/MS, 0 if it is no mass spectrum.
        is_profile: False for centroids; None if the file does not say.
        mass_type: "monoisotopic" or "average" if there is already one peak for each peptide.
            Such a spectrum is not picked again.
        declared: What else the file says of the masses. The search starts from it.
        native_id: How the file itself refers to the spectrum, for mzTab and idXML. If it is empty,
            the spectrum's place among all that the reader gave is used, as in "index=0".
        id_format: The PSI-MS accession of the format of `native_id`.
        stops_short: True if the file holds fewer points than it declares. The user is told.
    """

    mz: Floats
    intensity: Floats | None = None
    id: str = ""
    ms_level: int = 1
    is_profile: bool | None = None
    mass_type: MassType | None = None
    declared: Declared = NOTHING_DECLARED
    native_id: str = ""
    id_format: str = ""
    stops_short: bool = False

    def cleaned(self) -> Self:
        """Decodes and checks the arrays.

        Returns:
            The spectrum in double precision and rising m/z.

        Raises:
            InputError: For values that no instrument gives, or too many points.
        """
        mz = _as_plain_array(self.mz)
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
        intensity = _as_plain_array(self.intensity)
        if intensity.shape != mz.shape:
            raise InputError(f"there are {mz.size} m/z values and {intensity.size} intensities")
        if not np.isfinite(intensity).all():
            raise InputError("an intensity is missing or not finite")
        return replace(self, mz=mz, intensity=intensity[order])


@dataclass(frozen=True)
class PeakList:
    """One singly charged peak for each peptide, in rising m/z.

    `len` counts the peaks, and indexing with an array of rows gives a shorter list.

    Args:
        mz: The m/z of each peak, of shape (n_peaks,).
        intensity: Of the same shape; None if only masses are known.
        average_masses: True if the isotopes were not resolved, as in linear mode.
        declared: What else is known of the masses. The search works out the rest.
    """

    mz: Floats
    intensity: Floats | None = None
    average_masses: bool = False
    declared: Declared = NOTHING_DECLARED

    def __len__(self) -> int:
        return len(self.mz)

    def __getitem__(self, rows: Ints) -> Self:
        intensity = None if self.intensity is None else self.intensity[rows]
        return replace(self, mz=self.mz[rows], intensity=intensity)

    @property
    def mass_type(self) -> MassType:
        """Either "monoisotopic" or "average"."""
        return "average" if self.average_masses else "monoisotopic"


def _as_plain_array(values: Floats) -> Floats:
    array = np.asarray(values, float, order="C")
    return array if array.flags.writeable else array.copy()  # pyopenms takes no read-only array


def as_mass_type(word: object) -> MassType | None:
    """Reads the kind of masses that a file declares.

    Args:
        word: What the file says.

    Returns:
        "monoisotopic" or "average" if it is exactly that, and None for anything else.
    """
    return "average" if word == "average" else "monoisotopic" if word == "monoisotopic" else None


def refuse_too_many_points(n_points: int) -> None:
    """Lets a reader refuse a spectrum before it takes the memory for it.

    Args:
        n_points: How many points the file declares.

    Raises:
        InputError: If they are more than the limit of 20 million.
    """
    if n_points > MOST_POINTS:
        raise InputError(f"the spectrum has {n_points} points; the limit is {MOST_POINTS}")

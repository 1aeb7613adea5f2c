"""From files or spectra to named peak lists. One bad spectrum stops no other."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..hookspecs import PeakPicker
from ..progress import Progress, silent
from ..registry import resolve
from .reading import SpectrumFile, find_spectrum_files
from .spectrum import PeakList, Spectrum

if TYPE_CHECKING:
    import pandas as pd

NO_PEAKS = PeakList(np.empty(0))


@dataclass(frozen=True)
class Spot:
    """One input spectrum after picking."""

    name: str
    peaks: PeakList = NO_PEAKS
    failure: str = ""  # why it could not be read or picked
    path: Path | None = None


@dataclass(frozen=True)
class Batch:
    spots: list[Spot]
    skipped: Counter[str]  # counts, by what was passed over

    @property
    def failures(self) -> list[str]:
        return [spot.failure for spot in self.spots if spot.failure]

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(spot.path for spot in self.spots if spot.path))

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        lists = [spot.peaks for spot in self.spots]
        heights = [np.full(len(p), np.nan) if p.intensity is None else p.intensity for p in lists]
        return pd.DataFrame(
            {
                "spectrum": np.repeat([spot.name for spot in self.spots], [len(p) for p in lists]),
                "mz": np.concatenate([peaks.mz for peaks in lists]),
                "intensity": np.concatenate(heights),
            }
        )


def pick(spectra: Any, *, picker: str | PeakPicker = "pyopenms") -> pd.DataFrame:
    """The monoisotopic peaks of files, folders or spectra: spectrum, mz and intensity."""
    batch = pick_batch(spectra, picker)
    if batch.failures:
        raise InputError(batch.failures[0])
    return batch.to_frame()


def as_sources(spectra: Any) -> list[Any]:
    is_single = isinstance(spectra, str | os.PathLike | Spectrum | PeakList)
    return [spectra] if is_single else list(spectra)


def pick_batch(
    spectra: Any, picker: str | PeakPicker, n_jobs: int | None = None, progress: Progress = silent
) -> Batch:
    """Raises `InputError` only if nothing at all can be read."""
    component = resolve("peak picker", picker)
    sources = as_sources(spectra)
    if not sources:
        raise InputError("no spectrum was given")
    found = find_spectrum_files(Path(s) for s in sources if isinstance(s, str | os.PathLike))
    spots = [
        spot
        for file in progress(found.files, len(found.files), "Reading")
        for spot in _pick_file(file, component, found.skipped)
    ]
    spots += _pick_objects((s for s in sources if not isinstance(s, str | os.PathLike)), component)
    batch = Batch(spots, +found.skipped)
    if len(batch.failures) == len(spots):
        others = f" (and the {len(spots) - 1} others failed too)" if len(spots) > 1 else ""
        raise InputError(batch.failures[0] + others)
    return batch


def _pick_file(file: SpectrumFile, picker: PeakPicker, skipped: Counter[str]) -> Iterator[Spot]:
    try:
        for name, spectrum in file.spectra(skipped):
            yield _pick_one(name, spectrum, picker, file.path)
    except InputError as error:
        yield Spot(file.name, failure=str(error), path=file.path)


def _pick_objects(sources: Iterable[Any], picker: PeakPicker) -> Iterator[Spot]:
    for number, source in enumerate(sources, 1):
        if isinstance(source, PeakList):
            yield Spot(str(number), source)
        elif isinstance(source, Spectrum):
            yield _pick_one(source.id or str(number), source, picker)
        else:
            raise InputError(f"a {type(source).__name__} is neither a path nor a spectrum")


def _pick_one(name: str, spectrum: Spectrum, picker: PeakPicker, path: Path | None = None) -> Spot:
    try:
        return Spot(name, picker.pick(spectrum.cleaned()), path=path)
    except InputError as error:
        return Spot(name, failure=f"{path or name}: {error}", path=path)

"""From files or spectra to named peak lists. One bad spectrum stops no other."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..hookspecs import PeakPicker
from ..plugin.registry import resolve
from ..progress import Progress, silent
from ..threads import thread_count
from .batch import Batch, Spot
from .finding import SpectrumFile, find_spectrum_files
from .reading import NamedSpectra, as_sources, read_objects
from .replicates import merge_replicates
from .sharing import FEWEST_SHARED_BYTES, MOST_CORES, Sharing, is_long
from .spectrum import Spectrum
from .spots import SpotPicker

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Batch", "Picking", "Spot", "as_sources", "pick", "pick_batch"]

# The cores share the spectra of a file of this size. Smaller files are shared out whole.
_LARGE_FILE_BYTES = 16 << 20


def pick(
    spectra: Any,
    *,
    picker: str | PeakPicker = "pyopenms",
    replicates: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Reads spectra and picks one peak for each peptide, as `identify` does.

    Args:
        spectra: Files, folders, `Spectrum` objects, or pyopenms spectra or experiments.
        picker: A peak picker, or its name.
        replicates: A regular expression. Spectra whose names differ only there are merged.
        n_jobs: The number of cores to use; -1 is all.

    Returns:
        A row for each peak, with the columns `spectrum` (its name), `mz`, `intensity` (NaN if the
        input has none) and `mass_type` ("monoisotopic" or "average"). `declared_ion`,
        `declared_mass_type` and `resolution` follow, and are empty where nothing is known.

    Raises:
        InputError: For the first file or spectrum that cannot be read.

    Example:
        >>> from msensemble import pick
        >>> peaks = pick("workflows/example/plate.mzML.gz")
        >>> list(peaks.columns[:4])
        ['spectrum', 'mz', 'intensity', 'mass_type']
        >>> peaks.spectrum.nunique()
        6
    """
    batch = pick_batch(spectra, picker, n_jobs, replicates=replicates)
    if batch.failures:
        raise InputError(batch.failures[0])
    return batch.to_frame()


def pick_batch(
    spectra: Any,
    picker: str | PeakPicker,
    n_jobs: int | None = None,
    progress: Progress = silent,
    replicates: str | None = None,
    sketch_range: tuple[float, float] | None = None,
) -> Batch:
    picking = Picking(spectra, picker, n_jobs, sketch_range)
    return Batch(list(picking.spots(progress, replicates)), +picking.skipped, picking.paths)


class Picking:
    """A run that hands on each peak list as soon as it is ready, in the order of the input."""

    def __init__(
        self,
        spectra: Any,
        picker: str | PeakPicker,
        n_jobs: int | None,
        sketch_range: tuple[float, float] | None = None,
    ) -> None:
        self._picker = SpotPicker(resolve("peak picker", picker), sketch_range)
        sources = as_sources(spectra)
        if not sources:
            raise InputError(
                "no spectrum was given; name a file or folder, or - for standard input"
            )
        self.skipped: Counter[str] = Counter()
        self.failures: list[str] = []
        paths = [Path(s) for s in sources if isinstance(s, str | os.PathLike)]
        self._objects = [s for s in sources if not isinstance(s, str | os.PathLike)]
        n_cores = min(thread_count(n_jobs), MOST_CORES)
        self._files = find_spectrum_files(paths, self.skipped, n_cores)
        self.paths = [file.archive or file.path for file in self._files]
        self._sharing = Sharing(n_cores, self._picker.picker, self._files, self._objects)

    def spots(self, progress: Progress = silent, replicates: str | None = None) -> Iterator[Spot]:
        """Raises `InputError` at the end if nothing at all could be read."""
        spots: Iterable[Spot] = chain(
            chain.from_iterable(progress(self._spots_by_file(), len(self._files), "Reading")),
            self._map(self._picker.spectrum, read_objects(self._objects, self.skipped)),
        )
        n_spots = 0
        for spot in merge_replicates(spots, replicates) if replicates else spots:
            n_spots += 1
            if spot.failure:
                self.failures.append(spot.failure)
            yield spot
        if not n_spots:
            found = "".join(f"; {what}: {count}" for what, count in (+self.skipped).items())
            raise InputError(f"the input holds no survey scan or peak list{found}")
        if len(self.failures) == n_spots:
            others = f" (and the {n_spots - 1} others failed too)" if n_spots > 1 else ""
            raise InputError(self.failures[0] + others)

    def _spots_by_file(self) -> Iterator[Iterable[Spot]]:
        def is_large(file: SpectrumFile) -> bool:
            return len(self._files) == 1 or file.size > _LARGE_FILE_BYTES

        for are_large, files in groupby(self._files, is_large):
            if are_large:
                yield from (self._picker.file(file, self.skipped, self._map) for file in files)
                continue
            for spots, skipped in self._sharing.map(
                self._picker.whole_file, files, lambda file: file.size >= FEWEST_SHARED_BYTES
            ):
                self.skipped.update(skipped)
                yield spots

    def _map(
        self, pick_one: Callable[[tuple[str, Spectrum]], Spot], spectra: NamedSpectra
    ) -> Iterator[Spot]:
        return self._sharing.map(pick_one, spectra, lambda named: is_long(named[1]))

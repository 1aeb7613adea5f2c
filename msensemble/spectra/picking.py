"""From files or spectra to named peak lists. One bad spectrum stops no other."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..hookspecs import PeakPicker
from ..io.files import naming
from ..plugin.registry import resolve
from ..progress import Progress, silent
from ..threads import thread_count, thread_map
from .batch import Batch, Spot
from .finding import SpectrumFile, find_spectrum_files
from .reading import NamedSpectra, as_sources, read_file, read_objects
from .replicates import merge_replicates
from .sketch import sketch_of
from .spectrum import PeakList, Spectrum

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Batch", "Picking", "Spot", "as_sources", "pick", "pick_batch"]

# Threads share the spectra of a file of this size. Smaller files are shared out whole.
_LARGE_FILE_BYTES = 16 << 20
# Files that are smaller on average are peak lists, over which threads only wait for each other.
_SHARED_FILE_BYTES = 16 << 10
# More would only wait for the interpreter, each with a spectrum in memory.
_MOST_THREADS = 8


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
        n_jobs: The number of threads; -1 is one for each core.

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


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except (OSError, ValueError):  # reading it will say why
        return 0


class Picking:
    """A run that hands on each peak list as soon as it is ready, in the order of the input."""

    def __init__(
        self,
        spectra: Any,
        picker: str | PeakPicker,
        n_jobs: int | None,
        sketch_range: tuple[float, float] | None = None,
    ) -> None:
        self._sketch_range = sketch_range  # the m/z over which a sketch of each profile is kept
        self._picker: PeakPicker = resolve("peak picker", picker)
        self._n_threads = min(thread_count(n_jobs), _MOST_THREADS)
        sources = as_sources(spectra)
        if not sources:
            raise InputError(
                "no spectrum was given; name a file or folder, or - for standard input"
            )
        self.skipped: Counter[str] = Counter()
        self.failures: list[str] = []
        paths = [Path(s) for s in sources if isinstance(s, str | os.PathLike)]
        self._objects = [s for s in sources if not isinstance(s, str | os.PathLike)]
        self._files = find_spectrum_files(paths, self.skipped)
        self.paths = [file.archive or file.path for file in self._files]

    def spots(self, progress: Progress = silent, replicates: str | None = None) -> Iterator[Spot]:
        """Raises `InputError` at the end if nothing at all could be read."""
        spots: Iterable[Spot] = chain(
            chain.from_iterable(progress(self._spots_by_file(), len(self._files), "Reading")),
            self._pick_all(read_objects(self._objects, self.skipped), None, self._n_threads),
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
        sizes = {file.path: _size(file.path) for file in self._files}
        is_worth_sharing = sum(sizes.values()) > _SHARED_FILE_BYTES * len(sizes)

        def is_large(file: SpectrumFile) -> bool:
            return len(self._files) == 1 or sizes[file.path] > _LARGE_FILE_BYTES

        def pick_whole(file: SpectrumFile) -> tuple[list[Spot], Counter[str]]:
            skipped: Counter[str] = Counter()
            return list(self._pick_file(file, skipped, 1)), skipped

        for are_large, files in groupby(self._files, is_large):
            if are_large:
                yield from (self._pick_file(file, self.skipped, self._n_threads) for file in files)
                continue
            n_threads = self._n_threads if is_worth_sharing else 1
            for spots, skipped in thread_map(pick_whole, files, n_threads):
                self.skipped.update(skipped)
                yield spots

    def _pick_file(
        self, file: SpectrumFile, skipped: Counter[str], n_threads: int
    ) -> Iterator[Spot]:
        """The spectra before a break in the file are kept."""
        failed = []

        def spectra() -> NamedSpectra:
            try:
                with naming(file.shown_path):
                    yield from read_file(file, skipped)
            except InputError as error:
                failed.append(Spot(file.name, failure=str(error), path=file.shown_path))

        yield from self._pick_all(spectra(), file, n_threads)
        yield from failed

    def _pick_all(
        self, spectra: NamedSpectra, file: SpectrumFile | None, n_threads: int
    ) -> Iterator[Spot]:
        """Reads only a few spectra ahead, so that memory does not grow with the file."""
        return thread_map(lambda named: self._pick_one(*named, file), spectra, n_threads)

    def _pick_one(self, name: str, spectrum: Spectrum, file: SpectrumFile | None) -> Spot:
        path = file.shown_path if file else None
        try:
            spectrum = spectrum.cleaned()
            if spectrum.mass_type or not len(spectrum.mz):
                peaks = PeakList(spectrum.mz, spectrum.intensity, spectrum.mass_type == "average")
            else:
                peaks = self._picker.pick(spectrum)
        except InputError as error:
            where = f"{path}{name.removeprefix(file.name)}" if file else f"spectrum {name}"
            return Spot(name, failure=f"{where}: {error}", path=path)
        declared = peaks.declared.over(spectrum.declared)
        are_average = peaks.average_masses or declared.mass_type == "average"
        # A picker may give a subclass that holds more.
        peaks = replace(peaks, average_masses=are_average, declared=declared)
        sketch = sketch_of(spectrum, peaks.mz, self._sketch_range) if self._sketch_range else None
        return Spot(name, peaks, "", path, spectrum.native_id, spectrum.id_format, sketch)

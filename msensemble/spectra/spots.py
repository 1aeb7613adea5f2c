"""Picks one spectrum, or those of one file. A failure becomes a spot that says why."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ..errors import InputError
from ..hookspecs import PeakPicker
from ..io.files import naming
from .batch import Spot
from .finding import SpectrumFile
from .reading import NamedSpectra, read_file
from .sketch import sketch_of
from .spectrum import PeakList, Spectrum

SpectrumMap = Callable[[Callable[[tuple[str, Spectrum]], Spot], NamedSpectra], Iterator[Spot]]

_HEAP_BYTES = 16 << 20  # above the arrays of a usual profile, and below glibc's limit of 32 MiB


@cache
def _keep_freed_memory() -> None:
    """glibc returns each large array to the system, and page faults then double the picking time.

    Once a larger block has been freed, it keeps smaller ones for reuse: see M_MMAP_THRESHOLD in
    mallopt(3). The block is never written to, so it takes no memory.
    """
    np.empty(_HEAP_BYTES, np.uint8)


@dataclass(frozen=True)
class SpotPicker:
    """All that a worker process needs to know."""

    picker: PeakPicker
    sketch_range: tuple[float, float] | None  # the m/z over which a sketch of a profile is kept

    def whole_file(self, file: SpectrumFile) -> tuple[list[Spot], Counter[str]]:
        """Its spots, and the counts of what was passed over."""
        skipped: Counter[str] = Counter()
        return list(self.file(file, skipped, map)), skipped

    def file(
        self, file: SpectrumFile, skipped: Counter[str], mapping: SpectrumMap
    ) -> Iterator[Spot]:
        """The spectra before a break in the file are kept."""
        failed = []

        def spectra() -> NamedSpectra:
            try:
                with naming(file.shown_path):
                    yield from read_file(file, skipped)
            except InputError as error:
                failed.append(Spot(file.name, failure=str(error), path=file.shown_path))

        yield from mapping(partial(self.spectrum, file=file), spectra())
        yield from failed

    def spectrum(self, named: tuple[str, Spectrum], file: SpectrumFile | None = None) -> Spot:
        _keep_freed_memory()
        name, spectrum = named
        path = file.shown_path if file else None
        try:
            spectrum = spectrum.cleaned()
            if spectrum.mass_type or not len(spectrum.mz):
                peaks = PeakList(spectrum.mz, spectrum.intensity, spectrum.mass_type == "average")
            else:
                peaks = self.picker.pick(spectrum)
        except InputError as error:
            where = f"{path}{name.removeprefix(file.name)}" if file else f"spectrum {name}"
            return Spot(name, failure=f"{where}: {error}", path=path)
        declared = peaks.declared.over(spectrum.declared)
        are_average = peaks.average_masses or declared.mass_type == "average"
        # A picker may give a subclass that holds more.
        peaks = replace(peaks, average_masses=are_average, declared=declared)
        sketch = sketch_of(spectrum, peaks.mz, self.sketch_range) if self.sketch_range else None
        return Spot(name, peaks, "", path, spectrum.native_id, spectrum.id_format, sketch)

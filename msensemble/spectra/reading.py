"""Finds spectrum files, reads them through the reader plugins and names their spectra."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from ..files import naming
from ..hookspecs import SpectrumReader
from ..registry import plugin_registry
from .spectrum import Spectrum


@dataclass(frozen=True)
class SpectrumFile:
    path: Path
    name: str
    reader: SpectrumReader | None  # None if no reader knows the suffix

    def spectra(self, skipped: Counter[str]) -> Iterator[tuple[str, Spectrum]]:
        """The survey scans, by name. Others are counted in `skipped`."""
        with naming(self.path):
            if not self.path.stat().st_size:
                raise InputError("the file is empty")
            if self.reader is None:
                known = ", ".join(sorted(readers_by_suffix()))
                raise InputError(f"no reader takes this kind of file; they take {known}")
            scans = self._survey_scans(self.reader.read(self.path), skipped)
            first = list(islice(scans, 2))
            for number, scan in enumerate(chain(first, scans), 1):
                yield self.name if len(first) == 1 else f"{self.name} {scan.id or number}", scan

    @staticmethod
    def _survey_scans(scans: Iterable[Spectrum], skipped: Counter[str]) -> Iterator[Spectrum]:
        levels: Counter[bool] = Counter()
        for scan in scans:
            levels[scan.ms_level > 1] += 1
            if scan.ms_level > 1:
                skipped["MS/MS scans"] += 1
            else:
                yield scan
        if not levels[False]:
            only = f"only {levels[True]} MS/MS scans" if levels else "no spectrum"
            raise InputError(f"it holds {only}")


@dataclass
class SpectrumFiles:
    files: list[SpectrumFile]
    skipped: Counter[str] = field(default_factory=Counter)  # counts, by what was passed over


def readers_by_suffix() -> dict[str, SpectrumReader]:
    registry = plugin_registry()
    readers = [registry.create("spectrum reader", n) for n in registry.names("spectrum reader")]
    return {suffix: reader for reader in readers for suffix in reader.suffixes}


def find_spectrum_files(paths: Iterable[Path]) -> SpectrumFiles:
    """Files as given, and from folders those that a reader knows."""
    readers, found = readers_by_suffix(), SpectrumFiles([])

    def describe(path: Path, relative: Path) -> SpectrumFile:
        if relative.suffix.lower() == ".gz":
            relative = relative.with_suffix("")
        reader = readers.get(relative.suffix.lower())
        return SpectrumFile(
            path, (relative.with_suffix("") if reader else relative).as_posix(), reader
        )

    for path in paths:
        if not path.is_dir():
            found.files.append(describe(path, Path(path.name)))
            continue
        inside = [describe(p, p.relative_to(path)) for p in sorted(path.rglob("*")) if p.is_file()]
        known = [file for file in inside if file.reader and not file.path.name.startswith(".")]
        if not known:
            raise InputError(f"{path}: this folder holds no spectrum file")
        found.files += known
        found.skipped["files that are not spectra"] += len(inside) - len(known)

    distinct = list({file.path.resolve(): file for file in found.files}.values())
    uses = Counter(file.name for file in distinct)
    found.files = [replace(f, name=f.path.as_posix()) if uses[f.name] > 1 else f for f in distinct]
    return found

"""Finds the spectrum files among files and folders, and gives each a name and a reader."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from ..errors import InputError
from ..hookspecs import SpectrumReader
from ..io.archives import ScratchFolder, is_zip, unpack
from ..io.files import is_gzipped, naming
from ..plugin.registry import plugin_registry

OTHER_FILES = "files that are not spectra"
_RESULTS = ("proteins.tsv", "peptides.tsv", "spectra.tsv", "details")  # of any search

# sample/0_B1/1/1SRef/fid. A LIFT scan lies one folder deeper, and a peak list in pdata.
_FLEX_FILES = ("fid", "peaklist.xml")
_FLEX_PATH = re.compile(
    r"(?P<sample>[^/]+)/(?:0_)?(?P<well>[^/]+)/(?P<run>\d+)/(?P<lift>[^/]+/)?1S?(?:Ref|Lin)/"
    r"(?:fid|pdata/\d+/peaklist\.xml)$"
)


@dataclass(frozen=True)
class SpectrumFile:
    path: Path
    name: str
    reader: SpectrumReader | None  # None if no reader knows the suffix
    is_from_folder: bool = False
    archive: Path | None = None  # the zip file that it came from, if any
    member: Path = Path()  # its path in there
    scratch: ScratchFolder | None = None  # keeps the unpacked file there

    @property
    def shown_path(self) -> Path:
        """As the user knows it."""
        return self.archive / self.member if self.archive else self.path

    @cached_property
    def size(self) -> int:
        return size_of(self.path)


def size_of(path: Path) -> int:
    """In bytes. 0 for a file that cannot be reached, since reading it will say why."""
    try:
        return path.stat().st_size
    except (OSError, ValueError):
        return 0


def readers_by_suffix() -> dict[str, SpectrumReader]:
    registry = plugin_registry()
    readers = [registry.create("spectrum reader", n) for n in registry.names("spectrum reader")]
    return {suffix: reader for reader in readers for suffix in reader.suffixes}


def find_spectrum_files(
    paths: Iterable[Path], skipped: Counter[str], n_threads: int = 1
) -> list[SpectrumFile]:
    """Files as given, and from folders those that a reader knows. Counts the others."""
    readers, files = readers_by_suffix(), []
    for path in paths:
        with naming(path):
            if os.path.isdir(path):  # noqa: PTH112 (raises nothing, whatever the path)
                files += _in_folder(path, readers, skipped)
            elif is_zip(path) and ".zip" not in readers:
                files += _in_archive(path, readers, skipped, n_threads)
            else:
                files.append(_describe(path, readers))

    distinct = _distinct(files)
    uses = Counter(file.name for file in distinct)
    return [replace(f, name=f.shown_path.as_posix()) if uses[f.name] > 1 else f for f in distinct]


def _distinct(files: Iterable[SpectrumFile]) -> list[SpectrumFile]:
    """Each file once, by however many paths or links it was reached."""
    real_folder = cache(os.path.realpath)

    def real_path(path: Path) -> tuple[str, str]:
        if os.path.islink(path):  # noqa: PTH114 (raises nothing)
            return os.path.split(os.path.realpath(path))
        folder, name = os.path.split(path)
        return real_folder(folder), name

    return list({real_path(file.shown_path): file for file in files}.values())


def _in_folder(
    folder: Path, readers: Mapping[str, SpectrumReader], skipped: Counter[str]
) -> list[SpectrumFile]:
    inside = [_describe(path, readers, folder) for path in _walk(folder, skipped)]
    known = [file for file in inside if file.reader]
    if not known:
        raise InputError("this folder holds no spectrum file")
    skipped[OTHER_FILES] += sum(not f.reader and f.path.suffix.lower() != ".ibd" for f in inside)
    return known


def _in_archive(
    archive: Path, readers: Mapping[str, SpectrumReader], skipped: Counter[str], n_threads: int
) -> list[SpectrumFile]:
    scratch = ScratchFolder()
    folder = scratch.path / archive.stem  # a Bruker sample is named after its folder
    folder.mkdir()
    unpack(archive, folder, n_threads)
    return [
        replace(file, archive=archive, member=file.path.relative_to(folder), scratch=scratch)
        for file in _in_folder(folder, readers, skipped)
    ]


def _walk(top: Path, skipped: Counter[str]) -> Iterator[Path]:
    """Leaves out hidden files, earlier results, and what a Bruker fid has beside it."""

    def fail(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}")

    seen = set()
    for folder, subfolders, names in os.walk(top, onerror=fail, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        if "fid" in names:
            subfolders.clear()
            names = ["fid"]
        here = Path(folder)
        results = _results_in(here) if {"run.toml", "spectra.tsv"} <= set(names) else ()
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and name not in results
        )
        for name in sorted(names):
            if name.startswith((".", "~$")) or name in results:
                skipped[OTHER_FILES] += 1
            else:
                yield here / name


def _results_in(folder: Path) -> set[str]:
    """A search lists its tables, since plugins may add to them."""
    try:
        listed = json.loads((folder / "details/contents.json").read_bytes())["files"].values()
        return {*_RESULTS, *listed}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return set(_RESULTS)


def _describe(
    path: Path, readers: Mapping[str, SpectrumReader], top: Path | None = None
) -> SpectrumFile:
    """A file that was found in the folder `top` is named by its path below that."""
    folders = path.parts[len(top.parts) : -1] if top else ()
    own_name = path.stem if is_gzipped(path) else path.name
    stem, suffix = os.path.splitext(own_name)  # noqa: PTH122 (a plate has many; Paths are slow)
    reader = readers.get((suffix or f".{own_name}").lower())
    if own_name in _FLEX_FILES and (flex := _FLEX_PATH.search(_absolute(path).as_posix())):
        above = folders[: -flex[0].count("/")]
        words = (
            flex["sample"],
            flex["well"],
            "" if flex["run"] == "1" else flex["run"],
            flex["lift"],
        )
        name = "/".join([*above, " ".join(filter(None, words)).rstrip("/")])
    elif own_name == "fid":
        name = "/".join(folders) or _absolute(path).parent.name
    else:
        name = "/".join([*folders, stem if reader else own_name])
    # A file's name need not be valid Unicode, but a table must be.
    return SpectrumFile(path, name.encode(errors="replace").decode(), reader, top is not None)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (drops "..", but follows no link)

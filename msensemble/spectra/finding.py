"""Finds the spectrum files among files and folders, and gives each a name and a reader."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..hookspecs import SpectrumReader
from ..io.files import is_gzipped, naming
from ..plugin.registry import plugin_registry

OTHER_FILES = "files that are not spectra"
_RESULTS = ("proteins.tsv", "peptides.tsv", "spectra.tsv", "peaks.tsv", "details")  # of a search

# sample/0_B1/1/1SRef/fid. A LIFT scan lies one folder deeper, and a peak list in pdata.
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


def readers_by_suffix() -> dict[str, SpectrumReader]:
    registry = plugin_registry()
    readers = [registry.create("spectrum reader", n) for n in registry.names("spectrum reader")]
    return {suffix: reader for reader in readers for suffix in reader.suffixes}


def find_spectrum_files(paths: Iterable[Path], skipped: Counter[str]) -> list[SpectrumFile]:
    """Files as given, and from folders those that a reader knows. Counts the others."""
    readers, files = readers_by_suffix(), []
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (raises nothing, whatever the path)
            files.append(_describe(path, Path(path.name), readers))
            continue
        with naming(path):
            inside = [
                replace(_describe(found, found.relative_to(path), readers), is_from_folder=True)
                for found in _walk(path, skipped)
            ]
            known = [file for file in inside if file.reader]
            if not known:
                raise InputError("this folder holds no spectrum file")
        files += known
        skipped[OTHER_FILES] += len(inside) - len(known)

    distinct = list({os.path.realpath(file.path): file for file in files}.values())
    uses = Counter(file.name for file in distinct)
    return [replace(f, name=f.path.as_posix()) if uses[f.name] > 1 else f for f in distinct]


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
        results = _RESULTS if {"run.toml", "spectra.tsv"} <= set(names) else ()
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and name not in results
        )
        for name in sorted(names):
            if name.startswith((".", "~$")) or name in results:
                skipped[OTHER_FILES] += 1
            else:
                yield Path(folder, name)


def _describe(path: Path, relative: Path, readers: Mapping[str, SpectrumReader]) -> SpectrumFile:
    if is_gzipped(relative):
        relative = relative.with_suffix("")
    reader = readers.get((relative.suffix or f".{relative.name}").lower())
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (drops "..", but follows no link)
    if flex := _FLEX_PATH.search(whole.as_posix()):
        above = relative.parts[: -len(flex[0].split("/"))]
        words = (
            flex["sample"],
            flex["well"],
            "" if flex["run"] == "1" else flex["run"],
            flex["lift"],
        )
        name = "/".join([*above, " ".join(filter(None, words)).rstrip("/")])
    elif relative.name == "fid":
        name = "/".join(relative.parts[:-1]) or whole.parent.name
    else:
        name = (relative.with_suffix("") if reader else relative).as_posix()
    # A file's name need not be valid Unicode, but a table must be.
    return SpectrumFile(path, name.encode(errors="replace").decode(), reader)

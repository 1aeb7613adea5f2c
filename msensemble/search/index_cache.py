"""Keeps peptide indexes on disk, keyed by all that they were made from."""

import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ..errors import InputError
from ..io.files import naming
from ..io.replacement import Writers, replace_folder
from ..peptides.digestion import Digestion
from ..peptides.fasta import read_fasta
from ..progress import Progress, silent
from .forms import FormModel
from .index import PeptideIndex
from .indexing import build_index

INDEX_FORMAT = 7
CHECKSUM = "checksum.txt"
MOST_CACHED_BYTES = 8 << 30


def cache_folder() -> Path:
    return Path(os.environ.get("MSENSEMBLE_CACHE") or user_cache_path("msensemble")) / "indexes"


def load_index(
    fasta: Sequence[Path],
    digestion: Digestion,
    model: FormModel | None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> PeptideIndex:
    """From the cache, or built and stored. A cache that cannot be written only costs time."""
    entry = cache_folder() / f"{_key(fasta, digestion, model)}.index"
    index = _read(entry)
    if index is None:
        with suppress(OSError), FileLock(entry.with_suffix(".lock")):
            # Another run may have built it while this one waited.
            index = _read(entry)
            if index is None:
                index = build_index(read_fasta(fasta), digestion, model, n_jobs, progress)
                _write(entry, index)
                _evict(entry)
    return index or build_index(read_fasta(fasta), digestion, model, n_jobs, progress)


def _key(fasta: Sequence[Path], digestion: Digestion, model: FormModel | None) -> str:
    key = hashlib.sha256(repr((INDEX_FORMAT, version("msensemble"), digestion)).encode())
    for path in fasta:
        with naming(path), path.open("rb") as stream:
            key.update(hashlib.file_digest(stream, "sha256").digest())
    if model is not None:
        key.update(model.checksum.encode())
    return key.hexdigest()[:32]


def _read(entry: Path) -> PeptideIndex | None:
    try:
        arrays = {p.stem: np.asarray(np.load(p, mmap_mode="r")) for p in entry.glob("*.npy")}
        # The kernels take every row number on trust.
        if (entry / CHECKSUM).read_text() != _checksum(arrays):
            return None
        index = PeptideIndex.from_arrays(arrays)
    except Exception:  # NumPy has no one error for a damaged header
        return None
    with suppress(OSError):
        os.utime(entry)
    return index


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = xxhash.xxh3_128()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape} {array.flags.c_contiguous}".encode())
        digest.update(array.ravel("K").view(np.uint8).data)
    return digest.hexdigest()


def _write(entry: Path, index: PeptideIndex) -> None:
    """Needs the entry's lock. Readers see the whole index or none of it."""
    arrays = index.to_arrays()
    writers: Writers = {
        **{f"{name}.npy": partial(np.save, arr=array) for name, array in arrays.items()},
        CHECKSUM: lambda path: path.write_text(_checksum(arrays)),
    }
    with suppress(InputError):  # a cache that cannot be written only costs time
        replace_folder(entry, writers)


def _evict(kept: Path) -> None:
    """Removes the indexes that were used longest ago, once the cache is past its size."""
    entries = [*kept.parent.glob("*.index"), *kept.parent.glob("*.partial")]
    total = 0
    for entry in sorted(entries, key=lambda path: -path.stat().st_mtime):
        total += sum(path.stat().st_size for path in entry.iterdir())
        if total > MOST_CACHED_BYTES and entry != kept:
            shutil.rmtree(entry, ignore_errors=True)

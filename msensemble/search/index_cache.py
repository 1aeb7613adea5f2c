"""Keeps peptide indexes on disk, keyed by all that they were made from."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import xxhash
from platformdirs import user_cache_path

from ..io.files import naming
from ..io.replacement import replacing_folder
from ..peptides.digestion import Digestion
from ..peptides.fasta import read_fasta
from ..progress import Progress, silent
from .column_store import ColumnsInFolder, read_columns
from .forms import FormModel
from .index import PeptideIndex
from .indexing import build_index, write_index

INDEX_FORMAT = 9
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
        from filelock import FileLock

        with suppress(OSError), FileLock(entry.with_suffix(".lock")):
            # Another run may have built it while this one waited.
            index = _read(entry)
            if index is None:
                with replacing_folder(entry) as folder, ColumnsInFolder(folder) as store:
                    write_index(store, read_fasta(fasta), digestion, model, n_jobs, progress)
                    store.finish()
                index = _read(entry)
                _evict(entry)
    return index or build_index(read_fasta(fasta), digestion, model, n_jobs, progress)


def _key(fasta: Sequence[Path], digestion: Digestion, model: FormModel | None) -> str:
    key = xxhash.xxh3_128(repr((INDEX_FORMAT, version("msensemble"), digestion)).encode())
    for path in fasta:
        with naming(path), path.open("rb") as stream:
            key.update(hashlib.file_digest(stream, xxhash.xxh3_128).digest())
    if model is not None:
        key.update(model.checksum.encode())
    return key.hexdigest()


def _read(entry: Path) -> PeptideIndex | None:
    try:
        # Every byte is checked, as the kernels take row numbers on trust.
        index = PeptideIndex.from_arrays(read_columns(entry))
    except Exception:  # a damaged list of contents can fail in many ways
        return None
    with suppress(OSError):
        os.utime(entry)
    return index


def _evict(kept: Path) -> None:
    """Removes the indexes that were used longest ago, once the cache is past its size."""
    entries = [*kept.parent.glob("*.index"), *kept.parent.glob("*.partial")]
    total = 0
    for entry in sorted(entries, key=lambda path: -path.stat().st_mtime):
        total += sum(path.stat().st_size for path in entry.iterdir())
        if total > MOST_CACHED_BYTES and entry != kept:
            shutil.rmtree(entry, ignore_errors=True)

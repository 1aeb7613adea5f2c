"""Writes outputs whole or not at all: one file, several together, or a folder."""

import gzip
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from ..errors import InputError
from ..threads import thread_map
from .files import is_gzipped, named_error, naming

FILES_FLUSHED_AT_ONCE = 8

Writers = Mapping[str, Callable[[Path], object]]  # by file name; each writes to the path it gets


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` if the block succeeds.

    What is written there is gzipped if `path` ends in .gz.
    """
    try:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder")
        if path.exists() and not path.is_file():  # a pipe or device must stay what it is
            yield path
            return
        target = Path(os.path.realpath(path)) if path.is_symlink() else path  # a link stays a link
        with _staged([target]) as (scratch,):
            if is_gzipped(path):
                with _gzipping(scratch, path.with_suffix("").suffix) as plain:
                    yield plain
            else:
                yield scratch
    except BrokenPipeError:
        raise
    except OSError as error:
        raise named_error(path, error) from error


def replace_files(folder: Path, writers: Writers, *, removed: Iterable[str] = ()) -> None:
    """Replaces several files of a folder together. If anything fails, the folder is as it was.

    All earlier files leave before a new one arrives, so that not even a crash can mix the two.
    The first of the files is the last to leave and the first to arrive.

    Args:
        folder: Is made if it is not there. No file in it is touched but those named.
        writers: For each path below the folder, a function that writes the file.
        removed: Earlier files that leave with no successor, if they are there.
    """
    targets = [folder / name for name in writers]
    with _staged(targets, [folder / name for name in removed]) as scratches:
        for target, scratch, write in zip(targets, scratches, writers.values(), strict=True):
            with naming(target):
                write(scratch)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `folder` if the block succeeds.

    It is for a folder that is all ours, under a lock. A reader finds all its files or no folder.
    It does not wait for the disk, so after a power cut the reader must check what it finds.
    """
    partial = folder.with_suffix(".partial")  # a fixed name, so that what a kill left is cleared
    for earlier in (partial, folder):
        shutil.rmtree(earlier, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def _staged(targets: Sequence[Path], removed: Sequence[Path] = ()) -> Iterator[list[Path]]:
    """Yields a scratch path for each target, and moves all into place if the block succeeds."""
    # Renaming over a lone file is one step already, and leaves no moment without it.
    leaving = [*targets, *removed] if len(targets) > 1 or removed else []
    scratches = [_hidden_beside(target, "partial") for target in targets]
    set_aside = {path: _hidden_beside(path, "earlier") for path in leaving}
    with ExitStack() as undo:
        for target, scratch in zip(targets, scratches, strict=True):
            with naming(target):
                _make_folder(target.parent, undo)
            undo.callback(_remove, scratch)
        yield scratches
        # These wait for the disk, not for a core.
        list(thread_map(_finish, zip(scratches, targets, strict=True), FILES_FLUSHED_AT_ONCE))
        for path, aside in reversed(set_aside.items()):
            with naming(path):
                if path.is_file():
                    path.replace(aside)
                    undo.callback(aside.replace, path)
        for target, scratch in zip(targets, scratches, strict=True):
            with naming(target):
                scratch.replace(target)
            if leaving:
                undo.callback(_remove, target)
        undo.pop_all()
    for aside in set_aside.values():
        _remove(aside)


def _finish(paths: tuple[Path, Path]) -> None:
    scratch, target = paths
    with naming(target):
        with scratch.open("r+b") as written:  # a full disk may show only now
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, scratch)


@contextmanager
def _gzipping(packed: Path, suffix: str) -> Iterator[Path]:
    plain = packed.with_name(f"{packed.stem}-plain{suffix}")
    try:
        yield plain
        with (
            plain.open("rb") as source,
            packed.open("wb") as target,
            gzip.GzipFile("", "wb", compresslevel=6, fileobj=target, mtime=0) as packer,
        ):
            shutil.copyfileobj(source, packer)
    finally:
        _remove(plain)


def _hidden_beside(path: Path, role: str) -> Path:
    """With the same suffix, by which some writers choose their format."""
    return path.parent / f".{role}-{uuid4().hex}{path.suffix}"


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for path in [*reversed(folder.parents), folder]:
        if not path.is_dir():
            path.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, path)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()

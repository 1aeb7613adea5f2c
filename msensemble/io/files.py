"""Reads inputs within limits, and writes outputs whole or not at all."""

import gzip
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from ..errors import InputError

PathLike = str | os.PathLike[str]

MOST_TEXT_BYTES = 2 << 30


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turns a failure to read or write `path` into one line that starts with its name."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip data is truncated or damaged") from error
    except OSError as error:
        raise _named(path, error) from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _named(path: PathLike, error: OSError) -> InputError:
    return InputError(f"{path}: {(error.strerror or str(error)).lower()}")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_unpacked(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def read_text(path: Path) -> str:
    """The text of a file, gzipped or not."""
    too_large = InputError(f"the text is larger than the limit of {MOST_TEXT_BYTES >> 30} GiB")
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise too_large
    raw = bytearray()
    with open_unpacked(path) as stream:
        while chunk := stream.read(1 << 22):
            raw += chunk
            if len(raw) > MOST_TEXT_BYTES:
                raise too_large
    decoded = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=99).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError("this is not a text file")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [output for output in outputs if output.exists()]
    for source in inputs:
        for output in existing:
            if source.exists() and output.samefile(source):
                raise InputError(f"{output}: this output would overwrite an input")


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
        elif is_gzipped(path):
            with _replacing(path) as packed, _scratch(path.with_suffix("")) as plain:
                yield plain
                with plain.open("rb") as source, packed.open("wb") as target:  # noqa: SIM117
                    with gzip.GzipFile("", "wb", 6, target, mtime=0) as packer:
                        shutil.copyfileobj(source, packer)
        else:
            with _replacing(path) as scratch:
                yield scratch
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _named(path, error) from error


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    path = Path(os.path.realpath(path))  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    with _scratch(path) as scratch:
        yield scratch
        with scratch.open("r+b") as written:  # a full disk may show only now
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)


@contextmanager
def _scratch(beside: Path) -> Iterator[Path]:
    scratch = beside.with_name(f".partial-{uuid.uuid4().hex}{beside.suffix}")
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)

"""Reads inputs within limits, and names the file in any failure."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from ..errors import InputError

PathLike = str | os.PathLike[str]

MOST_TEXT_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 16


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
        raise named_error(path, error) from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def named_error(path: PathLike, error: OSError) -> InputError:
    return InputError(f"{path}: {(error.strerror or str(error)).lower()}")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_unpacked(path: Path) -> IO[bytes] | gzip.GzipFile:
    """Opens a file for reading, and unpacks it on the way if its name ends in .gz.

    Args:
        path: The file.

    Returns:
        A binary stream, which the caller closes.
    """
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def read_text(path: Path) -> str:
    """The text of a file, gzipped or not.

    Args:
        path: A file in UTF-8, UTF-16 or Windows-1252.

    Returns:
        Its text, with the line ends that it has.

    Raises:
        InputError: If it is empty, no text, or unpacks to more than `MOST_TEXT_BYTES`.
    """
    _refuse_large_text(path.stat().st_size)
    with open_unpacked(path) as stream:
        return decode_stream(stream)


def _refuse_large_text(n_bytes: int) -> None:
    if n_bytes > MOST_TEXT_BYTES:
        raise InputError(f"the text is larger than the limit of {MOST_TEXT_BYTES >> 30} GiB")


def decode_stream(stream: IO[bytes] | gzip.GzipFile) -> str:
    """As `read_text`, for what is open already."""
    raw = bytearray()
    while chunk := stream.read(_CHUNK_BYTES):
        raw += chunk
        _refuse_large_text(len(raw))
    decoded = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=99).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError("this is not a text file")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = {output: output.stat() for output in outputs if output.exists()}
    if not existing:
        return
    for source in (source.stat() for source in inputs if source.exists()):
        for output, status in existing.items():
            if os.path.samestat(status, source):
                raise InputError(f"{output}: this output would overwrite an input")

"""Named arrays that grow by rows, in memory or in a folder."""

import json
import mmap
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

CONTENTS = "contents.json"  # the type, shape and checksum of each column


class ColumnStore(Protocol):
    def append(self, **columns: NDArray[Any]) -> None:
        """Adds rows to the end of each column."""

    def column(self, name: str) -> NDArray[Any]:
        """All rows so far."""


class ColumnsInMemory:
    def __init__(self) -> None:
        self._pieces: dict[str, list[NDArray[Any]]] = defaultdict(list)

    def append(self, **columns: NDArray[Any]) -> None:
        for name, rows in columns.items():
            self._pieces[name].append(rows)

    def column(self, name: str) -> NDArray[Any]:
        pieces = self._pieces[name]
        if len(pieces) > 1:
            pieces[:] = [np.concatenate(pieces)]
        return np.ascontiguousarray(pieces[0])

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: self.column(name) for name in self._pieces}


@dataclass
class _ColumnFile:
    stream: BinaryIO
    dtype: str
    shape: list[int]
    digest: xxhash.xxh3_128 = field(default_factory=xxhash.xxh3_128)


class ColumnsInFolder(ExitStack):
    """Writes each column's bytes to a file as they come, so that none is ever held whole.

    Use it in a `with` block that ends with `finish`; `read_columns` then opens the folder.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._files: dict[str, _ColumnFile] = {}

    def __enter__(self) -> Self:
        return self

    def append(self, **columns: NDArray[Any]) -> None:
        for name, rows in columns.items():
            if name not in self._files:
                stream = self.enter_context(_path(self._folder, name).open("wb"))
                self._files[name] = _ColumnFile(stream, rows.dtype.str, [0, *rows.shape[1:]])
            file, content = self._files[name], _bytes(rows)
            file.digest.update(content)
            file.stream.write(content)
            file.shape[0] += len(rows)

    def column(self, name: str) -> NDArray[Any]:
        file = self._files[name]
        file.stream.flush()
        return _mapped(_path(self._folder, name), file.dtype, file.shape)

    def finish(self) -> None:
        contents = {
            name: {
                "dtype": file.dtype,
                "shape": file.shape,
                "checksum": _checksum(file.digest, name, file.dtype, file.shape),
            }
            for name, file in self._files.items()
        }
        (self._folder / CONTENTS).write_text(json.dumps(contents))


def read_columns(folder: Path) -> dict[str, NDArray[Any]]:
    """The columns of a folder, mapped read-only. Raises an error unless all are as written."""
    columns = {}
    for name, stored in json.loads((folder / CONTENTS).read_bytes()).items():
        layout = stored["dtype"], stored["shape"]
        columns[name] = _mapped(_path(folder, name), *layout)
        if _checksum(xxhash.xxh3_128(_bytes(columns[name])), name, *layout) != stored["checksum"]:
            raise ValueError(f"the column '{name}' is damaged")
    return columns


def _path(folder: Path, name: str) -> Path:
    return folder / f"{name}.bin"


def _bytes(rows: NDArray[Any]) -> memoryview:
    return rows.ravel().view(np.uint8).data


def _checksum(of_bytes: xxhash.xxh3_128, name: str, dtype: str, shape: list[int]) -> str:
    return xxhash.xxh3_128_hexdigest(f"{name} {dtype} {shape} {of_bytes.hexdigest()}".encode())


def _mapped(path: Path, dtype: str, shape: list[int]) -> NDArray[Any]:
    if 0 in shape:  # an empty file cannot be mapped
        return np.empty(shape, dtype)
    with path.open("rb", buffering=0) as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    return np.frombuffer(content, dtype).reshape(shape)

"""The .msmodel format: a zip of model.json and .npy arrays. Nothing in it is ever executed."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.files import naming
from ..io.replacement import replacing
from ..state import State

FORMAT_VERSION = 2
MOST_UNPACKED_BYTES = 2 << 30

# By its role in the model: the name of a component's plugin, and its state.
Parts = Mapping[str, tuple[str, State]]


def _archive_members(parts: Parts) -> Iterator[tuple[str, bytes]]:
    manifest = {
        role: {"plugin": plugin, "version": s.version, "values": s.values, "arrays": list(s.arrays)}
        for role, (plugin, s) in parts.items()
    }
    yield "model.json", json.dumps({"format": FORMAT_VERSION, "parts": manifest}, indent=1).encode()
    for role, (_, state) in parts.items():
        for name, array in state.arrays.items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            yield f"{role}/{name}.npy", content.getvalue()


def pack(parts: Parts) -> bytes:
    """The same parts always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in _archive_members(parts):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def checksum(*models: Parts) -> str:
    """Of the content before compression, which is slow and differs between builds of zlib."""
    digest = hashlib.sha256()
    for parts in models:
        for _, content in _archive_members(parts):
            digest.update(content)
    return digest.hexdigest()


def write_parts(path: Path, parts: Parts) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(pack(parts))


@contextmanager
def reading_parts(path: Path) -> Iterator[Parts]:
    """Whatever goes wrong with the parts inside the block is reported as damage to the file."""
    with naming(path), path.open("rb") as stream:
        try:
            yield _unpack(zipfile.ZipFile(stream))
        except InputError:
            raise
        except Exception as error:
            raise InputError("this is not a model file, or it is damaged") from error


def _unpack(archive: zipfile.ZipFile) -> Parts:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GiB")
    manifest = json.loads(archive.read("model.json"))
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"it has format version {manifest['format']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade msensemble"
        )
    parts = {}
    for role, part in manifest["parts"].items():
        arrays = {
            name: np.load(io.BytesIO(archive.read(f"{role}/{name}.npy")), allow_pickle=False)
            for name in part["arrays"]
        }
        parts[role] = part["plugin"], State(part["version"], part["values"], arrays)
    return parts

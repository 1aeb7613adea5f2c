"""Unpacks a zip file within limits."""

import shutil
import tempfile
import weakref
import zipfile
import zlib
from functools import partial
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..threads import chunks, thread_map

MOST_UNPACKED_BYTES = 8 << 30
MOST_MEMBERS = 200_000
_FEWEST_SHARED_BYTES = 1 << 16  # in a member on average; over less, threads wait for each other
_MACOS_FOLDER = "__MACOSX/"


class ScratchFolder:
    """Is deleted when nothing refers to it any more, or when the process ends."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="msensemble-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def unpack(path: Path, folder: Path, n_threads: int = 1) -> None:
    """`zipfile` keeps every member inside the folder, and reads no more than it declares."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not m.filename.startswith(_MACOS_FOLDER)]
            size = sum(member.file_size for member in members)
            if size > MOST_UNPACKED_BYTES or len(members) > MOST_MEMBERS:
                raise InputError(
                    f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GiB or "
                    f"{MOST_MEMBERS} files; unpack it and give the folder"
                )
            if len({member.filename for member in members}) < len(members):
                raise InputError("it holds two files of one name")
            if n_threads > 1 and size > _FEWEST_SHARED_BYTES * len(members):
                parts = [
                    members[part] for part in chunks(len(members), len(members) // n_threads + 1)
                ]
                members = [*chain(*thread_map(partial(_extract, path, folder), parts, n_threads))]
            archive.extractall(folder, members)
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError):
        raise InputError("this is not a zip file, or it is damaged") from None
    except RuntimeError:
        raise InputError("it is encrypted, or packed in a way that cannot be read") from None


def _extract(path: Path, folder: Path, members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Gives back those whose folder another thread made at the same moment."""
    put_off = []
    with zipfile.ZipFile(path) as archive:
        for member in members:
            try:
                archive.extract(member, folder)
            except FileExistsError:
                put_off.append(member)
    return put_off

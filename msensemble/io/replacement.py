"""Replaces several files of a folder together, and touches no other."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

from .files import naming


def replace_files(folder: Path, writers: Mapping[str, Callable[[Path], object]]) -> None:
    """If anything fails, the folder is as it was.

    All earlier files leave before a new one arrives, so that not even a crash can mix the two.
    The first of the files is the last to leave and the first to arrive.
    """
    with ExitStack() as undo:
        with naming(folder):
            for parent in {(folder / name).parent for name in writers}:
                _make_folder(parent, undo)
            # Not mkdtemp: on Windows its files would stay closed to other users once moved.
            scratch = folder / f".{uuid4().hex}"
            scratch.mkdir()
        undo.callback(_remove_if_empty, scratch)  # else it holds a file that could not go back
        new = {name: scratch / f"new-{n}-{Path(name).name}" for n, name in enumerate(writers)}
        for name, write in writers.items():
            undo.callback(new[name].unlink, missing_ok=True)
            with naming(folder / name):
                write(new[name])
        for number, name in reversed(list(enumerate(writers))):
            if (folder / name).is_file():
                with naming(folder / name):
                    _move(folder / name, scratch / f"old-{number}-{Path(name).name}", undo)
        for name in writers:
            with naming(folder / name):
                _move(new[name], folder / name, undo)
        undo.pop_all()
    shutil.rmtree(scratch, ignore_errors=True)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for path in [*reversed(folder.parents), folder]:
        if not path.is_dir():
            path.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, path)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    source.replace(target)
    undo.callback(target.replace, source)

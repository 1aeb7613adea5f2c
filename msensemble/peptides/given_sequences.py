"""Lets sequences in memory stand wherever a FASTA file does."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.archives import ScratchFolder
from .fasta import parse_fasta

# A short word in lower case, such as "yeast", is more likely a file that is missing.
_SEQUENCE = re.compile(r"\s*>.*\n[\s\S]*|[A-Z*\s]{6,}|[A-Za-z*\s]{40,}")
_FILE_NAME = re.compile(r"sequences-[\da-f]{16}\.fasta")


def database_files(given: Any) -> list[Path]:
    """The files among `given`, and a scratch file with all its other proteins.

    Args:
        given: A path, a pyopenms `FASTAEntry` or `AASequence`, a sequence, FASTA text, a list of
            these and of (name, sequence) pairs, or a dict of names and sequences.

    Returns:
        The paths. The scratch file is named after its content, and lasts as long as the process.
    """
    is_single = isinstance(given, str | os.PathLike) or hasattr(given, "toUnmodifiedString")
    if isinstance(given, Mapping):
        given = given.items()
    elif is_single or not isinstance(given, Iterable):
        given = [given]
    paths: list[Path] = []
    records: list[str] = []
    for item in given:
        if _is_path(item):
            paths.append(Path(item))
        else:
            records.append(_as_fasta(item, len(records) + 1))
    return [*paths, _write("".join(records))] if records else paths


def is_given_sequences(path: Path) -> bool:
    """Whether `database_files` made this file, or it is the copy that a result folder keeps."""
    return _FILE_NAME.fullmatch(path.name) is not None and path.is_file()


def _is_path(item: Any) -> bool:
    if isinstance(item, str):
        return not _SEQUENCE.fullmatch(item) or os.path.exists(item)  # noqa: PTH110 (raises nothing)
    return isinstance(item, os.PathLike)


def _as_fasta(item: Any, number: int) -> str:
    if isinstance(item, str) and item.lstrip().startswith(">"):
        return f"{item}\n"
    if hasattr(item, "identifier") and hasattr(item, "sequence"):
        name, sequence = f"{item.identifier} {item.description}", item.sequence
    elif isinstance(item, tuple) and len(item) == 2:
        name, sequence = item
    else:
        name, sequence = "", item
    if hasattr(sequence, "toUnmodifiedString"):
        sequence = sequence.toUnmodifiedString()
    if not isinstance(sequence, str):
        raise InputError(f"a {type(sequence).__name__} is no FASTA file, FASTAEntry or sequence")
    return f">{' '.join(str(name).split()) or f'sequence_{number}'}\n{sequence}\n"


def _write(text: str) -> Path:
    content = text.encode(errors="replace")
    try:
        parse_fasta(content.decode())
    except InputError as error:
        raise InputError(f"the database given as sequences: {error}") from None
    path = _scratch_folder().path / f"sequences-{hashlib.sha256(content).hexdigest()[:16]}.fasta"
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(content)
        Path(partial.name).replace(path)  # another thread may be reading it already
    return path


@cache
def _scratch_folder() -> ScratchFolder:
    return ScratchFolder()

"""Masses that come in no file: typed as arguments, or on standard input or another pipe."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..io.files import decode_stream, naming
from .peak_tables import read_peak_table
from .spectrum import Spectrum

STANDARD_INPUT = "-"
NAME = "pasted"
_PLAIN_MASS = re.compile(r"\d+(\.\d+)?")
_TYPED = re.compile(r"\s*\d{3,}[.,]?[\d.,;\s]*")


def with_pasted_spectra(sources: Sequence[Any]) -> list[Any]:
    """The sources, with spectra in the place of "-", of pipes, and of text that is numbers."""
    others, typed, tables = [], [], []
    for source in sources:
        text = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        if text is None or os.path.isfile(text) or os.path.isdir(text):  # noqa: PTH112, PTH113
            others.append(source)
        elif text == STANDARD_INPUT:
            with naming("standard input"):
                tables.append(list(read_peak_table(decode_stream(sys.stdin.buffer))))
        elif text.startswith(("/dev/stdin", "/dev/fd/")):  # the shell's <(command)
            with naming(text), Path(text).open("rb") as stream:
                tables.append(list(read_peak_table(decode_stream(stream))))
        elif _TYPED.fullmatch(text):
            typed.append(text.strip().rstrip(",;"))
        else:
            others.append(source)
    # A lone whole number is more likely a folder that is missing.
    if len(typed) == 1 and typed[0].isdecimal():
        return list(sources)
    if all(_PLAIN_MASS.fullmatch(text) for text in typed):
        typed.sort(key=float)  # they are one list, in whatever order they were typed
    if typed:
        with naming("the typed masses"):
            tables.append(list(read_peak_table("\n".join(typed))))
    return [*others, *_named(tables)]


def _named(tables: Sequence[Sequence[Spectrum]]) -> list[Spectrum]:
    spectra = []
    for number, table in enumerate(tables, 1):
        stem = NAME if len(tables) == 1 else f"{NAME} {number}"
        names = [spectrum.id for spectrum in table]
        for place, spectrum in enumerate(table, 1):
            own = spectrum.id if len(set(names)) == len(names) else f"{spectrum.id} ({place})"
            spectra.append(replace(spectrum, id=f"{stem} {own}" if len(table) > 1 else stem))
    return spectra

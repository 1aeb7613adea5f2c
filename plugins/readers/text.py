"""Peak lists and profiles in tables: text, Micromass pkl and spreadsheets."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from msensemble.plugin import (
    InputError,
    NotSpectraError,
    Spectrum,
    read_peak_table,
    read_sheets,
    read_text,
)

from .mgf import read_mgf

_MASCOT_SETTING = re.compile(r"^(CHARGE|MASS)=", re.MULTILINE)


class TextReader:
    """Columns of m/z and, if there is one, intensity; with or without a header."""

    suffixes = (
        *(".txt", ".tsv", ".tab", ".csv", ".dat", ".xy", ".asc", ".ascii", ".pkl", ".peaks"),
        *(".prn", ".text", ".lst", ".list", ".pks", ".pmf", ".mas", ".masses"),
    )

    def read(self, path: Path) -> Iterator[Spectrum]:
        suffixes = path.name.lower().split(".")[1:]
        try:
            text = read_text(path)
        except InputError as error:
            # Programs keep all sorts under these two suffixes. Under the others, it is damage.
            if "dat" in suffixes or "pkl" in suffixes:
                raise NotSpectraError(str(error)) from None
            raise
        if "BEGIN IONS" in text or ("=" in text and _MASCOT_SETTING.search(text)):
            yield from read_mgf(io.StringIO(text, None))
        elif "pkl" in suffixes and (n_scans := _count_fragment_scans(text)):
            yield from [Spectrum(np.empty(0), ms_level=2)] * n_scans
        else:
            yield from read_peak_table(text)


class SpreadsheetReader:
    """Excel and OpenDocument workbooks. Each sheet is read as a text table is."""

    suffixes = (".xlsx", ".xlsm", ".xls", ".ods")

    def read(self, path: Path) -> Iterator[Spectrum]:
        is_found = False
        for name, text in read_sheets(path):
            try:
                for spectrum in read_peak_table(text):
                    is_found = True
                    yield replace(spectrum, id=spectrum.id or name)
            except NotSpectraError:
                continue
            except InputError as error:
                raise InputError(f"sheet '{name}': {error}") from None
        if not is_found:
            raise NotSpectraError("no sheet holds a column of m/z values")


def _count_fragment_scans(text: str) -> int:
    """In a Micromass pkl, a line of three numbers for the precursor heads each scan."""
    widths = [len(line.split()) for line in text.splitlines()]
    is_numeric = text.split(maxsplit=1)[0][0].isdigit()
    return widths.count(3) if is_numeric and [w for w in widths if w][:2] == [3, 2] else 0

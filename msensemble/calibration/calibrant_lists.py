"""Reads the user's calibrants."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..io.files import naming, read_text
from ..io.headings import as_key
from ..io.table_reader import (
    Table,
    content_lines,
    find_separator,
    is_total,
    split_cells,
    table_rows,
)
from ..peptides.chemistry import PROTON

# Three digits and a fraction tell a mass from the numbers in a name, such as "ACTH 18-39".
_MASS = re.compile(r"(\d{1,2}[.,'’\s]\d{3}|\d{3,5})[.,]\d+|\d[.,]\d+[eE]\+?0*[234]")
_FAULTY_MASS = re.compile(r"\d{3,5}|(\w+ )?\S*\d{3}[.,]\d\S*|#\S+|n/?an?|-?inf(inity)?", re.I)
_CUT_IN_TWO = re.compile(r"(?<![\w.-])\d[, ]\d{3}[.,]\d")
_AVERAGE = re.compile(r"(?<![a-z])(average|avg|av)(?![a-z])", re.IGNORECASE)
_MONOISOTOPIC = re.compile(r"(?<![a-z])mono", re.IGNORECASE)
_NEUTRAL = re.compile(r"neutral|^(m|mr|mw)$|molecular")
_PROTONATED = re.compile(r"mh|mz|mass|mono|aver|avg")
_AVERAGE_EXCESS = (3e-4, 12e-4)  # of a peptide's average mass over its monoisotopic one
_PROTON_SLACK = 0.003  # Da


@dataclass(frozen=True)
class Calibrant:
    """The MH+ of one calibrant."""

    mz: float  # monoisotopic, if the list gives both kinds
    average_mz: float | None = None  # if the list says that it is the average


def read_calibrants(given: Any, folder: Path = Path()) -> list[Calibrant]:
    """From numbers, typed lists of them, and files with a calibrant on each line."""
    calibrants = []
    for item in [given] if isinstance(given, str | os.PathLike | Real) else given:
        if re.fullmatch(r"[-+]?\d+(\.\d*)?", text := str(item).strip()):
            calibrants.append(Calibrant(float(text)))
        elif re.fullmatch(r"[\d.,;\s]+", text):
            calibrants += _listed(text)
        else:
            with naming(folder / text):
                calibrants += _listed(read_text(folder / text))
    return calibrants


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    @property
    def places(self) -> list[int]:
        """Of the cells that may be masses."""
        return [at for at, cell in enumerate(self.cells) if _MASS.fullmatch(cell)]


def _listed(text: str) -> list[Calibrant]:
    header, rows = _rows(text)
    cells = [row.cells[at] for row in rows for at in row.places]
    lines = [row.line for row in rows for _ in row.places]
    values = Table({"mass": cells}, lines).numbers("mass")
    masses = np.split(values, np.cumsum([len(row.places) for row in rows])[:-1])
    if by_heading := _by_heading(header, rows, masses):
        return by_heading
    if all(len(each) == 2 for each in masses) and (pairs := _as_pairs(np.array(masses))):
        return pairs
    further = np.concatenate([each[1:] for each in masses])
    if not (further % 1).any():  # none, or round numbers such as tolerances
        return _by_name(rows, [each[0] for each in masses])
    if len(rows) == 1 or (np.diff(values) > _AVERAGE_EXCESS[1] * values[1:]).all():
        return [Calibrant(mz) for mz in values.tolist()]
    line = next(row.line for row in rows if len(row.places) > 1)
    raise InputError(f"line {line} holds several masses; head the column to use 'm/z'")


def _rows(text: str) -> tuple[list[str], list[_Row]]:
    """The cells of the line above the first mass, and the rows that hold one."""
    lines, numbers = content_lines(unicodedata.normalize("NFKC", text))
    separator = find_separator("\n".join(x for x in lines if x[0] != "#" and _MASS.search(x)))
    rows = _split(lines, numbers, separator)
    if not any(row.places for row in rows):  # as in "Angiotensin I (1296.685 Da)"
        separator = " "
        rows = _split([re.sub(r"[()=:;]|,(?!\d)", " ", line) for line in lines], numbers, " ")
    first = next((row.line for row in rows if row.places), None)
    if first is None:
        raise InputError("the calibrants hold no m/z with decimals, such as 1296.685")
    width = next(len(row.cells) for row in rows if row.places)
    may_be_cut = separator in ", " and not re.search(r'\d{4}[.,]\d|"\d,\d{3}', text)
    for row in rows:
        is_in_table = row.line > first or (len(row.cells) == width and row.line == first - 1)
        if is_in_table and _holds_faulty_mass(row):
            raise InputError(f"line {row.line}: its mass is not a number with decimals")
        if may_be_cut and any(_CUT_IN_TWO.match(separator.join(p)) for p in pairwise(row.cells)):
            raise InputError(f"line {row.line}: write its mass with no thousands separator")
    above = [line.lstrip("# ") for line, n in zip(lines, numbers, strict=True) if n < first][-1:]
    (header,) = split_cells(above, separator) or [[]]
    return header, [row for row in rows if row.places]


def _split(lines: Sequence[str], numbers: Sequence[int], separator: str) -> list[_Row]:
    rows, kept = table_rows(lines, numbers, separator)
    found = (_Row(n, [cell.strip() for cell in row]) for row, n in zip(rows, kept, strict=True))
    return [row for row in found if not is_total(row.cells)]


def _holds_faulty_mass(row: _Row) -> bool:
    return not row.places and any(map(_FAULTY_MASS.fullmatch, row.cells))


def _by_heading(
    header: Sequence[str], rows: Sequence[_Row], masses: Sequence[Floats]
) -> list[Calibrant]:
    """Empty if the header does not say which column to take."""
    if not all(len(row.cells) == len(header) for row in rows):
        return []
    for at, heading in enumerate(header):
        lacking = [row.line for row in rows if at not in row.places]
        if _MONOISOTOPIC.search(heading) and 0 < len(lacking) < len(rows):
            raise InputError(f"line {lacking[0]}: its monoisotopic mass is not a number")
    columns = {
        heading: [float(each[row.places.index(at)]) for row, each in zip(rows, masses, strict=True)]
        for at, heading in enumerate(header)
        if all(at in row.places for row in rows)
    }
    neutral = [heading for heading in columns if _NEUTRAL.search(as_key(heading))]
    protonated = [h for h in columns if _PROTONATED.search(as_key(h)) and h not in neutral]
    named_ions = [heading for heading in protonated if re.search("mh|mz", as_key(heading))]
    headings, shift = (named_ions or protonated, 0.0) if protonated else (neutral, PROTON)
    average = [heading for heading in headings if _AVERAGE.search(heading)]
    others = [heading for heading in headings if heading not in average]
    others = [heading for heading in others if _MONOISOTOPIC.search(heading)] or others
    if (
        not headings
        or len(others) > 1
        or len(average) > 1
        or len(set(header) - {""}) < len(columns)
    ):
        return []
    first = [mz + shift for mz in columns[(others or average)[0]]]
    if not average:
        return _by_name(rows, first)
    return [Calibrant(a, b + shift) for a, b in zip(first, columns[average[0]], strict=True)]


def _as_pairs(masses: Floats) -> list[Calibrant]:
    """Two columns for one peptide: neutral and MH+, or monoisotopic and average. Else empty."""
    lower, higher = np.sort(masses).T
    if (np.abs(higher - lower - PROTON) < _PROTON_SLACK).all():
        return [Calibrant(mz) for mz in higher.tolist()]
    excess = higher / lower - 1
    if ((excess > _AVERAGE_EXCESS[0]) & (excess < _AVERAGE_EXCESS[1])).all():
        return list(map(Calibrant, lower.tolist(), higher.tolist()))
    return []


def _by_name(rows: Sequence[_Row], masses: Sequence[float]) -> list[Calibrant]:
    """Bruker's lists end a name in _mono or _avg."""
    return [
        Calibrant(float(mz), float(mz) if _AVERAGE.search(" ".join(row.cells)) else None)
        for row, mz in zip(rows, masses, strict=True)
    ]

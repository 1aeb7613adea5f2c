"""Masses that run along the lines of a text: pasted lists, and tables with a row for each spot."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..io.table_reader import (
    Table,
    content_lines,
    find_decimal_mark,
    find_separator,
    head,
    is_number,
    split_cells,
)
from .column_roles import INTENSITY, MZ, UNKNOWN, role_of
from .grid import FAULTY_NUMBER, Grid, is_text
from .mass_likeness import (
    SAME_PEAK,
    are_in_range,
    is_ordered,
    is_rising,
    is_sampled_evenly,
    look_like_masses,
    may_be_masses,
)
from .spectrum import Spectrum

_TITLE_ROWS = 20
_FEWEST_IN_ROW = 3
# R puts an X before a heading that is a number.
_PREFIX = re.compile(r"^(x|m/?z)[ _.=]?(?=\d)", re.IGNORECASE)


def _numbers(cells: Sequence[str], line: int, what: str = MZ, others: Sequence[str] = ()) -> Floats:
    mark = find_decimal_mark([*cells, *others])
    return Table({what: list(cells)}, [line] * len(cells)).numbers(what, mark)


def masses_across_lines(grid: Grid) -> Spectrum | None:
    """One list, written along one line or wrapped over several. None if it is a table."""
    rows = [[cell for cell in row if cell] for row in grid.rows]
    while rows and is_text(rows[-1][0]):
        rows.pop()
    cells = [cell for row in rows for cell in row]
    if len(cells) < _FEWEST_IN_ROW or len(cells) == len(rows) or not all(map(is_number, cells)):
        return None
    lines = [line for row, line in zip(rows, grid.lines, strict=False) for _ in row]
    mz = Table({MZ: cells}, lines).numbers(MZ)
    if len(rows) == 1:
        if (are_in_range(mz) and is_ordered(mz)) or _are_all_masses(mz):
            return Spectrum(mz)
        raise InputError(
            f"line {lines[0]}: not all its numbers look like masses; "
            "give each peak a line of its own"
        )
    if not may_be_masses(mz):
        return None
    by_row = np.split(mz, np.cumsum([len(row) for row in rows])[:-1])
    if all(np.ptp(row) < SAME_PEAK * row[0] for row in by_row):  # peaks with their bounds
        return None
    width = max(map(len, rows))
    by_column = np.array([row[at] for at in range(width) for row in by_row if at < len(row)])
    if is_ordered(mz) and (width > 2 or look_like_masses(np.sort(mz))):
        return Spectrum(mz)
    if is_rising(by_column) and look_like_masses(mz, order_counts=False):
        return Spectrum(by_column)
    if width > 2 and all(map(is_rising, by_row)) and _are_all_masses(mz):
        raise InputError(
            "its lines may be one list of masses or several; "
            "start each spot's line with its name, or give each mass a line of its own"
        )
    return None


def _are_all_masses(mz: Floats) -> bool:
    """And not masses and heights in turn."""
    if not may_be_masses(mz[1::2]) or not are_in_range(mz):
        return False
    return look_like_masses(mz[1::2], order_counts=False) or (
        len(mz) % 2 == 1 and not is_ordered(mz[::2])
    )


def spectra_in_rows(text: str) -> list[Spectrum] | None:
    """Heights below a row of masses, as imaging programs write them, or named lines of masses."""
    lines, numbers = content_lines(head(text))
    for line, number in zip(lines[:_TITLE_ROWS], numbers, strict=False):
        if len(re.findall(r"\d{3}[.,]\d", line)) < _FEWEST_IN_ROW:
            continue
        separator = find_separator(line)
        cells = [_PREFIX.sub("", cell.strip()) for cell in split_cells([line], separator)[0]]
        while not cells[-1]:
            cells.pop()
        n_names = next((at for at, cell in enumerate(cells) if is_number(cell)), len(cells))
        if len(cells) - n_names < _FEWEST_IN_ROW or not all(map(is_number, cells[n_names:])):
            continue
        if n_names > 1 and FAULTY_NUMBER.search(cells[n_names - 1]) and any(cells[:n_names]):
            raise InputError(f"line {number}: the m/z '{cells[n_names - 1][:40]}' is not a number")
        mz = _numbers(cells[n_names:], number)
        is_headed = n_names and all(not c or role_of(c).kind != UNKNOWN for c in cells[:n_names])
        if is_ordered(mz) and (look_like_masses(np.sort(mz)) or is_headed or is_sampled_evenly(mz)):
            below = Grid.below(text, number, separator)
            return _below_masses(cells[:n_names], mz, cells[n_names:], below)
        return None
    return None


def _below_masses(
    corner: Sequence[str], mz: Floats, mz_cells: Sequence[str], grid: Grid
) -> list[Spectrum] | None:
    n_names = len(corner)
    if not grid.rows:
        return [Spectrum(mz)] if any(corner) else None
    rows = [
        _numbers(row[n_names:], line, "value", mz_cells[:50])
        for row, line in zip(grid.rows, grid.lines, strict=True)
        if n_names or all(is_number(cell) for cell in row if cell)
    ]
    if len(rows) < len(grid.rows):
        return None
    names = [" ".join(row[:n_names]).strip() for row in grid.rows]
    filled = [row[~np.isnan(row)] for row in rows]
    are_masses = [
        role_of(name).kind != INTENSITY
        and may_be_masses(row)
        and (is_ordered(row) or look_like_masses(row))
        for name, row in zip(names, filled, strict=True)
    ]
    if any(are_masses):
        if not any(corner):
            return None
        if not all(are_masses) or (any(names) and not all(map(is_text, names))):
            line = grid.lines[are_masses.index(True)]
            raise InputError(f"line {line} may hold masses or heights; put the peaks in columns")
        if not any(names):  # a label, and a list that is wrapped
            return [Spectrum(np.concatenate([mz, *filled]))]
        lists = zip([" ".join(corner), *names], [mz, *filled], strict=True)
        return [Spectrum(masses, id=name) for name, masses in lists]
    if not n_names and look_like_masses(np.array([mz[0], *(row[0] for row in rows)])):
        return None  # an ordinary table, whose first row rises by chance
    return list(_heights_in_rows(mz, rows, names, grid))


def _heights_in_rows(
    mz: Floats, rows: Sequence[Floats], names: Sequence[str], grid: Grid
) -> Iterator[Spectrum]:
    is_profile = is_sampled_evenly(mz)
    named_heights = [name for name in names if role_of(name).kind == INTENSITY]
    for name, heights, line in zip(names, rows, grid.lines, strict=True):
        if len(heights) < len(mz) or not np.isnan(heights[len(mz) :]).all():
            raise InputError(f"line {line} has {len(heights)} heights for {len(mz)} masses")
        if name not in named_heights and any(not role_of(n).label for n in named_heights):
            continue  # one spectrum, with rows such as S/N beside its intensities
        heights = heights[: len(mz)]
        is_there = ~np.isnan(heights) & (is_profile | (heights != 0))
        yield Spectrum(mz[is_there], heights[is_there], name)

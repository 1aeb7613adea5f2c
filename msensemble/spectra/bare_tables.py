"""Finds the layout of a table that has no column headed m/z, from its numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..io.table_reader import (
    MOST_TITLE_ROWS,
    content_lines,
    find_separator,
    head,
    is_number,
    split_cells,
)
from .column_roles import INTENSITY, MZ, SPOT, UNKNOWN, role_of
from .grid import FAULTY_NUMBER, Column, Grid, cell_at
from .mass_likeness import SAME_PEAK, are_same_peaks, is_rising, look_like_masses, may_be_masses
from .unmarked_spectra import other_heights

_ROWS_SAMPLED = 50
_FAULTY_FIRST_MASS = re.compile(
    r"#[A-Z/0]+[!?]|#?n/?an?|-?inf\w*|(\w+ )?\d{3,5}[.,]\d{2,}\S*", re.I
)
_HIGHEST_CHARGE = 9
_LEAST_MEDIAN_MZ = 100
_FLIGHT_TIME_FIT = 0.99999  # correlation with the root of m/z


def bare_grid(text: str) -> Grid | None:
    """From the first row of numbers on, with no headings."""
    lines, numbers = content_lines(head(text))
    first = _first_row([line if _is_row_of_numbers(line) else "" for line in lines])
    if first is None:
        return _named_rows(text, lines, numbers)
    sample = [line.strip() for line in lines[first:][:_ROWS_SAMPLED] if _is_row_of_numbers(line)]
    separator = find_separator("\n".join(sample))
    rows = split_cells(lines[first:][:_ROWS_SAMPLED], separator)
    widths = [sum(map(is_number, row)) for row in rows]
    is_whole = lines[first].strip(' \t;|,"').isdecimal()
    if is_whole and len(rows) > 2 and min(widths[1:]) > 1:  # the number of peaks, or of the spot
        first, rows = first + 1, rows[1:]
    if separator == "," and widths[-1] > 2 and not re.search(r'[."]', "".join(sample)):
        raise InputError(
            f"line {numbers[first]}: its commas may be decimal marks or separators; "
            "save the numbers with a decimal point"
        )
    (above,) = split_cells(lines[first - 1 : first], separator) or [[]]
    at = next((column for column, cell in enumerate(rows[0]) if cell.strip()), 0)
    if len(above) == len(rows[0]) > at + 1 and is_number(above[at + 1]):
        # A faulty m/z is to be reported, and a name that stands only in the first row is needed.
        first -= bool(FAULTY_NUMBER.search(above[at]))
    elif len(above) == len(rows[0]) > 2 and sum(map(is_number, above)) >= widths[0] - 1 > 0:
        first -= 1
    elif first and widths[0] == 1 and _FAULTY_FIRST_MASS.fullmatch(lines[first - 1].strip()):
        raise InputError(f"line {numbers[first - 1]}: the m/z '{lines[first - 1]}' is not a number")
    return Grid.below(text, numbers[first] - 1, separator)


def _first_row(numeric: Sequence[str]) -> int | None:
    """A title may be a whole number too, but then no run of numbers follows it."""
    if sum(map(bool, numeric)) < min(3, len(numeric) / 2):
        return None
    starts = (
        row
        for row, line in enumerate(numeric[:MOST_TITLE_ROWS])
        if line and (all(numeric[row : row + 3]) or re.search(r"\d[.,]\d", line))
    )
    return next(starts, None)


def _named_rows(text: str, lines: Sequence[str], numbers: Sequence[int]) -> Grid | None:
    """Rows such as "A1,842.51,1500". Other tables start with names too, so masses must follow."""
    pattern = re.compile(r'[^\t;|, ]+[\t;|, ]+"?\d[\d.,]*[.,]\d')
    first = next((row for row, line in enumerate(lines) if pattern.match(line)), None)
    if first is None:
        return None
    separator = find_separator("\n".join(lines[first:][:_ROWS_SAMPLED]))
    grid = Grid.below(text, numbers[first] - 1, separator)
    if len(grid.columns) < 2 or 2 * len(set(grid.columns[0].cells)) > len(grid.rows):
        return None
    masses = grid.columns[1].values
    return grid if masses is not None and look_like_masses(masses) else None


def _is_row_of_numbers(line: str) -> bool:
    cells = re.split(r'[\s,;|"]+', line.strip(' \t,;|"'), maxsplit=2)
    return all(is_number(cell) and cell.count(".") < 2 for cell in cells[:2])  # no date


def with_headings(grid: Grid) -> Grid:
    """Heads the columns by the line above, if that helps, and else by what they hold."""
    numeric = grid.with_rows(
        [n for n, row in enumerate(grid.rows) if _is_data(row, grid.separator)]
    )
    columns = [column for column in numeric.columns if any(column.cells)]
    if not columns:
        return replace(grid, headings=[MZ])
    masses = _mass_column(columns)
    headings = [""] * len(numeric.columns)
    for column in columns[: columns.index(masses)]:
        if 2 * len(set(column.cells)) <= len(column.cells) and not _counts_rows(column):
            headings[column.place] = SPOT
        else:
            headings[column.place] = "index"
    lists = _mass_columns(masses, columns)
    if len(lists) == 1 or len(lists) >= len(numeric.rows):
        _refuse_masses_along_rows(masses, columns)
    above = _line_above(grid, len(headings))
    if any(role_of(heading).kind == MZ for heading in above) or _is_wide(above, masses, lists):
        if not any(role_of(heading).kind == MZ for heading in above):
            above[masses.place] = MZ
        return replace(grid, headings=above, n_title_lines=grid.n_title_lines - 1)
    if len(lists) > 1 and not _are_side_by_side(lists, columns, above):
        raise InputError(
            f"{lists[1]} may hold more masses; head each list's column 'm/z', "
            "and that of its heights 'intensity'"
        )
    for own, end in zip(lists, [*(c.place for c in lists[1:]), len(headings)], strict=True):
        label = cell_at(above, own.place) if len(lists) > 1 else ""
        headings[own.place] = f"{MZ} ({re.sub(r'[][()]', '', label)})" if label else MZ
        _head_heights(own, [c for c in columns if own.place < c.place < end], headings)
    return replace(grid, headings=headings)


def _refuse_masses_along_rows(masses: Column, columns: Sequence[Column]) -> None:
    """Such as masses and heights in turn, with a line for each spot."""
    if (mz := masses.values) is None:
        return
    later = (column.values for column in columns if column.place > masses.place)
    numeric = [
        mz,
        *(values for values in later if values is not None and not _describes(mz, values)),
    ]
    for row, line in zip(
        zip(*numeric, strict=True), columns[0].lines[:_ROWS_SAMPLED], strict=False
    ):
        for values in (np.array(row[::2]), np.array(row[1::2])):
            values = values[~np.isnan(values)]
            if len(values) > 2 and may_be_masses(values) and np.ptp(values) > SAME_PEAK * values[0]:
                raise InputError(
                    f"line {line} may hold several masses; give each peak a line of its own, "
                    "or head the columns 'm/z' and 'intensity'"
                )


def _is_data(row: Sequence[str], separator: str) -> bool:
    if separator == " " and not is_number(row[0]):
        return any(re.fullmatch(r"[\d.,]+[.,]\d+", cell) for cell in row)
    first = next(filter(None, row), "")
    return is_number(first) or any(re.fullmatch(r"[\d.,]+[.,]\d+", cell) for cell in row)


def _counts_rows(column: Column) -> bool:
    return column.values is not None and bool((np.diff(column.values) == 1).mean() > 0.5)


def _mass_column(columns: Sequence[Column]) -> Column:
    """The first, but for names and row numbers before a column with decimals."""
    for column in columns:
        if any(
            re.fullmatch(r"[-+\d.,'’ ]*\d[.,]0*[1-9][-+\d.,eE]*", cell) for cell in column.cells
        ):
            return column
        values = column.values
        if values is None:
            continue
        is_distinct = 2 * len(set(column.cells)) > len(values)
        is_heavy = np.nanmedian(values) >= _LEAST_MEDIAN_MZ
        if is_distinct and is_heavy and (len(values) < 3 or not _counts_rows(column)):
            return column
    return columns[0]


def _mass_columns(masses: Column, columns: Sequence[Column]) -> list[Column]:
    """`masses`, and each later column that holds further ones."""
    if (mz := masses.values) is None:
        return [masses]
    later = [c for c in columns if c.place > masses.place and c.values is not None]
    found = [masses]
    for column in later:
        values = np.asarray(column.values)
        is_axis = column.place > found[-1].place + 1 and column.cells == masses.cells
        is_third = column.place > found[-1].place + 1
        is_further = not _describes(mz, values) and column.may_hold_masses_as(masses, is_third)
        if is_axis or is_further:
            found.append(column)
    return found


def _describes(mz: Floats, values: Floats) -> bool:
    """Whether these are the bounds of the peaks, or their flight times."""
    if len(mz) > 3 and are_same_peaks(mz, values):
        return True
    if len(mz) < 5 or np.ptp(mz) < 0.1 * mz.max() or not np.ptp(values) > 0 or not mz.min() > 0:
        return False
    with np.errstate(all="ignore"):
        return bool(np.corrcoef(np.sqrt(mz), values)[0, 1] > _FLIGHT_TIME_FIT)


def _line_above(grid: Grid, width: int) -> list[str]:
    """Its cells, if there is one for each column."""
    (cells,) = split_cells(grid.text_lines[: grid.n_title_lines][-1:], grid.separator) or [[]]
    cells = [cell.strip() for cell in cells]
    if grid.separator == " " and not all(re.search(r"\d", cell) for cell in cells[1:]):
        return []  # the words of a title
    if grid.separator == " " and len(cells) > max(width, 2) and role_of(cells[0]).kind == MZ:
        raise InputError(
            f"line {grid.lines[0]} lacks a cell, and blanks do not show which; use tabs"
        )
    return cells if len(cells) == width > 1 and any(cells[1:]) else []


def _is_wide(above: Sequence[str], masses: Column, lists: Sequence[Column]) -> bool:
    """Whether the line above names two or more columns of heights after their spots."""
    roles = [role_of(heading).kind for heading in above[masses.place + 1 :] if heading]
    if len(lists) > 1 or len(roles) < 2:
        return False
    if INTENSITY in roles or SPOT in roles:
        return True
    names = [h for h in above[masses.place + 1 :] if h and role_of(h).kind == UNKNOWN]
    if len(names) > 1 and above[masses.place] and not all(re.search(r"\d", n) for n in names):
        raise InputError(
            f"'{names[0][:40]}' and '{names[1][:40]}' may be spots; head the masses 'm/z', "
            "and the heights 'intensity' if there is only one spot"
        )
    return len(names) > 1


def _are_side_by_side(
    lists: Sequence[Column], columns: Sequence[Column], above: Sequence[str]
) -> bool:
    """Lists of one shape. With neither heights nor names, they might as well be one list."""
    starts = [columns.index(column) for column in lists]
    widths = set(np.diff([*starts, len(columns)]).tolist())
    are_named = all(cell_at(above, column.place) for column in lists)
    masses = [
        values[~np.isnan(values)] for column in lists if (values := column.values) is not None
    ]
    # A short column may pass for masses by its decimals alone, and yet hold another spot's heights.
    are_alike = all(is_rising(mz) or look_like_masses(mz) for mz in masses[1:])
    return len(widths) == 1 and (are_named or (widths != {1} and are_alike))


def _head_heights(masses: Column, later: Sequence[Column], headings: list[str]) -> None:
    """The first column that is no bound, flight time or charge, as Sciex and Bruker put those."""
    mz, later = masses.values, list(later)
    has_passed_one = False
    while later and mz is not None and (values := later[0].values) is not None:
        is_charge = np.isin(values, range(_HIGHEST_CHARGE + 1)).all() and len(later) > 1
        is_charge &= has_passed_one or (len(values) > 3 and (values == 1).all())
        if not (is_charge or _describes(mz, values)):
            break
        headings[later.pop(0).place], has_passed_one = "charge" if is_charge else "comment", True
    if not later or not any(map(is_number, later[0].cells)):
        return
    heights = later.pop(0)
    headings[heights.place] = INTENSITY
    if heights.values is None or mz is None:
        return
    is_absent = ~np.isnan(mz) & (np.nan_to_num(heights.values) == 0)
    for column in later:
        if column.values is not None and (column.values[is_absent] > 0).sum() > 1:
            raise InputError(
                f"{column} may be another spot; head the columns 'm/z' and the spots' names"
            )
    numeric = [column for column in later if column.values is not None]
    at = other_heights(mz, heights.values, [np.asarray(column.values) for column in numeric])
    if at is not None and not has_passed_one:
        raise InputError(
            f"{numeric[at]} may be another spot; head the columns 'm/z' and the spots' names, or "
            "'m/z', 'intensity' and what the others hold, such as 'area'"
        )

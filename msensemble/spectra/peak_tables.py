"""Spectra from a table in text, with or without a header.

A table becomes a `Grid` with headings, its own or ones that its numbers suggest. That is cut into
the lists that stand side by side and one below the other, and each list is split by its columns.
"""

import gc
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..io.table_reader import find_decimal_mark, find_header, find_separator, head, is_number
from .bare_tables import bare_grid, with_headings
from .column_roles import HEADINGS, INTENSITY, MZ, SPOT, role_of
from .grid import Grid, cell_at, count_masses
from .mass_likeness import is_ordered, may_be_masses
from .spectrum import NotSpectraError, Spectrum, refuse_too_many_points
from .table_columns import spectra_in_columns
from .table_parts import one_below_the_other, side_by_side
from .table_rows import masses_across_lines, spectra_in_rows

_PLAIN_LIST = re.compile(r"(?:\d{3,}+\.\d++[\t ,;]\d++(?:\.\d++)?+,?+(?:\r?\n|\Z))++\s*", re.ASCII)
_PLAIN_HEADER = re.compile(r"(COM=.*|(m/?z|mass)[\t ,;](int|intensity|height|area),?\r?)\n", re.I)
_LONGEST_PLAIN_LIST = 100_000  # characters; beyond, pandas is quicker
_MOST_NUMBERS_IN_PAIR = 8  # runs of digits in an m/z and its height, with exponents and blanks
_PEAK_LINE = re.compile(r'[\s"]*\d{3,}[.,]\d+[\s\d.,;|"]*')
_MAIN_HEADINGS = {kind: HEADINGS[kind] for kind in (MZ, INTENSITY, SPOT)}


def read_peak_table(text: str) -> Iterator[Spectrum]:
    """One spectrum or, if the table holds several, each of them.

    Args:
        text: Masses, and perhaps intensities, in any of the layouts of docs/inputs.md.

    Returns:
        The spectra, in the order of the table.

    Raises:
        NotSpectraError: If the text has no column of m/z values.
        InputError: If it has one, and a row is faulty or a column may mean more than one thing.
    """
    if spectrum := _read_plain_list(text):
        yield spectrum
        return
    text = unicodedata.normalize("NFKC", text)
    start = head(text)
    if len(text) > len(start) and (spectrum := _read_long_list(text, start)):
        yield spectrum
        return
    with _garbage_collection_paused():
        spectra = _read_any_layout(text)
    yield from spectra


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """A long table is very many lists and no cycles. Looking through them would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_any_layout(text: str) -> list[Spectrum]:
    if (grid := _headed_grid(text)) is None:
        if spectra := spectra_in_rows(text):
            return spectra
        if (grid := bare_grid(text)) is None:
            raise NotSpectraError("it holds no column of m/z values")
        if spectrum := masses_across_lines(grid):
            _refuse_peaks_above(grid)
            return [spectrum]
        grid = with_headings(grid)
    _refuse_peaks_above(grid)
    spectra = [
        replace(spectrum, id=" ".join(filter(None, (upper, left, spectrum.id))))
        for upper, block in one_below_the_other(grid)
        for left, part in side_by_side(block)
        for spectrum in spectra_in_columns(part)
    ]
    has_heights = any(r.kind == INTENSITY and not r.label for r in map(role_of, grid.headings))
    if grid.separator == " " and (len(spectra) > 1 or not has_heights):
        _refuse_shifted_cells(grid)
    return spectra


def _headed_grid(text: str) -> Grid | None:
    if (layout := find_header(text, _MAIN_HEADINGS)) is None:
        return None
    headings = layout.header.headings
    sample = Grid.below(head(text), layout.n_lines_above, layout.separator, headings)
    at = layout.positions[MZ]
    if sample.rows and not any(is_number(cell_at(row, at)) for row in sample.rows[:3]):
        return None  # a title, such as "Mass; of spot A1"
    if sum(bool(re.fullmatch(r"\d{3,}[.,]\d+", heading)) for heading in headings) > 2:
        return None  # the masses stand in this row
    if SPOT not in layout.positions:
        refuse_too_many_points(text.count("\n") - layout.n_lines_above)
    is_all = len(text) == len(head(text))
    grid = sample if is_all else Grid.below(text, layout.n_lines_above, layout.separator, headings)
    for row, line in zip(grid.rows, grid.lines, strict=True):
        if any(map(is_number, row[len(headings) :])) and is_number(cell_at(row, at)):
            if len(headings) == 1:
                return None
            raise InputError(f"line {line} has more cells than the header")
    return grid


def _refuse_peaks_above(grid: Grid) -> None:
    above = grid.text_lines[: grid.n_title_lines]
    peaks = [number for number, line in enumerate(above, 1) if _PEAK_LINE.fullmatch(line)]
    lists = [number for number, line in enumerate(above, 1) if count_masses(line) > 2]
    if lists or len(peaks) > 1:
        raise InputError(f"line {(lists or peaks)[0]} may hold peaks, but stands above the table")


def _refuse_shifted_cells(grid: Grid) -> None:
    """Between blanks an empty cell leaves no trace, and those after it move to the left."""
    for row, line in zip(grid.rows, grid.lines, strict=True):
        if len(row) < len(grid.headings) and any(re.search(r"\d[.,]\d", cell) for cell in row):
            raise InputError(
                f"line {line} lacks a cell, and blanks do not show which; separate them by tabs"
            )


def _read_plain_list(text: str) -> Spectrum | None:
    """The usual peak list, quickly. None for anything that needs a closer look."""
    if header := _PLAIN_HEADER.match(text):
        text = text[header.end() :]
    if len(text) > _LONGEST_PLAIN_LIST or not _PLAIN_LIST.fullmatch(text):
        return None
    values = np.array(text.replace(",", " ").replace(";", " ").split(), float)
    mz, intensity = values[::2], values[1::2]
    if (mz[1:] < mz[:-1]).any() or may_be_masses(intensity):
        return None
    return Spectrum(mz, intensity)


class _Start(NamedTuple):
    """The first rows of a long table, and how they are written."""

    spectrum: Spectrum
    n_lines_above: int
    separator: str
    decimal_mark: str


def _read_start(start: str) -> _Start | None:
    if spectrum := _read_plain_list(start):
        last_row = start.rstrip().rpartition("\n")[2]
        return _Start(spectrum, bool(_PLAIN_HEADER.match(start)), find_separator(last_row), ".")
    if len(re.findall(r"\d[\d.,]*", start.rstrip().rpartition("\n")[2])) > _MOST_NUMBERS_IN_PAIR:
        return None
    try:
        (spectrum,) = _read_any_layout(start)
        grid = _headed_grid(start) or bare_grid(start)
        if grid is None or not 0 < len(spectrum.mz) <= len(grid.rows):
            return None
        mark = find_decimal_mark([cell for row in grid.rows for cell in row])
    except (InputError, ValueError):
        return None
    return _Start(spectrum, grid.lines[-len(spectrum.mz)] - 1, grid.separator, mark)


def _read_long_list(text: str, first_lines: str) -> Spectrum | None:
    """Two long columns of numbers that go on as they start. None for anything else."""
    start = _read_start(first_lines)
    if start is None or (sample := start.spectrum).intensity is None:
        return None
    refuse_too_many_points(text.count("\n") - start.n_lines_above)
    import pandas as pd

    n_above = sum(map(len, first_lines.splitlines(keepends=True)[: start.n_lines_above]))
    try:
        cells = pd.read_csv(
            io.BytesIO(text[n_above:].encode()),
            sep=r"\s+" if start.separator == " " else start.separator,
            decimal=start.decimal_mark,
            header=None,
            dtype=float,
        ).to_numpy()
    except ValueError:
        return None
    columns = [column for column in cells.T if not np.isnan(column).all()]
    if len(columns) != 2 or np.isnan(columns).any():
        return None
    (mz, intensity), n_sampled = columns, len(sample.mz)
    goes_on = np.allclose([mz[:n_sampled], intensity[:n_sampled]], [sample.mz, sample.intensity])
    return replace(sample, mz=mz, intensity=intensity) if goes_on and is_ordered(mz) else None

"""Reads the columns that are needed from text, a workbook or Parquet."""

import io
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...io.files import read_text
from ...io.headings import Header
from ...io.table_reader import Layout, find_header
from ...io.workbooks import WORKBOOK_SUFFIXES, read_sheets
from . import mztab
from .columns import Columns
from .formats import SEQUENCE_KEYS, recognise
from .unwanted import CONTAMINANT_FLAGS, DECOY_FLAGS

_HEADINGS = {"sequence": SEQUENCE_KEYS}


def read_export(path: Path) -> dict[str, Columns | None]:
    """By sheet, with None for one that is no peptide table. Other files have one, called ""."""
    sheets: dict[str, Columns | None]
    if path.suffix.lower() == ".parquet":
        sheets = {"": _read_parquet(path)}
    elif path.suffix.lower() in WORKBOOK_SUFFIXES:
        tables = {name: _from_text(text) for name, text in read_sheets(path) if text.strip()}
        sheets = {name: table and replace(table, separator=None) for name, table in tables.items()}
    else:
        sheets = {"": _from_text(read_text(path))}
    if not any(sheets.values()):
        raise InputError("no line names the columns of a peptide table: sequence and intensity")
    return sheets


def _read_parquet(path: Path) -> Columns:
    try:
        names = import_module("pyarrow.parquet").read_schema(path).names
        needed = _needed_columns(Header(tuple(names)))
        columns = None if needed is None else [names[at] for at in needed]
        return Columns.from_frame(pd.read_parquet(path, columns=columns))
    except ImportError:
        raise InputError("Parquet needs pyarrow: pip install 'msensemble[parquet]'") from None
    except ValueError:
        raise InputError("this is not Parquet, or it is damaged") from None


def _from_text(text: str) -> Columns | None:
    text, n_lines_cut = mztab.peptide_section(text) if mztab.is_mztab(text) else (text, 0)
    layout = find_header(text, _HEADINGS, _names_intensities)
    layout = layout or find_header(text, _HEADINGS, _may_name_runs)
    if layout is None:
        return None
    cells = read_cells(text, layout, _needed_columns(layout.header))
    return Columns(cells.set_axis(cells.index + n_lines_cut), layout.separator)


def _names_intensities(header: Header) -> bool:
    export = recognise(header)
    return export is not None and bool(export.signature or export.intensity(header))


def _may_name_runs(header: Header) -> bool:
    return len(header) > 1 and recognise(header) is not None


def _needed_columns(header: Header) -> list[int] | None:
    """None is all: a user's table is read whole, which also shows up a row with too many cells."""
    export = recognise(header)
    if export is None or export.is_laid_out_by_user:
        return None
    keys = [*export.sequence, *export.protein, *export.run, *export.precursor]
    keys += [*DECOY_FLAGS, *CONTAMINANT_FLAGS]
    needed = {at for key in keys if (at := header.position([key])) is not None}
    for pattern in (*export.signature, *export.q_values, *export.also_reads):
        needed.update(header.matching([pattern]))
    return sorted({*needed, *export.intensity(header)})


class _Rows(io.TextIOBase):
    """One line, then a text from `start` on. A StringIO would take four bytes for a character."""

    def __init__(self, first_line: str, text: str, start: int) -> None:
        self._first_line, self._text, self._at = first_line, text, start
        self._line_ends = io.IncrementalNewlineDecoder(None, translate=True)

    def read(self, size: int | None = -1) -> str:
        end = len(self._text) if size is None or size < 0 else self._at + size
        part = self._first_line + self._text[self._at : end]
        self._first_line, self._at = "", end
        return self._line_ends.decode(part, final=end >= len(self._text))


def read_cells(text: str, layout: Layout, positions: list[int] | None = None) -> pd.DataFrame:
    """These columns or all, as text, indexed by line number."""
    # The first row tells pandas how many cells a row may have.
    first_row = layout.separator.join("-" * len(layout.header))
    try:
        cells = pd.read_csv(
            _Rows(f"{first_row}\n", text, layout.start_of_rows(text)),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            usecols=positions,
            header=None,
            dtype="string",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=layout.separator != "\t",
        )
    except ValueError as error:
        cause = str(error).rpartition(": ")[2].strip()
        raise InputError(f"the table is damaged ({cause})") from None
    cells.columns = [layout.header.headings[at] for at in cells.columns]
    return cells.set_axis(cells.index + layout.n_lines_above).iloc[1:]

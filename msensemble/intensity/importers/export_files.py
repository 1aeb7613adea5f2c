"""Reads the columns that are needed from a file of text or Parquet."""

import io
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...io.files import read_text
from ...io.headings import Header
from ...io.table_reader import Layout, find_header
from . import mztab
from .columns import Columns
from .formats import FORMATS, recognise
from .unwanted import CONTAMINANT_FLAGS, DECOY_FLAGS

_HEADINGS = {"sequence": sorted({key for export in FORMATS for key in export.sequence})}


def read_export(path: Path) -> Columns:
    if path.suffix.lower() == ".parquet":
        try:
            return Columns(pd.read_parquet(path))
        except ImportError:
            raise InputError("Parquet needs pyarrow: pip install 'msensemble[parquet]'") from None
        except ValueError:
            raise InputError("this is not Parquet, or it is damaged") from None
    text = read_text(path)
    text, n_lines_cut = mztab.peptide_section(text) if mztab.is_mztab(text) else (text, 0)
    layout = find_header(text, _HEADINGS, _heads_peptide_table)
    if layout is None:
        raise InputError("no line names the columns of a peptide table: sequence and intensity")
    cells = _read_cells(text, layout)
    return Columns(cells.set_axis(cells.index + n_lines_cut))


def _heads_peptide_table(header: Header) -> bool:
    export = recognise(header)
    return export is not None and bool(export.signature or header.matching(export.intensity))


def _needed_columns(header: Header) -> list[int] | None:
    """None is all: a plain table is read whole, which shows up a row with too many cells."""
    export = recognise(header)
    if export is None or not export.signature:
        return None
    keys = [*export.signature, *export.sequence, *export.protein, *export.run, *export.precursor]
    keys += [*export.q_value, *DECOY_FLAGS, *CONTAMINANT_FLAGS, "modifications"]
    named = {at for key in keys if (at := header.position([key])) is not None}
    return sorted({*named, *header.matching(export.intensity)})


def _read_cells(text: str, layout: Layout) -> pd.DataFrame:
    """As text, indexed by line number."""
    # The first row tells pandas how many cells a row may have.
    first_row = layout.separator.join("-" * len(layout.header))
    try:
        cells = pd.read_csv(
            io.StringIO(f"{first_row}\n{layout.text_of_rows(text)}", None),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            usecols=_needed_columns(layout.header),
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
        )
    except ValueError as error:
        cause = str(error).rpartition(": ")[2].strip()
        raise InputError(f"the table is damaged ({cause})") from None
    cells.columns = [layout.header.headings[at] for at in cells.columns]
    return cells.set_axis(cells.index + layout.n_lines_above).iloc[1:]

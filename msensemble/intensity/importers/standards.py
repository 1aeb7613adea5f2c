"""Reads the known amounts of standard proteins."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import PathLike, naming, read_text
from ...io.table_reader import find_header
from ...io.workbooks import WORKBOOK_SUFFIXES, read_sheets
from . import plain
from .columns import Columns
from .export_files import read_cells
from .scale import scale_in_heading
from .unwanted import is_total

HEADINGS = {
    "protein": [*plain.TABLE.protein, "id", "name"],
    "amount": ["amount", "knownamount", "fmol", "pmol", "concentration", "quantity"],
}


def read_standards(source: PathLike | Mapping[str, float]) -> dict[str, float]:
    """Amounts by protein, from a mapping or a table with the columns protein and amount."""
    if not isinstance(source, str | os.PathLike):
        return _checked(list(source.items()))
    path = Path(source)
    with naming(path):
        is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
        texts = [text for _, text in read_sheets(path)] if is_workbook else [read_text(path)]
        pairs = []
        for text in texts:
            layout = find_header(text, HEADINGS)
            if layout and len(layout.positions) == len(HEADINGS):
                separator = None if is_workbook else layout.separator
                pairs += _proteins_and_amounts(Columns(read_cells(text, layout), separator))
        if not pairs:
            raise InputError("standards need the columns protein and amount, with rows below")
        return _checked(pairs)


def _proteins_and_amounts(table: Columns) -> list[tuple[str, float]]:
    header = table.header
    at = header.position(HEADINGS["amount"])
    assert at is not None
    name = header.keys_without_units[at]
    if sum(bool(re.fullmatch(rf"{name}\d*", key)) for key in header.keys_without_units) > 1:
        raise InputError(f"several columns are called '{name}'; keep the one that is meant")
    if scale_in_heading(header.headings[at]):
        raise InputError(f"'{header.headings[at]}' holds logarithms; give the amounts themselves")
    proteins = table.text(*HEADINGS["protein"])
    is_comment = table.text_at(0).str.startswith("#")
    is_empty = (proteins.str.strip("`") == "") & ~table.text_at(at).str.contains(r"\d")  # or units
    table = table[~(is_comment | is_empty | is_total(proteins) | is_total(table.text_at(0)))]
    if len(units := table.text("unit", "units").str.lower().unique()) > 1:
        raise InputError(f"the amounts are in '{units[0]}' and '{units[1]}'; give all in one unit")
    proteins = table.text(*HEADINGS["protein"])
    if (proteins == "").any():
        raise InputError(f"line {(proteins == '').idxmax()}: the amount has no protein")
    table.refuse_doubtful_points([at])
    return list(zip(proteins, table.numbers([at], "amount")[:, 0].tolist(), strict=True))


def _checked(pairs: list[tuple[str, float]]) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for protein, amount in pairs:
        if not 0 < amount < np.inf:
            raise InputError(f"the amount of the standard '{protein}' must be a number above 0")
        if amounts.setdefault(protein, amount) != amount:
            raise InputError(f"the standard '{protein}' has two different amounts")
    if not amounts:
        raise InputError("there is no standard")
    return amounts

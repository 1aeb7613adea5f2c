"""Writes tables as tab-separated text that stays text in a spreadsheet."""

import re
from pathlib import Path
from typing import IO

import pandas as pd

# A spreadsheet would run a cell that starts like this. An apostrophe before it marks it as text.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_MASS_COLUMNS = ("mz", "observed_mz")


def write_table(table: pd.DataFrame, target: Path | IO[str], header: bool = True) -> None:
    """Masses get five decimals, other numbers six digits."""
    formatted = table.assign(**{name: _formatted(table[name]) for name in table})
    formatted.to_csv(target, sep="\t", index=False, header=header, lineterminator="\n")


def _formatted(column: pd.Series) -> pd.Series | list[str]:
    if column.dtype.kind == "f":
        layout = "%.5f" if column.name in _MASS_COLUMNS else "%.6g"
        return [layout % value if value == value else "" for value in column.tolist()]
    if column.dtype.kind in "iub" or not any(map(_FORMULA.match, column.dropna().unique())):
        return column
    return column.str.replace(_FORMULA, "'", regex=True)

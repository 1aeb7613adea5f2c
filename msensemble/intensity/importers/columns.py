"""The cells of a peptide table, handed out by the keys of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...errors import InputError
from ...io.headings import Header
from ...io.table_reader import Table, find_decimal_mark, is_number

_TRUE = ("+", "true", "1", "1.0", "yes", "wahr", "vrai")
_FALSE = ("-", "false", "0", "0.0", "no", "falsch", "faux")
# For no number. Spectronaut writes "Filtered" for an intensity, and "Profiled" for a q-value.
_NO_NUMBER = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "nd", "n.d."]
_NO_NUMBER += ["filtered", "profiled"]
_LIKE_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}"


@dataclass(frozen=True)
class Columns:
    cells: pd.DataFrame  # with the file's headings, indexed by line number
    separator: str | None = None  # None where numbers were not stored as text

    @classmethod
    def from_frame(cls, table: pd.DataFrame) -> Self:
        """Rows get the line numbers that they would have below a header."""
        return cls(table.set_axis(range(2, len(table) + 2)))

    @cached_property
    def header(self) -> Header:
        return Header(tuple(map(str, self.cells.columns)))

    def __getitem__(self, kept: pd.Series) -> Self:
        kept = kept.loc[self.cells.index]
        return self if kept.all() else replace(self, cells=self.cells[kept])

    def has(self, *choices: str) -> bool:
        return self.header.position(choices) is not None

    def text(self, *choices: str) -> pd.Series:
        """The first of these columns that is present, or empty strings."""
        if (at := self.header.position(choices)) is None:
            return pd.Series("", self.cells.index, dtype=str)
        return self.text_at(at)

    def text_at(self, at: int) -> pd.Series:
        column = self.cells.iloc[:, at]
        if not isinstance(column.dtype, pd.StringDtype):
            column = column.astype(object).where(column.notna(), "")
            column = column.map(lambda c: c.toString() if hasattr(c, "toString") else str(c))
        return column.fillna("").astype(str).str.strip()

    def first_filled(self, *choices: str) -> pd.Series:
        """In each row, the first of these columns that is not empty."""
        filled = self.text()
        for choice in filter(self.has, choices):
            filled = filled.mask(filled.isin(["", "NA", "#N/A"]), self.text(choice))
        return filled

    def is_set(self, *flags: str) -> pd.Series:
        is_set = pd.Series(False, self.cells.index)
        for flag in filter(self.has, flags):
            is_set |= self.text(flag).str.lower().isin(_TRUE)
        return is_set

    def is_denied(self, flag: str) -> pd.Series:
        """An empty cell counts as false only where others of its column are set."""
        words = self.text(flag).str.lower()
        return words.isin(_FALSE) | ((words == "") & words.isin(_TRUE).any())

    def holds_numbers(self, at: int) -> bool:
        """Whether most of its cells that are not empty do."""
        cells = self._number_cells(at)
        numbers = [is_number(cell) for cell in cells if cell != "nan"]
        return 2 * sum(numbers) > len(numbers)

    def numbers(self, positions: Sequence[int], name: str, are_small: bool = False) -> Floats:
        """A column for each position. They share one decimal mark.

        Args:
            positions: The columns.
            name: What they hold, for an error message.
            are_small: No value reaches a thousand, so that any mark is the decimal one.
        """
        values = np.empty((len(self.cells), len(positions)))
        as_text = {}
        for column, at in enumerate(positions):
            if pd.api.types.is_numeric_dtype(self.cells.dtypes.iloc[at]):
                values[:, column] = self.cells.iloc[:, at].to_numpy(float, na_value=np.nan)
            else:
                as_text[column] = self._number_cells(at)
        cells = [cell for column_cells in as_text.values() for cell in column_cells]
        if are_small:
            mark = "," if any("," in cell for cell in cells) else "."
        else:
            mark = find_decimal_mark(cells)
        lines = self.cells.index.tolist()
        for column, column_cells in as_text.items():
            values[:, column] = Table({name: column_cells}, lines).numbers(name, mark)
        return values

    def refuse_doubtful_points(self, positions: Sequence[int]) -> None:
        """Where decimals have a comma, a spreadsheet writes 98000 and 512 as 98.000 and 512."""
        if self.separator in (None, ","):  # it then puts no commas between the cells
            return
        cells = pd.concat([self.text_at(at) for at in positions])
        doubtful = cells[cells.str.fullmatch(_LIKE_THOUSANDS)]
        if doubtful.empty or cells.str.fullmatch(r"\d{4,}|[\d.]*,\d+|\d+(\.\d{3}){2,}").any():
            return
        for at in range(len(self.header)):
            cells = self.text_at(at)
            if (cells.str.fullmatch(r"\d*\.\d+") & ~cells.str.fullmatch(_LIKE_THOUSANDS)).any():
                return
        raise InputError(
            f"line {doubtful.index[0]}: '{doubtful.iloc[0]}' is ambiguous, as its point may "
            "separate thousands; save the numbers without that separator, or with four decimals"
        )

    def _number_cells(self, at: int) -> list[str]:
        cells = self.text_at(at)
        return cells.mask(cells.str.lower().isin(_NO_NUMBER), "nan").tolist()

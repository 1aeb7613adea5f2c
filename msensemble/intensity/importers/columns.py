"""The cells of a peptide table, handed out by the keys of their columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from ...arrays import Floats
from ...io.headings import Header
from ...io.table_reader import Table

_TRUE = ("+", "true", "1", "1.0", "yes")
_FALSE = ("-", "false", "0", "0.0", "no")


@dataclass(frozen=True)
class Columns:
    cells: pd.DataFrame  # with the file's headings, indexed by line number

    @classmethod
    def from_frame(cls, table: pd.DataFrame) -> Self:
        """Rows get the line numbers that they would have below a header."""
        return cls(table.set_axis(range(2, len(table) + 2)))

    @cached_property
    def header(self) -> Header:
        return Header(tuple(map(str, self.cells.columns)))

    def __getitem__(self, kept: pd.Series) -> Self:
        return type(self)(self.cells[kept.loc[self.cells.index]])

    def text(self, *choices: str) -> pd.Series:
        """The first of these columns that is present, or empty strings."""
        if (at := self.header.position(choices)) is None:
            return pd.Series("", self.cells.index, dtype=str)
        cells = self.cells.iloc[:, at].astype(object).fillna("")
        return cells.map(
            lambda c: c.toString() if hasattr(c, "toString") else str(c).strip()
        ).astype(str)

    def is_set(self, *flags: str) -> pd.Series:
        return self.text(*flags).str.lower().isin(_TRUE)

    def is_denied(self, flag: str) -> pd.Series:
        """An empty cell counts as false only where others of its column are set."""
        words = self.text(flag).str.lower()
        return words.isin(_FALSE) | ((words == "") & words.isin(_TRUE).any())

    def numbers(self, at: int, name: str) -> Floats:
        column = self.cells.iloc[:, at]
        if pd.api.types.is_numeric_dtype(column):
            return column.to_numpy(float, na_value=float("nan"))
        cells = column.astype(object).fillna("").astype(str).str.strip()
        cells = cells.mask(cells.str.lower().isin(["", "null", "filtered", "none", "-"]), "nan")
        return Table({name: cells.tolist()}, column.index.tolist()).numbers(name)

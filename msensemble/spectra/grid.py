"""The cells of a peak table, all of them, so that none is passed over unseen."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import Self

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..io.table_reader import (
    Table,
    content_lines,
    find_decimal_mark,
    is_number,
    is_total,
    table_rows,
)
from .column_roles import Role, role_of
from .mass_likeness import is_ordered, look_like_masses, may_be_masses

FAULTY_NUMBER = re.compile(r"\d[.,]\d|^(#[\w/]+[!?]?|n/?an?|-?inf(inity)?|)$", re.IGNORECASE)
_ROWS_SAMPLED = 50
_TOO_FEW_TO_TELL = 16  # rows


@dataclass(frozen=True)
class Column:
    heading: str
    place: int  # from 0
    cells: list[str]
    lines: list[int]
    other_cells: list[str]  # of the table; they settle a decimal mark that its own leave open

    def __str__(self) -> str:
        return f"the column '{self.heading[:40]}'" if self.heading else f"column {self.place + 1}"

    @cached_property
    def role(self) -> Role:
        return role_of(self.heading)

    def numbers(self, what: str) -> Floats:
        """NaN for an empty cell. An error calls the value `what`."""
        return self._parsed(what) if self.values is None else self.values

    def _parsed(self, what: str) -> Floats:
        mark = find_decimal_mark(chain(self.cells, self.other_cells))
        return Table({what: self.cells}, self.lines).numbers(what, mark)

    @property
    def decimals(self) -> int:
        """The most that one of its first cells has."""
        fractions = re.findall(r"[.,](\d+)$", "\n".join(self.cells[:_ROWS_SAMPLED]), re.MULTILINE)
        return max(map(len, fractions), default=0)

    def may_hold_masses_as(self, masses: "Column", is_third: bool) -> bool:
        """A short column proves nothing. Beyond the first two, it is enough that it is alike."""
        if (values := self.values) is None or (mz := masses.values) is None:
            return False
        values, mz = values[~np.isnan(values)], mz[~np.isnan(mz)]
        if is_third and len(values) < _TOO_FEW_TO_TELL and self.decimals >= masses.decimals > 1:
            return may_be_masses(values)
        return look_like_masses(values, order_counts=is_ordered(mz))

    @cached_property
    def values(self) -> Floats | None:
        """None unless it holds numbers and nothing else."""
        try:
            return self._parsed("value") if any(map(is_number, self.cells)) else None
        except InputError:
            return None


@dataclass(frozen=True)
class Grid:
    headings: Sequence[str]  # empty ones where the table has none
    rows: list[list[str]]
    lines: list[int]  # the number of each row's line
    separator: str
    text_lines: Sequence[str]  # the whole text, with titles, comments and empty lines
    n_title_lines: int

    @classmethod
    def below(cls, text: str, n_lines: int, separator: str, headings: Sequence[str] = ()) -> Self:
        """The table that follows `n_lines` lines, of which the last is the header, if any."""
        lines, numbers = content_lines(text)
        first = bisect_right(numbers, n_lines)
        rows, numbers = table_rows(lines[first:], numbers[first:], separator)
        rows = [list(map(str.strip, row)) for row in rows]
        # Several rows that start with "total" are the peaks of a spot of that name.
        if len(rows) > 1 and is_total(rows[-1]) and rows[-1][0] != rows[-2][0]:
            del rows[-1], numbers[-1]
        n_title_lines = n_lines - bool(headings)
        return cls(headings, rows, numbers, separator, text.splitlines(), n_title_lines)

    @cached_property
    def columns(self) -> list[Column]:
        sample = [cell for row in self.rows[:_ROWS_SAMPLED] for cell in row if cell.count(".") < 2]
        by_column = zip_longest(self.headings, *self.rows, fillvalue="")
        return [
            Column(heading, place, cells, self.lines, sample)
            for place, (heading, *cells) in enumerate(by_column)
        ]

    @property
    def title(self) -> str:
        """The last line above the table."""
        above = (as_title(line) for line in reversed(self.text_lines[: self.n_title_lines]))
        return next(filter(None, above), "")

    def with_rows(self, kept: Sequence[int]) -> Self:
        return replace(self, rows=[self.rows[r] for r in kept], lines=[self.lines[r] for r in kept])

    def with_columns(self, kept: Sequence[int]) -> Self:
        """Without the rows in which all of these are empty."""
        rows = [[cell_at(row, at) for at in kept] for row in self.rows]
        narrow = replace(self, headings=[cell_at(self.headings, at) for at in kept], rows=rows)
        return narrow.with_rows([number for number, row in enumerate(rows) if any(row)])


def cell_at(row: Sequence[str], at: int) -> str:
    return row[at] if at < len(row) else ""


def is_text(cell: str) -> bool:
    """Words, and no number with a slip in it."""
    return not (cell[:1].isdigit() or is_number(cell) or FAULTY_NUMBER.search(cell))


def count_masses(line: str) -> int:
    """In a line that is no comment or setting, the numbers that are written as masses are."""
    return 0 if re.search("[#:=]", line) else len(re.findall(r"\d{3}[.,]\d\d", line))


def as_title(line: str) -> str:
    return " ".join(re.sub(r'[\t;|,"]', " ", line).lstrip("#> ").split()).rstrip(":")

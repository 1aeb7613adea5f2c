"""Finds the columns of a table in text, whatever its separator, title rows and decimal mark."""

import csv
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from .headings import BRACKETS, Header, as_key

SEPARATORS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"[-+]?(\d[\d.,'’\s]*|[.,]\d+)([eE][-+]?\d+)?")
_COMMENT = re.compile(r'[ "]*#(?![A-Z/0]+[!?]|N/A)')  # not a spreadsheet's #DIV/0!
_THOUSANDS = re.compile(r'(?<![\w.,"])(\d{1,2}),\d{3}\.\d')
_TOTALS = ("total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "summe", "gesamt")
_BLANK = ' \t;|,"\xa0'
_HEAD_LENGTH = 100_000
MOST_TITLE_ROWS = 200
NO_HEADER = Header()
_known_header = lru_cache(32)(Header)  # the files of a plate share theirs, and its keys take time
_ROWS_CHECKED = 3  # below a line, to see whether it is their header
_GLUE = "\ue000"  # of private use, so in no heading


@dataclass(frozen=True)
class Table:
    """Cells as text, by column, with the line that each row stands on."""

    columns: dict[str, list[str]]
    line_numbers: list[int]

    def numbers(self, name: str, decimal_mark: str | None = None) -> Floats:
        """Empty cells and NA are NaN."""
        cells = self.columns[name]
        mark = decimal_mark or find_decimal_mark(cells)
        if mark == ".":
            try:
                return np.array(cells, dtype=float)
            except ValueError:
                pass
        grouping = re.compile(rf"(?<=\d)[{'.' if mark == ',' else ','}'’\s](?=\d{{3}}(?!\d))")
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if cell.lower() in ("", "na", "n/a", "#n/a", "nan"):
                continue
            try:
                values[row] = float(grouping.sub("", cell).replace(mark, "."))
            except ValueError:
                line = self.line_numbers[row]
                raise InputError(f"line {line}: the {name} '{cell[:40]}' is not a number") from None
        return values


def find_decimal_mark(cells: Iterable[str]) -> str:
    """The mark that some cell shows to be no thousands separator."""
    doubtful = None
    for cell in cells:
        if ("." not in cell and "," not in cell) or not is_number(cell):
            continue
        marks = re.findall(r"[.,]", cell)
        if len(marks) > 1 and marks[0] == marks[-1]:
            return "," if marks[0] == "." else "."
        if not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
            return marks[-1]
        if marks == [","]:
            doubtful = cell
    if doubtful:
        raise InputError(
            f"'{doubtful}' may have a decimal comma or a thousands separator; "
            "save the numbers with a decimal point"
        )
    return "."


def is_total(row: Sequence[str]) -> bool:
    """Whether a row sums up those above it."""
    return as_key(next(filter(None, row), "")) in _TOTALS


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def find_separator(rows: str) -> str:
    """Of rows of numbers. A comma separates only if nothing else does and it is in no number."""
    if found := next((separator for separator in "\t;|" if separator in rows), None):
        return found
    thousands = _THOUSANDS.findall(rows)
    count_rows = len(thousands) > 2 and (np.diff(np.array(thousands, int)) == 1).all()
    if "," not in rows or (len(thousands) == rows.count(",") and not count_rows):
        return " "
    has_blanks = re.search(r'(?<![^\s",])[\d.,]*\d"? +["\d]', rows)
    follows_word = re.search(r"[^\d\s],", rows)
    return "," if follows_word or (not has_blanks and re.search(r"\.|,.*,|, ", rows)) else " "


def split_cells(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == " ":
        return [line.replace('"', "").split() for line in lines]
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"this is not a table ({error})") from error


def content_lines(text: str) -> tuple[list[str], list[int]]:
    """The lines that are not empty rows, and their numbers."""
    lines = text.splitlines()
    numbers = [number for number, line in enumerate(lines, 1) if line.strip(_BLANK)]
    return [lines[number - 1] for number in numbers], numbers


def table_rows(
    lines: Sequence[str], numbers: Sequence[int], separator: str
) -> tuple[list[list[str]], list[int]]:
    """The cells of each line that is no comment, and the numbers of those lines."""
    kept = [row for row, line in enumerate(lines) if "#" not in line or not _COMMENT.match(line)]
    rows = split_cells([lines[row] for row in kept], separator)
    if len(rows) != len(kept):
        raise InputError("a quotation mark is not closed on its line")
    return rows, [numbers[row] for row in kept]


def take_columns(
    lines: Sequence[str], numbers: Sequence[int], separator: str, positions: Mapping[str, int]
) -> Table:
    """Leaves out comment lines."""
    rows, line_numbers = table_rows(lines, numbers, separator)
    columns = {
        name: [row[at].strip() if at < len(row) else "" for row in rows]
        for name, at in positions.items()
    }
    return Table(columns, line_numbers)


@dataclass(frozen=True)
class Layout:
    """Where in a text the rows of a table are, and which of its columns were recognised."""

    n_lines_above: int  # the first row
    separator: str
    positions: Mapping[str, int]
    header: Header = NO_HEADER

    def start_of_rows(self, text: str) -> int:
        """Where the header ends, for a parser that is quicker than `table`."""
        return sum(map(len, head(text).splitlines(keepends=True)[: self.n_lines_above]))

    def text_of_rows(self, text: str) -> str:
        return text[self.start_of_rows(text) :]

    def table(self, text: str) -> Table:
        lines, numbers = content_lines(text)
        first = bisect_right(numbers, self.n_lines_above)
        return take_columns(lines[first:], numbers[first:], self.separator, self.positions)


def head(text: str) -> str:
    """The whole lines at the start, which are enough to tell the layout."""
    lines = text[:_HEAD_LENGTH].splitlines(keepends=True)
    if len(text) > _HEAD_LENGTH and len(lines) > 1:
        lines.pop()
    return "".join(lines[: MOST_TITLE_ROWS + 50])


def find_header(
    text: str,
    headings: Mapping[str, Sequence[str]],
    accepts: Callable[[Header], bool] = lambda _: True,
) -> Layout | None:
    """The line that names the most columns, the first of `headings` among them.

    Args:
        text: A table, which may have title rows.
        headings: Each column's accepted spellings, best first, in the form that `as_key` gives.
        accepts: A further test that the header must pass.

    Returns:
        The layout of the table, or None if no line is such a header.
    """
    lines, numbers = content_lines(head(text))
    required = next(iter(headings))
    best, best_row = None, 0
    for row, line in enumerate(lines[:MOST_TITLE_ROWS]):
        letters = as_key(line)
        is_peptide = line.strip(_BLANK) in ("PEPTIDE", "PEPTIDES")  # everyone's first example
        if is_peptide or not any(spelling in letters for spelling in headings[required]):
            continue
        for separator in SEPARATORS:
            below = split_cells(lines[row + 1 : row + 1 + _ROWS_CHECKED], separator)
            header = _split_header(line, separator, below)
            positions = {
                name: at
                for name, spellings in headings.items()
                if (at := header.position(spellings)) is not None
            }
            if required not in positions or not accepts(header):
                continue
            found = Layout(numbers[row], separator, positions, header)
            if not best or _is_better(found, best, row - best_row):
                best, best_row = found, row
    return best


def _is_better(later: Layout, earlier: Layout, rows_apart: int) -> bool:
    if len(later.positions) != len(earlier.positions):
        return len(later.positions) > len(earlier.positions)
    # The words of a title, such as "Peptide intensity", may pass for headings between blanks.
    return (
        earlier.separator == " "
        and 0 < rows_apart <= _ROWS_CHECKED
        and later.header.keys != earlier.header.keys
    )


def read_columns(text: str, headings: Mapping[str, Sequence[str]]) -> Table | None:
    """The named columns below the header, or None if `find_header` finds none."""
    layout = find_header(text, headings)
    return layout.table(text) if layout else None


def _split_header(line: str, separator: str, below: list[list[str]]) -> Header:
    """One heading for each column. A unit in brackets stays with its heading."""
    line = BRACKETS.sub(lambda unit: unit[0].replace(separator, _GLUE), line.lstrip("# "))
    splits = split_cells([line], separator)
    if separator == " ":  # headings may hold blanks too
        splits.append(re.split(r"\s{2,}|\t", line.strip()))
    for cells in splits:
        headings = tuple(cell.replace(_GLUE, separator).strip() for cell in cells)
        if _start_with_row_names(below, len(headings)):
            return _known_header(("", *headings))
        # The words of a title do not fit the row below.
        if separator != " " or (below and len(below[0]) == len(headings)):
            return _known_header(headings)
    return NO_HEADER


def _start_with_row_names(rows: list[list[str]], n_headings: int) -> bool:
    """R numbers its rows, and gives that column no heading."""
    if not rows or not all(len(row) == n_headings + 1 and row[0].isdecimal() for row in rows):
        return False
    names = [int(row[0]) for row in rows]
    return names == list(range(names[0], names[0] + len(names)))

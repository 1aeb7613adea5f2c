"""Finds the columns of a table in text, whatever its separator, title rows and decimal mark."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .errors import InputError

SEPARATORS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"[-+]?(\d[\d.,'’\s]*|[.,]\d+)([eE][-+]?\d+)?")
_BLANK = ' \t;|,"\xa0'
_MOST_TITLE_ROWS = 200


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


def find_decimal_mark(cells: Sequence[str]) -> str:
    """The mark that some cell shows to be no thousands separator."""
    doubtful = None
    for cell in cells:
        marks = re.findall(r"[.,]", cell)
        if not marks or not is_number(cell):
            continue
        if len(marks) > 1 and marks[0] == marks[-1]:
            return "," if marks[0] == "." else "."
        if not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
            return marks[-1]
        doubtful = cell
    if doubtful and "," in doubtful:
        raise InputError(
            f"'{doubtful}' may have a decimal comma or a thousands separator; "
            "save the numbers with a decimal point"
        )
    return "."


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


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


def take_columns(
    lines: Sequence[str], numbers: Sequence[int], separator: str, positions: Mapping[str, int]
) -> Table:
    """Leaves out comment lines."""
    kept = [row for row, line in enumerate(lines) if line[0] != "#"]
    rows = split_cells([lines[row] for row in kept], separator)
    if len(rows) != len(kept):
        raise InputError("a quotation mark is not closed on its line")
    columns = {
        name: [row[at].strip() if at < len(row) else "" for row in rows]
        for name, at in positions.items()
    }
    return Table(columns, [numbers[row] for row in kept])


def read_columns(text: str, headings: Mapping[str, Sequence[str]]) -> Table | None:
    """The named columns below the first line that has a heading for the first of them.

    `headings` gives each column's accepted spellings, best first, in lower case with letters and
    digits only. None if there is no such line.
    """
    lines, numbers = content_lines(text)
    required = next(iter(headings))
    best: tuple[int, str, dict[str, int]] | None = None
    for row, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for separator in SEPARATORS:
            cells = split_cells([line.lstrip("# ")], separator)
            words = [_heading_key(cell) for cell in (cells[0] if cells else [])]
            positions = {
                name: words.index(found[0])
                for name, spellings in headings.items()
                if (found := [spelling for spelling in spellings if spelling in words])
            }
            # Words of a title are not headings: a sentence counts only if it names two columns.
            is_sentence = separator == " " and len(words) > len(positions) < 2
            better = best is None or len(positions) > len(best[2])
            if required in positions and better and not is_sentence:
                best = row, separator, positions
    if best is None:
        return None
    row, separator, positions = best
    return take_columns(lines[row + 1 :], numbers[row + 1 :], separator, positions)


def read_numbers(text: str, names: Sequence[str]) -> Table | None:
    """The first columns of a table of numbers with no header. None if no line holds numbers."""
    lines, numbers = content_lines(text)
    numeric = (
        row for row, line in enumerate(lines) if re.fullmatch(r'[-+\d\s.,;|"eE]*\d\W*', line)
    )
    if (first := next(numeric, _MOST_TITLE_ROWS)) >= _MOST_TITLE_ROWS:
        return None
    sample = "\n".join(line.strip() for line in lines[first : first + 50])
    # Commas separate columns only if nothing else does and they cannot all be decimal marks.
    by_comma = ("." in sample and not re.search(r"\d +\d", sample)) or (
        re.search(",.*,", sample) and " " not in sample
    )
    separator = next((s for s in "\t;|" if s in sample), "," if by_comma else " ")
    positions = {name: at for at, name in enumerate(names)}
    return take_columns(lines[first:], numbers[first:], separator, positions)


def _heading_key(cell: str) -> str:
    """Drops case, punctuation and a unit in brackets."""
    return re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$|[^a-z0-9]", "", cell.lower())

"""Finds the header of a peptide table, and hands out its columns by key."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import pandas as pd

from ...arrays import Floats
from ...errors import InputError
from ...io.files import read_text
from ...io.table_reader import Table
from .layouts import LAYOUTS, UNWANTED, Layout

MOST_LINES_ABOVE_HEADER = 200
BLANKS = r"\s+"


def column_key(heading: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(heading).lower())


def intensity_positions(layout: Layout, keys: Sequence[str]) -> list[int]:
    for pattern in layout.intensity:
        if found := [at for at, key in enumerate(keys) if re.fullmatch(pattern, key)]:
            return found
    return []


def recognise(keys: Sequence[str]) -> Layout | None:
    present = set(keys)
    return next(
        (x for x in LAYOUTS if present >= set(x.signature) and present & set(x.sequence)), None
    )


@dataclass(frozen=True)
class Columns:
    cells: pd.DataFrame  # with the file's headings, indexed by line number

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(heading) for heading in self.cells.columns]

    def __getitem__(self, kept: pd.Series) -> Self:
        return type(self)(self.cells[kept.loc[self.cells.index]])

    def position(self, choices: Iterable[str]) -> int | None:
        return next((self.keys.index(key) for key in choices if key in self.keys), None)

    def text(self, *choices: str) -> pd.Series:
        """The first of these columns that is present, or empty strings."""
        if (at := self.position(choices)) is None:
            return pd.Series("", self.cells.index, dtype=str)
        cells = self.cells.iloc[:, at].astype(object).fillna("")
        return cells.map(
            lambda c: c.toString() if hasattr(c, "toString") else str(c).strip()
        ).astype(str)

    def is_set(self, *flags: str) -> pd.Series:
        return self.text(*flags).str.lower().isin(["+", "true", "1", "yes"])

    def numbers(self, at: int, name: str) -> Floats:
        column = self.cells.iloc[:, at]
        if pd.api.types.is_numeric_dtype(column):
            return column.to_numpy(float, na_value=float("nan"))
        cells = column.astype(object).fillna("").astype(str).str.strip()
        cells = cells.mask(cells.str.lower().isin(["", "null", "filtered", "none", "-"]), "nan")
        return Table({name: cells.tolist()}, column.index.tolist()).numbers(name)


def read_export(path: Path) -> Columns:
    if path.suffix.lower() == ".parquet":
        try:
            return Columns(pd.read_parquet(path))
        except ImportError:
            raise InputError("Parquet needs pyarrow: pip install 'msensemble[parquet]'") from None
        except ValueError:
            raise InputError("this is not Parquet, or it is damaged") from None
    text, n_lines = read_text(path), MOST_LINES_ABOVE_HEADER
    if re.search(r"(?m)^MTD\tmzTab-version", text[:10_000]):
        text, n_lines = re.sub(r"(?m)^(?!PE[HP]\t).*", "", text), text.count("\n")
    lines = list(islice(io.StringIO(text, None), n_lines))
    # Words of a title may look like headings, so blanks separate columns only if nothing else does.
    found = [*islice(_headers(lines, "\t;,|"), 1)] or [*_headers(lines, [BLANKS])][-1:]
    if not found:
        raise InputError("no line names the columns of a peptide table: sequence and intensity")
    return _read_cells(text, *found[0])


def _headers(
    lines: Sequence[str], separators: Iterable[str]
) -> Iterator[tuple[int, str, list[str], Layout]]:
    for number, line in enumerate(lines):
        for separator in separators:
            cells = (
                line.split()
                if separator == BLANKS
                else next(csv.reader([line[:100_000]], delimiter=separator))
            )
            keys = [column_key(cell) for cell in cells]
            if (layout := recognise(keys)) and (
                layout.signature or intensity_positions(layout, keys)
            ):
                yield number, separator, keys, layout


def _read_cells(text: str, header: int, separator: str, keys: list[str], layout: Layout) -> Columns:
    needed = {*layout.signature, *layout.sequence, *layout.protein, *layout.run, *layout.precursor}
    needed |= {*layout.q_value, *(keys[at] for at in intensity_positions(layout, keys))}
    needed |= {flag for flags, _ in UNWANTED.values() for flag in flags} | {"modifications"}
    stream = io.StringIO(text, None)
    for _ in range(header):
        stream.readline()
    try:
        cells = pd.read_csv(
            stream,
            sep=separator,
            # A plain table is read whole, which shows up a row with too many cells.
            usecols=[at for at, key in enumerate(keys) if key in needed]
            if layout.signature
            else None,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
        )
    except ValueError as error:
        raise InputError(
            f"the table is damaged ({str(error).rpartition(': ')[2].strip()})"
        ) from None
    return Columns(
        cells.set_axis(cells.iloc[0], axis=1).set_axis(cells.index + header + 1).iloc[1:]
    )

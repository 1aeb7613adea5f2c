"""Tables as tab-separated text that stays text in a spreadsheet.

pandas is imported only where it is needed, since `pick` has no other use for it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from .._core import cells
from ..arrays import Floats, Ints
from ..errors import InputError
from ..threads import chunks
from .files import PathLike, naming

if TYPE_CHECKING:
    import pandas as pd
    from pandas.api.extensions import ExtensionArray

ROWS_PER_WRITE = 5_000
MZ_DECIMALS, SIGNIFICANT_DIGITS = 5, 6

Escape = Callable[[list[str]], list[str]]

# A spreadsheet runs a cell that starts like this, and it may drop blanks and quotes first or start
# a new cell inside quotes. An apostrophe marks what follows it as text.
_CELL_START = r"(?<![^\t\r\n])"
_FORMULA = r"""(?=(?:['"]|[^\S\t\r\n])*[=+\-@\t\r\n])"""
_NEEDS_APOSTROPHE = re.compile(_CELL_START + _FORMULA)
_ADDED_APOSTROPHE = re.compile(f"{_CELL_START}'{_FORMULA}")
_NEEDS_QUOTES = '"\t\r\n'

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str) -> str:
    """For formats that cannot hold control characters."""
    return (text if text.isprintable() else _CONTROL.sub(" ", text)).strip()


def defuse(text: str) -> str:
    """Keeps a spreadsheet from running the text."""
    return _NEEDS_APOSTROPHE.sub("'", text) if _may_run(text) else text


def _may_run(text: str) -> bool:
    """A quick first look: a line with no tab, that starts with a letter or digit, does not."""
    return not (text[:1].isalnum() and text.isprintable())


def write_table(
    table: pd.DataFrame, target: Path | IO[str], header: bool = True, exact: bool = False
) -> None:
    """Masses get five decimals and other numbers six digits, or all digits if `exact`."""
    columns = [as_cells(column, _escaped, exact=exact) for _, column in table.items()]
    write_columns([str(name) for name in table], columns, target, header)


def write_columns(
    names: list[str], columns: list[cells.Column], target: Path | IO[str], header: bool = True
) -> None:
    first_line = "\t".join(_escaped(names)) + "\n"
    blocks = chain([first_line.encode("utf-8", "replace")] * header, lines_of(columns))
    if isinstance(target, Path):
        with target.open("wb") as stream:
            stream.writelines(blocks)
    else:
        target.writelines(block.decode() for block in blocks)


def read_table(path: PathLike, types: Mapping[str, str]) -> pd.DataFrame:
    """A table that `write_table` wrote, with its text as it was before.

    `types` gives pandas' name for the type of each column, so that "007" and "NA" can stay text.
    """
    import pandas as pd

    with naming(path):
        try:
            table = pd.read_csv(
                path,
                sep="\t",
                dtype={defuse(name): kind for name, kind in types.items()},
                keep_default_na=False,
                na_values=[""],
            )
        except ValueError as error:
            raise InputError(f"this is not the table that was written ({error})") from None
    for name in table:
        if pd.api.types.is_string_dtype(table[name].dtype):
            table[name] = table[name].fillna("").str.replace(_ADDED_APOSTROPHE, "", regex=True)
    return table.rename(columns=lambda name: _ADDED_APOSTROPHE.sub("", name))


def lines_of(columns: list[cells.Column]) -> Iterator[bytes]:
    """Blocks of tab-separated lines, in UTF-8."""
    for rows in chunks(min((column.length for column in columns), default=0), ROWS_PER_WRITE):
        yield cells.join_rows(columns, rows.start, rows.stop, ord("\t"), ord("\n"))


def as_cells(
    column: pd.Series, escape: Escape, missing: str = "", exact: bool = False
) -> cells.Column:
    """A column as compiled code writes it. `escape` gets its texts."""
    kind, values = column.dtype.kind, column.array
    if kind == "f":
        numbers = values.to_numpy(float, na_value=np.nan)
        if exact:
            return cells.ExactReals(numbers, missing)
        return number_cells(str(column.name), numbers, missing)
    if kind == "i":
        return cells.Integers(values.to_numpy(np.int64, na_value=0), values.isna(), missing)
    if kind == "b":
        return cells.Words(values.to_numpy(np.int64, na_value=-1), ["False", "True"], missing)
    places, words = distinct_texts(values)
    return cells.Words(places, escape(words), missing)


def number_cells(name: str, numbers: Floats, missing: str = "") -> cells.Column:
    if name.endswith("mz"):
        return cells.Reals(numbers, MZ_DECIMALS, after_point=True, missing=missing)
    return cells.Reals(numbers, SIGNIFICANT_DIGITS, after_point=False, missing=missing)


def repeated_cells(texts: list[str], counts: list[int]) -> cells.Column:
    """Each text in as many rows as its count says."""
    return cells.Words(np.arange(len(texts), dtype=np.int64).repeat(counts), _escaped(texts), "")


def distinct_texts(values: ExtensionArray) -> tuple[Ints, list[str]]:
    """Each cell's place among the distinct texts, or -1 if it is missing; and those texts."""
    import pandas as pd

    if not isinstance(values, pd.arrays.NumpyExtensionArray):
        places, uniques = values.factorize()
        return places, list(map(str, np.asarray(uniques, object).tolist()))
    # On Python objects pandas is slow, takes 1 for True, and ends a string at a NUL.
    places, distinct = cells.number_objects(np.asarray(values).tolist())
    is_missing = pd.isna(np.fromiter(distinct, object, len(distinct)))
    return np.where(is_missing[places], -1, places), list(map(str, distinct))


def _escaped(texts: list[str]) -> list[str]:
    together = "".join(texts)
    if not any(mark in together for mark in "=+-@" + _NEEDS_QUOTES):
        return texts
    escaped = {text: _quoted(defuse(text)) for text in set(texts)}
    return [escaped[text] for text in texts]


def _quoted(text: str) -> str:
    if any(mark in text for mark in _NEEDS_QUOTES):
        return '"' + text.replace('"', '""') + '"'
    return text

"""Tables as tab-separated text that stays text in a spreadsheet."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..threads import chunks
from .files import PathLike, naming

ROWS_PER_WRITE = 20_000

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
    return _CONTROL.sub(" ", text).strip()


def defuse(text: str) -> str:
    """Keeps a spreadsheet from running the text."""
    return _NEEDS_APOSTROPHE.sub("'", text)


def write_table(
    table: pd.DataFrame, target: Path | IO[str], header: bool = True, exact: bool = False
) -> None:
    """Masses get five decimals and other numbers six digits, or all digits if `exact`."""
    if isinstance(target, Path):
        with target.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            write_table(table, stream, header, exact)
        return
    if header:
        target.write("\t".join(_escaped([str(name) for name in table])) + "\n")
    target.writelines(format_rows(table, _escaped, exact=exact))


def read_table(path: PathLike, types: Mapping[str, str]) -> pd.DataFrame:
    """A table that `write_table` wrote, with its text as it was before.

    `types` gives pandas' name for the type of each column, so that "007" and "NA" can stay text.
    """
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


def format_rows(
    table: pd.DataFrame,
    escape: Callable[[list[str]], list[str]],
    missing: str = "",
    exact: bool = False,
) -> Iterator[str]:
    """Blocks of lines. One % for a whole block is much quicker than one for each cell."""

    def layout_and_cells(column: pd.Series) -> tuple[str, list[Any]]:
        if column.dtype.kind not in "fiub":
            return "%s", escape(_texts(column, missing))
        layout = "%s"
        if column.dtype.kind == "f" and not exact:
            layout = "%.5f" if str(column.name).endswith("mz") else "%.6g"
        if not column.hasnans:
            return layout, column.tolist()
        cells, is_given = np.full(len(column), missing, object), column.notna().to_numpy()
        given = column[is_given].tolist()
        cells[is_given] = (f"{layout}\n" * len(given) % tuple(given)).splitlines()
        return "%s", cells.tolist()

    for rows in chunks(len(table), ROWS_PER_WRITE):
        block = table.iloc[rows]
        layouts, columns = zip(*(layout_and_cells(c) for _, c in block.items()), strict=True)
        cells: list[Any] = [None] * (len(block) * len(columns))
        for place, column in enumerate(columns):
            cells[place :: len(columns)] = column
        yield ("\t".join(layouts) + "\n") * len(block) % tuple(cells)


def _texts(column: pd.Series, missing: str) -> list[str]:
    cells: list[Any] = column.to_numpy(object, na_value=missing).tolist()
    return cells if isinstance(column.dtype, pd.StringDtype) else list(map(str, cells))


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

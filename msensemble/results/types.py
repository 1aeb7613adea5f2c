"""The types that a result's columns can have, so that a table is read back as it was."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Ints
from ..io.table_writer import distinct_texts

TEXT = "str"

Texts = NDArray[np.object_]


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """With every column as text, numbers or truth values. Missing text is empty."""
    changed = {}
    for name, dtype in zip(table.columns.tolist(), table.dtypes.tolist(), strict=True):
        if dtype.kind in "fiub":
            continue
        column = table[name]
        if dtype == TEXT:
            if column.array.isna().any():
                changed[name] = column.fillna("")
            continue
        changed[name] = column = column.convert_dtypes() if dtype == np.dtype(object) else column
        if column.dtype.kind not in "fiub":
            changed[name] = column.astype(object).where(column.notna(), "").astype(TEXT)
    return table.assign(**changed) if changed else table


def column_types(table: pd.DataFrame) -> dict[str, str]:
    """By the names that pandas gives them."""

    def type_of(dtype: Any) -> str:
        if dtype.kind == "b":
            return "boolean" if isinstance(dtype, pd.BooleanDtype) else "bool"
        if dtype.kind in "iu":
            return "int64" if isinstance(dtype, np.dtype) else "Int64"
        return "float64" if dtype.kind == "f" else TEXT

    return {str(name): type_of(dtype) for name, dtype in table.dtypes.items()}


def text_column(texts: Iterable[str], rows: Ints | None = None) -> Any:
    """The cells of a column of text: all of them, or those at these rows."""
    cells = pd.Series(list(texts), dtype=TEXT).array
    return cells if rows is None else cells.take(rows)


def texts_of(table: pd.DataFrame, name: str) -> Texts:
    """A column of text, which is empty where a cell or the whole column is missing."""
    if name not in table:
        return np.full(len(table), "", object)
    return table[name].array.to_numpy(object, na_value="")


def rows_of(column: pd.Series, names: Iterable[str]) -> Ints:
    """For each cell, its place among the names, or -1. Each distinct cell is looked up once."""
    places, distinct = distinct_texts(column.array)
    row_of = {name: row for row, name in enumerate(np.asarray(names, object).tolist())}
    rows = [row_of.get(name, -1) for name in distinct]
    return np.array([*rows, -1])[places]

"""Makes tables whose columns have the same types with any number of rows, even none."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

HIT_KEY = {"spectrum": str, "component": int, "rank": int}  # names a row of proteins.tsv


def texts(cells: Any) -> Any:
    """A column of text, from which an index array selects."""
    return pd.Series(cells, dtype=str).array


def table_of(rows: Sequence[Sequence[object]], types: Mapping[str, Any]) -> pd.DataFrame:
    """`types` has each column's name and type, in the order of a row's cells."""

    def column(cells: Sequence[object], kind: Any) -> Any:
        if kind is str:
            return texts(cells)
        return pd.array(cells, kind) if isinstance(kind, str) else np.array(cells, kind)

    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    return pd.DataFrame(
        dict(zip(types, map(column, columns, types.values()), strict=True)), copy=False
    )

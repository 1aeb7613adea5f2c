"""The types that a result's columns can have, so that a table is read back as it was."""

import pandas as pd

TEXT = "str"


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """With every column as text, numbers or truth values. Missing text is empty."""
    changed = {}
    for name, column in table.items():
        if column.dtype == object:
            changed[name] = column = column.convert_dtypes()
        if column.dtype.kind not in "fiub" and (
            name in changed or column.dtype != TEXT or column.hasnans
        ):
            changed[name] = column.astype(object).where(column.notna(), "").astype(TEXT)
    return table.assign(**changed)


def column_types(table: pd.DataFrame) -> dict[str, str]:
    """By the names that pandas gives them."""

    def type_of(column: pd.Series) -> str:
        if column.dtype.kind == "b":
            return "boolean" if column.dtype == "boolean" else "bool"
        if column.dtype.kind in "iu":
            return "Int64" if pd.api.types.is_extension_array_dtype(column) else "int64"
        return "float64" if column.dtype.kind == "f" else TEXT

    return {str(name): type_of(column) for name, column in table.items()}

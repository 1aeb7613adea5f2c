"""FragPipe's tables of peptides and ions."""

import pandas as pd

from .export_format import ExportFormat


def _notation(sequences: pd.Series, _: pd.Series) -> pd.Series:
    return sequences.str.replace(r"[nc](?=\[)", "", regex=True)


COMBINED = ExportFormat(
    name="FragPipe",
    signature=("peptidesequence", "prevaa", "protein"),
    sequence=("modifiedsequence", "peptidesequence"),
    protein=("protein",),
    intensity=(".*(?<!maxlfq)intensity",),
    notation=_notation,
)

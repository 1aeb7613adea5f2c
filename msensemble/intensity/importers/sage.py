"""Sage's lfq.tsv, and the spectrum matches of the releases that give them an intensity."""

import pandas as pd

from .columns import Columns
from .export_format import MOST_Q_VALUE, ExportFormat, first_matching
from .runs import columns_but

_DESCRIPTIONS = "peptide|charge|proteins|qvalue|score|spectralangle"


def _unwanted(table: Columns) -> dict[str, pd.Series]:
    return {
        "decoys": table.text("label") == "-1",
        "not the best match of its spectrum": ~table.text("rank").isin(["", "1"]),
    }


LFQ = ExportFormat(
    name="Sage",
    signature=("peptide", "proteins", "spectralangle"),
    sequence=("peptide",),
    protein=("proteins",),
    intensity=lambda header: dict(columns_but(_DESCRIPTIONS, header)),
    q_values={"qvalue": MOST_Q_VALUE},
)
MATCHES = ExportFormat(
    name="Sage matches",
    signature=("peptide", "proteins", "scannr", "spectrumq"),
    sequence=("peptide",),
    protein=("proteins",),
    intensity=first_matching("ms1intensity"),
    run=("filename",),
    precursor=("charge",),
    q_values=dict.fromkeys(["spectrumq", "peptideq", "proteinq"], MOST_Q_VALUE),
    unwanted=_unwanted,
    also_reads=("label", "rank"),
)

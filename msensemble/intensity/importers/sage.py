"""Sage's lfq.tsv."""

from .export_format import ExportFormat

LFQ = ExportFormat(
    name="Sage",
    signature=("peptide", "proteins", "spectralangle"),
    sequence=("peptide",),
    protein=("proteins",),
    intensity=("(?!(peptide|charge|proteins|qvalue|score|spectralangle)$).+",),
    q_value=("qvalue",),
)

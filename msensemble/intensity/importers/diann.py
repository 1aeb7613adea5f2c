"""DIA-NN's main report."""

from .export_format import ExportFormat

REPORT = ExportFormat(
    name="DIA-NN",
    signature=("precursorquantity", "modifiedsequence"),
    sequence=("modifiedsequence",),
    protein=("proteingroup", "proteinids"),
    intensity=("precursorquantity",),
    run=("run", "filename"),
    q_value=("qvalue",),
)

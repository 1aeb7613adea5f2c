"""MaxQuant's evidence.txt and peptides.txt."""

from .export_format import ExportFormat

_PROTEIN = ("leadingrazorprotein", "proteins")

EVIDENCE = ExportFormat(
    name="MaxQuant evidence",
    signature=("rawfile", "modifiedsequence", "proteins"),
    sequence=("modifiedsequence",),
    protein=_PROTEIN,
    intensity=("intensity",),
    run=("experiment", "rawfile"),
)
PEPTIDES = ExportFormat(
    name="MaxQuant peptides",
    signature=("sequence", "proteins", "uniquegroups"),
    sequence=("sequence",),
    protein=_PROTEIN,
    intensity=("intensity.+", "intensity"),
)

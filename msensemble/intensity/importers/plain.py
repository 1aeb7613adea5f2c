"""A table of no particular program, with a column of sequences and one of intensities."""

from .export_format import ExportFormat

TABLE = ExportFormat(
    name="plain table",
    signature=(),
    sequence=("modifiedsequence", "sequence", "peptide", "peptidesequence"),
    protein=("protein", "proteins", "accession", "proteinid", "proteinaccession"),
    intensity=("intensity", "intensity.+", "abundance", "area", "peakarea", "height"),
    run=("spectrum", "run", "sample", "spot"),
    lists_unseen=True,
)

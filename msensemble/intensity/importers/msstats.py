"""The input of MSstats and MSstatsTMT, which FragPipe, OpenMS and others write."""

from dataclasses import replace

from . import plain

FEATURES = replace(
    plain.TABLE,
    name="MSstats",
    signature=("proteinname", "peptide(modified)?sequence", "bioreplicate", "intensity[lmh]?"),
    sequence=("peptidemodifiedsequence", "peptidesequence"),
    lists_unseen=False,
)

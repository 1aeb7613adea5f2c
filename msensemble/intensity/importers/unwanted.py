"""The rows of a peptide table that must not be trained on, by cause."""

import re

import pandas as pd

from ...peptides.fasta import is_decoy
from . import plain
from .columns import Columns
from .export_format import ExportFormat

MOST_Q_VALUE = 0.01
DECOY_FLAGS = ("reverse", "decoy", "egisdecoy", "optglobalcvms1002217decoypeptide")
CONTAMINANT_FLAGS = ("potentialcontaminant", "contaminant")
NOT_IDENTIFIED = "protein not identified"
HIDDEN = "hidden by another peak, or out of range"
NO_INTENSITY = "no intensity"

_CONTAMINANT = r"(?i)(?:^|[;,|/\s])(?:con__|cont_|contam_|contaminant_|crap[-_])"


def unwanted_rows(table: Columns, export: ExportFormat) -> dict[str, pd.Series]:
    protein = table.text(*export.protein)
    decoys = [group for group in protein.unique() if is_decoy(_leading_protein(group))]
    unwanted = {
        "decoys": table.is_set(*DECOY_FLAGS) | protein.isin(decoys),
        "contaminants": table.is_set(*CONTAMINANT_FLAGS) | protein.str.contains(_CONTAMINANT),
    }
    if (at := table.header.position(export.q_value)) is not None:
        is_doubtful = table.numbers(at, "q-value") > MOST_Q_VALUE
        unwanted[f"q-value above {MOST_Q_VALUE}"] = pd.Series(is_doubtful, protein.index)
    if export is plain.TABLE:
        unwanted[NOT_IDENTIFIED] = table.is_denied("identified")
        unwanted[HIDDEN] = table.is_set("hidden")
    return unwanted


def _leading_protein(group: str) -> str:
    """A group may start with the number of its members, as in "2/P1/P2"."""
    return re.sub(r"^\d+/|[;,/].*", "", group)

"""Skyline's reports of transitions or precursors, long or with a column for each replicate."""

import re
from dataclasses import replace

import pandas as pd

from ...errors import InputError
from . import plain
from .columns import Columns
from .export_format import MOST_Q_VALUE, ExportFormat, first_matching
from .runs import runs_of_users_table

_SEQUENCE = (
    "peptidemodifiedsequenceunimodids",
    "peptidemodifiedsequencemonoisotopicmasses",
    "peptidemodifiedsequence",
    *plain.TABLE.sequence,
)
_OWN_COLUMNS = "peptidemodifiedsequence.*|replicatename|productmz|precursormz|isotopelabeltype"


def _run_name(heading: str) -> str:
    return re.sub(
        r"(?i)[ ._]?(total[ .]?|normalized[ .]?)?area([ .]?(ms1|fragment))?$", "", heading
    )


def _runs(table: Columns) -> pd.Series:
    runs = runs_of_users_table(table)
    if table.has("precursormz") and table.has("precursorcharge"):
        ions = [runs, table.first_filled(*_SEQUENCE), table.text("precursorcharge")]
        is_mixed = table.text("precursormz").groupby(ions).transform("nunique") > 1
        if is_mixed.any():
            raise InputError(
                f"line {is_mixed.idxmax()}: this peptide has several precursors of one charge; "
                "add Isotope Label Type and Peptide Modified Sequence to the report"
            )
    return runs


def _unwanted(table: Columns) -> dict[str, pd.Series]:
    is_precursor = table.text("fragmention").str.startswith("precursor")
    has_fragments = (~is_precursor).groupby(table.first_filled(*_SEQUENCE)).transform("any")
    return {
        "decoys": table.text(*plain.TABLE.protein) == "Decoys",
        "truncated peaks": table.is_set("truncated"),
        "marked as not quantitative": table.is_denied("quantitative"),
        "MS1 traces of peptides that have fragments": is_precursor & has_fragments,
    }


TRANSITIONS = ExportFormat(
    name="Skyline",
    signature=(_OWN_COLUMNS, ".*area(ms1|fragment)?"),
    sequence=_SEQUENCE,
    protein=plain.TABLE.protein,
    intensity=first_matching("area", ".+(?<!total)(?<!normalized)area", run_name=_run_name),
    never_has=("intensity",),
    q_values={".*(detection|annotation)qvalue|qvalue": MOST_Q_VALUE},
    runs=_runs,
    unwanted=_unwanted,
    is_laid_out_by_user=True,
)
# A report with a row for each transition repeats the totals of their precursor, or their peptide.
PRECURSORS = replace(
    TRANSITIONS,
    intensity=first_matching(
        ".*totalareafragment", ".*totalarea", ".*totalareams1", run_name=_run_name
    ),
    precursor=("precursorcharge", "precursormz", "precursor"),
)
PEPTIDES = replace(
    TRANSITIONS,
    intensity=first_matching(".*normalizedarea", run_name=_run_name),
    precursor=("peptide",),
)

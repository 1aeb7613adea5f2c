"""Spectronaut's reports: a row for each run, or pivoted to a column for each."""

import re
from dataclasses import replace

import pandas as pd

from .columns import Columns
from .export_format import (
    MOST_PROTEIN_Q_VALUE_IN_RUN,
    MOST_Q_VALUE,
    ExportFormat,
    as_formula,
    first_matching,
)
from .runs import file_stem

_FORM = ("egmodifiedsequence", "egmodifiedpeptide", "egprecursorid")
_STRIPPED = ("pepstrippedsequence", "egstrippedsequence", "pepgroupingkey")


def _notation(sequences: pd.Series, _: Columns) -> pd.Series:
    """Older releases give a modification as its elements: C[+C2+H3+N+O]."""
    return sequences.str.replace(
        r"\[((?:[-+](?:[CHNOPS]|Se|Na)\d*)+)\]",
        lambda found: f"[{as_formula(found[1])}]",
        regex=True,
    )


def _run_name(heading: str) -> str:
    """From "[1] r1.raw.EG.TotalQuantity (Settings)"."""
    return file_stem(re.sub(r"^\[\d+\] *|\.?(EG|FG|PEP)\.[^.]*$", "", heading))


PRECURSORS = ExportFormat(
    name="Spectronaut",
    signature=("pgprotein(groups|accessions)|rfilename",),
    sequence=("fglabeledsequence", *_FORM, *_STRIPPED),
    protein=("pgproteingroups", "pgproteinaccessions"),
    intensity=first_matching(
        ".*fgquantity", ".*egtotalquantitysettings", ".*fgms2quantity", run_name=_run_name
    ),
    run=("rfilename", "rlabel"),
    precursor=("fgcharge", "egprecursorid", "fgid", "egmodifiedsequence"),
    q_values={
        ".*egqvalue": MOST_Q_VALUE,
        "pgqvalue": MOST_Q_VALUE,
        ".*pgqvaluerunwise": MOST_PROTEIN_Q_VALUE_IN_RUN,
    },
    notation=_notation,
    unwanted=lambda table: {"imputed": table.is_set("egisimputed")},
    also_reads=("egisimputed",),
    is_laid_out_by_user=True,
)
# Each row of a peptide's precursors repeats the peptide's quantity.
PEPTIDES = replace(
    PRECURSORS,
    sequence=(*_STRIPPED, *_FORM),
    intensity=first_matching(".*pepquantity", run_name=_run_name),
    precursor=("pepgroupingkey",),
)

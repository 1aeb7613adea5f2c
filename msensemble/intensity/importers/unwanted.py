"""The rows of a peptide table that are no measurement of a true peptide, by cause."""

import re

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...errors import InputError
from ...io.headings import as_key
from ...peptides.fasta import is_decoy
from .columns import Columns
from .export_format import ExportFormat

DECOY_FLAGS = ("reverse", "decoy", "isdecoy", "egisdecoy", "optglobalcvms1002217decoypeptide")
CONTAMINANT_FLAGS = ("potentialcontaminant", "contaminant", "iscontaminant")
NOT_IDENTIFIED = "protein not identified"
HIDDEN = "hidden by another peak, or out of range"
NO_INTENSITY = "no intensity"

_CONTAMINANT = r"(?i)(?:^|[;,|/\s])(?:con__|cont_|contam_|contaminant_|crap[-_])"
_TOTAL = r"(?i)(.* |sub-?)?totals?( .*|:)?|(sum|summe|gesamt|mean|average|median)( .*|:)?"


def is_total(cells: pd.Series) -> pd.Series:
    return cells.isin([cell for cell in cells.unique() if re.fullmatch(_TOTAL, cell)])


def unwanted_rows(table: Columns, export: ExportFormat) -> dict[str, pd.Series]:
    protein = table.text(*export.protein)
    groups = protein.unique()
    decoys = [group for group in groups if is_decoy(_leading_protein(group))]
    contaminants = [group for group in groups if re.search(_CONTAMINANT, group)]
    unwanted = {
        "decoys": table.is_set(*DECOY_FLAGS) | protein.isin(decoys),
        "contaminants": table.is_set(*CONTAMINANT_FLAGS) | protein.isin(contaminants),
    }
    for cause, is_unwanted in (export.unwanted(table) if export.unwanted else {}).items():
        unwanted[cause] = is_unwanted | unwanted.get(cause, False)
    return unwanted


def doubtful_values(table: Columns, export: ExportFormat, runs: list[str]) -> dict[str, Bools]:
    """By cause, the intensities that fail a q-value, with a column for each of these runs."""
    doubtful: dict[str, Bools] = {}
    for pattern, limit in export.q_values.items():
        positions = table.header.matching([pattern])
        q_values = table.numbers(positions, "q-value", are_small=True)
        if (q_values > 1).any():
            row, column = np.argwhere(q_values > 1)[0]
            heading = table.header.headings[positions[column]]
            raise InputError(f"line {table.cells.index[row]}: its '{heading}' is above 1")
        headings = [table.header.headings[at] for at in positions]
        if "engine" in as_key("".join(headings)):  # one search engine's confidence is enough
            q_values, headings = np.fmin.reduce(q_values, axis=1, keepdims=True), ["q-value"]
        for heading, column in zip(headings, q_values.T, strict=True):
            own = _own_run(heading, runs)
            cause = f"{'q-value' if own.sum() < len(runs) else heading} above {limit}"
            doubtful[cause] = doubtful.get(cause, False) | np.outer(column > limit, own)
    return doubtful


def _own_run(heading: str, runs: list[str]) -> Bools:
    """The run that a heading names, as in "r1 q-value", or else all of them."""
    words = f" {' '.join(re.findall(r'[a-z0-9]+', heading.lower()))} "
    names = [" ".join(re.findall(r"[a-z0-9]+", run.lower())) for run in runs]
    longest = max((name for name in names if name and f" {name} " in words), key=len, default=None)
    return np.array([longest in (None, name) for name in names])


def _leading_protein(group: str) -> str:
    """A group may start with the number of its members, as in "2/P1/P2"."""
    return re.sub(r"^\d+/|[;,/].*", "", group)

"""The peptide section of mzTab."""

import re

import pandas as pd

from .columns import Columns
from .export_format import (
    MOST_Q_VALUE,
    NOT_UNDERSTOOD,
    ExportFormat,
    as_formula,
    first_matching,
    for_each_row,
    with_labels,
)

_MODIFICATION = re.compile(r"(?:(\d+)(?:\|\d+)*-|null-)?(UNIMOD|MOD|CHEMMOD):(\S+)", re.IGNORECASE)
_Q_VALUE_SCORE = re.compile(r"(?mi)^MTD\tpeptide_search_engine_score(\[\d+\])\t.*(?:q-?value|FDR)")


def _with_listed(sequence: str, listed: str) -> str:
    """From "0-UNIMOD:1,2|3-MOD:00696,null-CHEMMOD:+15.9949". Of several sites, the first."""
    labels: list[tuple[int | None, str]] = []
    # Square brackets hold a site's score, or a neutral loss of the fragments.
    for entry in map(str.strip, re.sub(r"\[.*?\]", "", listed).split(",")):
        if re.fullmatch(r"(null|[\d|]*)-?", entry):
            continue
        if not (found := _MODIFICATION.fullmatch(entry)):
            return NOT_UNDERSTOOD
        position, vocabulary, value = found.groups()
        label = f"{vocabulary}:{value}"
        if vocabulary.upper() == "CHEMMOD":
            label = value if re.fullmatch(r"[-+]?[\d.]+", value) else as_formula(value)
        labels.append((int(position) if position else None, label))
    return with_labels(sequence, labels)


def _notation(sequences: pd.Series, table: Columns) -> pd.Series:
    return for_each_row(_with_listed, sequences, table.text("modifications"))


PEPTIDES = ExportFormat(
    name="mzTab",
    signature=("peh", "sequence", "accession", "modifications"),
    sequence=("sequence",),
    protein=("accession",),
    intensity=first_matching(r"peptideabundanceassay\d+", r"peptideabundancestudyvariable\d+"),
    q_values={r"qvalue\d+|optglobal.*qvalue": MOST_Q_VALUE},
    notation=_notation,
)


def is_mztab(text: str) -> bool:
    return re.search(r"(?m)^MTD\tmzTab-version", text[:10_000]) is not None


def peptide_section(text: str) -> tuple[str, int]:
    """The text from its header on, with all other lines emptied, and how many lines lie above."""
    emptied = re.sub(r"(?m)^(?!PE[HP]\t).*", "", text)
    for number in _Q_VALUE_SCORE.findall(text):  # only the metadata says what a score is
        emptied = emptied.replace(f"best_search_engine_score{number}", f"q-value{number}", 1)
    section = emptied.lstrip("\n")
    return section, len(emptied) - len(section)

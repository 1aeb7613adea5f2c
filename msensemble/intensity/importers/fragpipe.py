"""FragPipe's tables of spectrum matches, ions and peptides."""

import re
from dataclasses import replace

import pandas as pd

from ...io.headings import Header
from .columns import Columns
from .export_format import (
    MOST_Q_VALUE,
    NOT_UNDERSTOOD,
    ExportFormat,
    first_matching,
    for_each_row,
    with_labels,
    without_word_intensity,
)
from .runs import columns_but, without_scan

_MODIFIED = ("modifiedsequence", "modifiedpeptide")
_PLAIN = ("peptidesequence", "peptide")
_ASSIGNED = re.compile(r"(?:(\d+)[A-Z]|([NC])-term)\(([-+]?)([\d.]+)\)", re.IGNORECASE)
_REPORTER = r"intensity.+|(channel)?1[123]\d[ncd]{0,2}|sample\d+"


def _with_assigned(sequence: str, listed: str) -> str:
    """From "N-term(42.0106), 2M(15.9949)"."""
    labels: list[tuple[int | None, str]] = []
    for entry in filter(None, map(str.strip, listed.split(","))):
        if not (found := _ASSIGNED.fullmatch(entry)):
            return NOT_UNDERSTOOD
        number, terminus, sign, mass = found.groups()
        position = int(number) if number else 0 if terminus in "Nn" else len(sequence) + 1
        labels.append((position, f"{sign or '+'}{mass}"))
    return with_labels(sequence, labels)


def _notation(sequences: pd.Series, table: Columns) -> pd.Series:
    """The modified sequence has whole daltons and leaves fixed modifications out; the list not."""
    if not table.has(*_MODIFIED):  # a row is then all forms of a peptide, and so is the list
        return sequences
    listed = table.text("assignedmodifications")
    return sequences.mask(listed != "", for_each_row(_with_assigned, table.text(*_PLAIN), listed))


def _reporter_columns(header: Header) -> dict[int, str]:
    """They bear the user's names for the samples, and follow the last of FragPipe's own."""
    positions = header.matching([_REPORTER])
    last, precursor = header.position(["mappedproteins"]), header.position(["intensity"])
    if not positions and last is not None and precursor is not None and precursor < last:
        positions = [at for at, _ in columns_but("quanusage|purity|isunique", header) if at > last]
    names = {at: without_word_intensity(header.headings[at]) for at in positions}
    return names if len(names) > 1 and precursor is not None else {}


LABEL_FREE = ExportFormat(
    name="FragPipe",
    signature=("peptide(sequence)?", "prevaa|assignedmodifications", "protein"),
    sequence=(*_MODIFIED, *_PLAIN),
    protein=("protein",),
    intensity=first_matching(".+(?<!maxlfq)intensity", "intensity"),
    # As in FragPipe's own table of ions, an ion has the largest intensity of its matches.
    precursor=("charge", "compensationvoltage"),
    q_values={"qvalue": MOST_Q_VALUE},
    notation=_notation,
    runs=lambda table: without_scan(table.text("spectrum")),
    also_reads=("assignedmodifications", "spectrum", "mappedproteins", "intensity"),
)
ISOBARIC = replace(
    LABEL_FREE, name="FragPipe reporter ions", intensity=_reporter_columns, precursor=()
)

"""MaxQuant's evidence.txt, peptides.txt and modificationSpecificPeptides.txt."""

import re

import pandas as pd

from ...io.headings import Header
from .columns import Columns
from .export_format import ExportFormat, for_each_row, with_labels

_PROTEIN = ("leadingrazorprotein", "proteins")


def _named(header: Header, pattern: str) -> dict[int, str]:
    """The columns whose headings match, each named by its experiment and channel."""
    names = {}
    for at, heading in enumerate(header.headings):
        if found := re.fullmatch(pattern.replace(" ", "[ ._]"), heading.strip(), re.IGNORECASE):
            names[at] = " ".join(reversed(found.groups()))
    return names


def _intensity_columns(header: Header) -> dict[int, str]:
    """The finest that there are: MaxQuant also writes their totals by channel and experiment."""
    for reporter in ("reporter intensity corrected", "reporter intensity"):
        for pattern in (rf"{reporter} (\d+) (.+)", rf"{reporter} (\d+)"):
            if channels := _named(header, pattern):
                return channels
    every = _named(header, "intensity (.+)")
    if {"L", "H"} <= {name.upper() for name in every.values()}:
        channels = _named(header, "intensity ([LMH]) (.+)")
        if len(channels) > len(every) / 3:  # else the experiments only happen to be so named
            return channels
    every = every or _named(header, "lfq intensity (.+)")
    return every or dict.fromkeys(header.matching(["intensity"]), "")


def _with_counted(sequence: str, listed: str) -> str:
    """From "Acetyl (Protein N-term);2 Oxidation (M)"."""
    labels: list[tuple[int | None, str]] = []
    for count, title in re.findall(r"(?:(\d\d?) )?([^;,]+)[;,]?", listed.replace("Unmodified", "")):
        labels += [(0 if "N-term" in title else None, title)] * int(count or 1)
    return with_labels(sequence, labels)


def _notation(sequences: pd.Series, table: Columns) -> pd.Series:
    return for_each_row(_with_counted, sequences, table.text("modifications"))


EVIDENCE = ExportFormat(
    name="MaxQuant evidence",
    signature=("rawfile", "modifiedsequence", "proteins"),
    sequence=("modifiedsequence",),
    protein=_PROTEIN,
    intensity=_intensity_columns,
    run=("experiment", "rawfile"),
    also_reads=("intensity.*",),
)
PEPTIDES = ExportFormat(
    name="MaxQuant peptides",
    signature=("sequence", "proteins", "uniquegroups"),
    sequence=("sequence",),
    protein=_PROTEIN,
    intensity=_intensity_columns,
    notation=_notation,
    also_reads=("intensity.*", "modifications"),
)

"""Proteome Discoverer's peptide groups and spectrum matches."""

import re
from dataclasses import replace

import pandas as pd

from .columns import Columns
from .export_format import (
    MOST_Q_VALUE,
    NOT_UNDERSTOOD,
    ExportFormat,
    first_matching,
    for_each_row,
    with_labels,
)

_OF_GROUP = re.compile(r"(\d\d?)x(.+?) \[(.*?)\](?:; *|$)")  # 2xCarbamidomethyl [C11; C24]
_OF_MATCH = re.compile(r"([A-Z]\d+|[NC]-Term)(?:\(Prot\))?\((.+?)\)(?:; *|$)")  # M3(Oxidation)


def _position(site: str, sequence: str) -> int | None:
    """From "C11", "S2(99.5)" or "N-Term". None for "S/T", or no site at all."""
    if number := re.match(r"[A-Z](\d+)", site):
        return int(number[1])
    return {"N-Term": 0, "C-Term": len(sequence) + 1}.get(site[:6])


def _with_listed(annotated: str, listed: str) -> str:
    sequence = re.sub(r"\[.*?\]|\.", "", annotated).upper()
    if _OF_MATCH.sub("", _OF_GROUP.sub("", listed)):
        return NOT_UNDERSTOOD
    sites = [(site, title) for site, title in _OF_MATCH.findall(_OF_GROUP.sub("", listed))]
    for count, title, places in _OF_GROUP.findall(listed):
        padded = [*map(str.strip, places.split(";")), *[""] * int(count)]
        sites += [(site, title) for site in padded[: int(count)]]
    return with_labels(sequence, [(_position(site, sequence), title) for site, title in sites])


def _notation(sequences: pd.Series, table: Columns) -> pd.Series:
    return for_each_row(_with_listed, sequences, table.text("modifications"))


def _unwanted(table: Columns) -> dict[str, pd.Series]:
    confidence = table.text("confidence").str.lower()
    return {"confidence below High": confidence.isin(["low", "medium"])}


PEPTIDE_GROUPS = ExportFormat(
    name="Proteome Discoverer",
    signature=("masterproteinaccessions", "modifications"),
    sequence=("sequence", "annotatedsequence"),
    protein=("masterproteinaccessions",),
    intensity=first_matching(
        r"abundances?f\d+.*",
        r"abundancesnormalizedf\d+.*",
        r"abundance1\d\d[ncd]{0,2}",
        r"abundancesgrouped(?!cv|count|standarderror).+",
    ),
    run=("spectrumfile", "fileid"),
    q_values={"qvalityqvalue": MOST_Q_VALUE, "(percolator)?qvalue.*": MOST_Q_VALUE},
    notation=_notation,
    unwanted=_unwanted,
    also_reads=("confidence",),
)
LABEL_FREE_MATCHES = replace(
    PEPTIDE_GROUPS, intensity=first_matching("precursorabundance"), precursor=("charge",)
)

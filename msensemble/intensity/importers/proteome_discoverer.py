"""Proteome Discoverer's peptide groups."""

import re

import pandas as pd

from .export_format import ExportFormat, with_labels


def _notation(sequences: pd.Series, modifications: pd.Series) -> pd.Series:
    """From "2xCarbamidomethyl [C11; C24]; 1xAcetyl [N-Term]". An unplaced site is its first."""

    def place(annotated: str, listed: str) -> str:
        sequence, labels = re.sub(r"\[.*?\]|\.", "", annotated).upper(), []
        for count, title, sites in re.findall(r"(\d+)x(.+?) \[(.*?)\]", listed):
            places = [site.strip() for site in sites.split(";")]
            for site in (places + places[-1:] * int(count))[: int(count)]:
                number = re.match(r"[A-Z](\d+)", site)
                unplaced = max(
                    sequence.find(letter) for letter in re.findall(r"[A-Z]", site) or "?"
                )
                terminus = {"N-Term": 0, "C-Term": len(sequence)}.get(site[:6], unplaced + 1)
                labels.append((int(number[1]) if number else terminus, title))
        return with_labels(sequence, labels)

    return pd.Series(map(place, sequences, modifications), sequences.index)


PEPTIDE_GROUPS = ExportFormat(
    name="Proteome Discoverer",
    signature=("masterproteinaccessions", "modifications"),
    sequence=("sequence", "annotatedsequence"),
    protein=("masterproteinaccessions",),
    intensity=(r"abundancef\d+.*", r"abundancesnormalizedf\d+.*"),
    notation=_notation,
)

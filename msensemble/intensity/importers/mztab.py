"""The peptide section of mzTab."""

import re

import pandas as pd

from .export_format import ExportFormat, with_labels


def _notation(sequences: pd.Series, modifications: pd.Series) -> pd.Series:
    """From "1-UNIMOD:4,2-UNIMOD:4"."""

    def place(sequence: str, listed: str) -> str:
        found = re.findall(r"(\d+)[^,-]*-(UNIMOD:\d+)", re.sub(r"\[.*?\]", "", listed))
        return with_labels(sequence, [(int(position), label) for position, label in found])

    return pd.Series(map(place, sequences, modifications), sequences.index)


PEPTIDES = ExportFormat(
    name="mzTab",
    signature=("peh", "sequence", "accession", "modifications"),
    sequence=("sequence",),
    protein=("accession",),
    intensity=(r"peptideabundanceassay\d+", r"peptideabundancestudyvariable\d+"),
    notation=_notation,
)


def is_mztab(text: str) -> bool:
    return re.search(r"(?m)^MTD\tmzTab-version", text[:10_000]) is not None


def peptide_section(text: str) -> tuple[str, int]:
    """The text from its header on, with all other lines emptied, and how many lines lie above."""
    emptied = re.sub(r"(?m)^(?!PE[HP]\t).*", "", text)
    section = emptied.lstrip("\n")
    return section, len(emptied) - len(section)

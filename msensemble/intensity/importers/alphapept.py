"""AlphaPept's table of peptides."""

import pandas as pd

from .export_format import ExportFormat


def _notation(sequences: pd.Series, _: pd.Series) -> pd.Series:
    """Lower-case codes stand before their residue."""
    titles = {"ox": "Oxidation", "c": "Carbamidomethyl", "p": "Phospho", "deam": "Deamidated"}
    acetylated = sequences.str.replace(r"^a(?!m)", "(Acetyl)", regex=True)
    return acetylated.str.replace(
        r"(?<![(a-z])(?<!\(A)([a-z]+)([A-Z])",
        lambda found: f"{found[2]}({titles.get(found[1], found[1])})",
        regex=True,
    )


PEPTIDES = ExportFormat(
    name="AlphaPept",
    signature=("sequencenaked", "shortname"),
    sequence=("sequence",),
    protein=("proteingroup", "protein"),
    intensity=("ms1intsumapexdn", "ms1intsumapex", "ms1intsum", "intsum"),
    run=("shortname",),
    notation=_notation,
)

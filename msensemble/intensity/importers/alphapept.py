"""AlphaPept's table of peptides."""

import re

import pandas as pd

from .columns import Columns
from .export_format import MOST_Q_VALUE, NOT_UNDERSTOOD, ExportFormat, first_matching

# Its codes stand before their residue. Here each has its title, and the residues that bear it.
_CODES = {
    "a": ("Acetyl", "K"),
    "am": ("Amidated", ""),
    "arg10": ("Label:13C(6)15N(4)", "R"),
    "arg6": ("Label:13C(6)", "R"),
    "c": ("Carbamidomethyl", "C"),
    "cm": ("Pyro-carbamidomethyl", "C"),
    "deam": ("Deamidated", "NQ"),
    "dimeth0": ("Dimethyl", "K"),
    "itraq4": ("iTRAQ4plex", "KY"),
    "itraq8": ("iTRAQ8plex", "KY"),
    "lys8": ("Label:13C(6)15N(2)", "K"),
    "ox": ("Oxidation", "M"),
    "p": ("Phospho", "STY"),
    "pg": ("{}->pyro-Glu", "QE"),
    "tmt0": ("TMT", "KY"),
    "tmt2": ("TMT2plex", "KY"),
    "tmt6": ("TMT6plex", "KY"),
}
_CODE = "|".join(sorted(_CODES, key=len, reverse=True))


def _in_brackets(found: re.Match[str]) -> str:
    """Of the first residue's codes, those that it cannot bear, or not twice, are the terminus's."""
    codes, residue = re.findall(_CODE, found[1]), found[2]
    if "".join(codes) != found[1]:
        return NOT_UNDERSTOOD
    labels = [f"[{_CODES[code][0].format('Gln' if residue == 'Q' else 'Glu')}]" for code in codes]
    n_terminal = 0 if found.start() else len(codes) - (residue in _CODES[codes[-1]][1])
    return "".join([*labels[:n_terminal], residue, *labels[n_terminal:]])


def _notation(sequences: pd.Series, _: Columns) -> pd.Series:
    return sequences.str.replace(r"([a-z][a-z\d]*)([A-Z])", _in_brackets, regex=True)


PEPTIDES = ExportFormat(
    name="AlphaPept",
    signature=("sequencenaked", "shortname"),
    sequence=("sequence",),
    protein=("proteingroup", "protein"),
    intensity=first_matching("ms1intsumapexdn", "ms1intsumapex", "ms1intsum", "intsum"),
    run=("shortname",),
    q_values={"qvalue": MOST_Q_VALUE},
    notation=_notation,
)

"""Enzymes: their names, and the bonds that they cut by pyopenms's rules."""

import re
from collections.abc import Sequence
from functools import cache
from string import ascii_uppercase

import numpy as np

from ..arrays import Bools
from ..errors import InputError, unknown_name
from .chemistry import AMINO_ACIDS

UNSPECIFIC = "unspecific cleavage"
NO_CLEAVAGE = "no cleavage"
# pyopenms has "Glu-C" only as a synonym of a rule that cuts after D as readily as after E. In
# ammonium bicarbonate, the usual buffer, the enzyme all but keeps to E.
_RULE_OF = {"Glu-C": "V8-E"}
OTHER_SPELLINGS = {
    "Glu-C": ("V8", "V8 protease", "Glu-C (bicarbonate)"),
    "V8-DE": ("Glu-C (phosphate)", "Glu-C (DE)"),
    "staphylococcal protease/D": ("Glu-C/P", "Glu-C/D"),
    "glutamyl endopeptidase": ("staphylococcal protease",),
    "Arg-C": ("Clostripain",),
    "Lys-C": ("lysyl endopeptidase",),
    "PepsinA": ("pepsin",),
    "leukocyte elastase": ("elastase",),
    UNSPECIFIC: ("unspecific", "nonspecific", "no enzyme"),
    NO_CLEAVAGE: ("undigested",),
}
# "+ P" ends the names "Glu-C+P" and "PepsinA + P", and "/" stands in many.
_BETWEEN_ENZYMES = re.compile(r"[,;&]|\band\b|\+(?!\s*P\b)|/(?!\s*(?:[BDP]|HKR)\b)", re.IGNORECASE)


def _key(name: str) -> str:
    return re.sub(r"endoproteinase|[\s_\u2010-\u2015-]", "", name.lower())


def all_enzymes() -> list[str]:
    """The stored name of every enzyme, in alphabetical order."""
    import pyopenms

    return sorted([*pyopenms.ProteaseDB().getAllNames(), *_RULE_OF], key=str.lower)


@cache
def _names_by_key() -> dict[str, str]:
    spellings = {name: (name, *OTHER_SPELLINGS.get(name, ())) for name in all_enzymes()}
    return {_key(spelling): name for name in spellings for spelling in spellings[name]}


def enzyme_names(enzymes: str | Sequence[str]) -> list[str]:
    """Each enzyme once, by its stored name.

    Args:
        enzymes: A name in any usual spelling, names joined by "+", or a sequence of those.

    Returns:
        Trypsin first and the others by alphabet, so that one mixture has one spelling.
    """
    text = enzymes if isinstance(enzymes, str) else ",".join(enzymes)
    typed = [name.strip() for name in _BETWEEN_ENZYMES.split(text) if name.strip()]
    if not typed:
        raise InputError(f"name an enzyme, or '{NO_CLEAVAGE}'")
    for name in typed:
        if _key(name) not in _names_by_key():
            raise unknown_name("enzyme", name, all_enzymes())
    names = {_names_by_key()[_key(name)] for name in typed}
    if len(names) > 1 and (alone := names & {UNSPECIFIC, NO_CLEAVAGE}):
        raise InputError(f"'{min(alone)}' cannot be combined with an enzyme")
    return sorted(names, key=lambda name: (not name.startswith("Trypsin"), name.lower()))


def enzyme_name(enzymes: str | Sequence[str]) -> str:
    """The one string that stands for the enzymes, such as "Trypsin + Glu-C"."""
    return " + ".join(enzyme_names(enzymes))


def pyopenms_names(enzymes: str) -> list[str]:
    """The entries of pyopenms's `ProteaseDB` whose rules the enzymes follow."""
    return [_RULE_OF.get(name, name) for name in enzyme_names(enzymes)]


@cache
def cleavage_table(enzymes: str) -> Bools:
    """Whether any of the enzymes cuts, by the low five bits of the letters at P2, P1 and P1′."""
    import pyopenms

    table = np.zeros((32, 32, 32), bool)
    if enzymes == NO_CLEAVAGE:
        return table
    database = pyopenms.ProteaseDB()
    rule = re.compile("|".join(database.getEnzyme(n).getRegEx() for n in pyopenms_names(enzymes)))
    for p2 in "@" + ascii_uppercase:
        for p1 in ascii_uppercase:
            cuts = [rule.match(p2 + p1 + after, 2) is not None for after in ascii_uppercase]
            table[ord(p2) & 31, ord(p1) & 31, 1:27] = cuts
    return table


def describe_rule(enzyme: str) -> str:
    """Where one enzyme cuts, in words: "after K R, not before P"."""
    codes = [ord(letter) & 31 for letter in AMINO_ACIDS]
    cuts = cleavage_table(enzyme)[np.ix_(codes, codes, codes)]
    if cuts.all() or not cuts.any():
        return "everywhere" if cuts.any() else "nowhere"

    def letters(chosen: Bools | np.bool_) -> str:
        return " ".join(np.array(list(AMINO_ACIDS))[chosen])

    p2, p1, next_residue = (cuts.any(axis=others) for others in [(1, 2), (0, 2), (0, 1)])
    words = [] if p1.all() else [f"after {letters(p1)}"]
    if not p2.all():
        words.append(f"if that follows {letters(p2)}")
    if next_residue.sum() < len(codes) / 2:
        words.append(f"before {letters(next_residue)}")
    elif not next_residue.all():
        words.append(f"not before {letters(~next_residue)}")
    return ", ".join(words)

"""Residue masses, modifications and enzymes, as pyopenms defines them."""

import re
from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase
from typing import Literal

import numpy as np

from ..arrays import Bools
from ..errors import unknown_name

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
KNOWN_RESIDUES = AMINO_ACIDS + "U"
PROTON = 1.007276467
# Of averagine, the mean residue of proteins: its average mass over its monoisotopic mass.
AVERAGE_PER_MONOISOTOPIC = 111.1254 / 111.0543
UNSPECIFIC = "unspecific cleavage"

Position = Literal["anywhere", "N-term", "C-term", "protein N-term", "protein C-term"]
_POSITIONS: dict[str, Position] = {
    "ANYWHERE": "anywhere",
    "N_TERM": "N-term",
    "C_TERM": "C-term",
    "PROTEIN_N_TERM": "protein N-term",
    "PROTEIN_C_TERM": "protein C-term",
}


@dataclass(frozen=True)
class Modification:
    name: str  # "Oxidation (M)"
    title: str  # "Oxidation"
    accession: str  # "UniMod:35"
    residue: str  # "X" is any
    position: Position
    monoisotopic_shift: float
    average_shift: float

    def shift(self, average: bool) -> float:
        return self.average_shift if average else self.monoisotopic_shift

    @property
    def site(self) -> str:
        """Modifications with one site exclude each other."""
        return self.residue if self.position == "anywhere" else self.position[-6:]


@cache
def residue_masses(average: bool = False) -> dict[str, float]:
    """The mass of each residue in a chain.

    Args:
        average: Average masses in place of monoisotopic ones.

    Returns:
        Daltons by one-letter code, and under "water" what the two termini add. Do not change it:
        all callers share it.
    """
    import pyopenms

    weigh = "getAverageWeight" if average else "getMonoWeight"
    database, internal = pyopenms.ResidueDB(), pyopenms.Residue.ResidueType.Internal
    masses = {r: getattr(database.getResidue(r), weigh)(internal) for r in KNOWN_RESIDUES}
    masses["water"] = getattr(pyopenms.EmpiricalFormula("H2O"), weigh)()
    # pyopenms adds the elements in an order that differs between processes.
    return {name: round(mass, 9) for name, mass in masses.items()}


def _name_key(name: str) -> str:
    return "".join(name.lower().split())


@cache
def _modification_names() -> dict[str, str]:
    import pyopenms

    names = pyopenms.ModificationsDB().getAllSearchModifications()
    return {_name_key(name): name for name in names}


@cache
def find_modification(name: str) -> Modification:
    """By its Unimod title and site, such as "Oxidation (M)", in any letter case."""
    import pyopenms

    names = _modification_names()
    if _name_key(name) not in names:
        raise unknown_name("modification", name, names.values())
    entry = pyopenms.ModificationsDB().getModification(names[_name_key(name)])
    return Modification(
        entry.getFullId(),
        entry.getId(),
        entry.getUniModAccession(),
        entry.getOrigin(),
        _POSITIONS[entry.getTermSpecificity().name],
        entry.getDiffMonoMass(),
        entry.getDiffAverageMass(),
    )


def all_modifications() -> list[Modification]:
    return [find_modification(name) for name in _modification_names().values()]


def modification_names(name: str) -> list[str]:
    """Exact names, with a list of sites written out: "Phospho (ST)" is two modifications."""
    if several := re.fullmatch(r"(.*)\(([A-Za-z]{2,})\)\s*", name):
        return [find_modification(f"{several[1]}({site})").name for site in several[2]]
    return [find_modification(name).name]


def enzyme_name(name: str) -> str:
    import pyopenms

    names = {_name_key(known): known for known in pyopenms.ProteaseDB().getAllNames()}
    if _name_key(name) not in names:
        raise unknown_name("enzyme", name, names.values())
    return names[_name_key(name)]


@cache
def cleavage_table(enzyme: str) -> Bools:
    """Whether the enzyme cuts a bond, by the low five bits of the letters at P2, P1 and P1′."""
    import pyopenms

    table = np.zeros((32, 32, 32), bool)
    if enzyme == "no cleavage":
        return table
    rule = re.compile(pyopenms.ProteaseDB().getEnzyme(enzyme).getRegEx())
    for p2 in "@" + ascii_uppercase:
        for p1 in ascii_uppercase:
            cuts = [rule.match(p2 + p1 + after, 2) is not None for after in ascii_uppercase]
            table[ord(p2) & 31, ord(p1) & 31, 1:27] = cuts
    return table

"""Residue masses and modifications, as pyopenms defines them."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

from ..errors import InputError, unknown_name
from .modification_spelling import (
    COMMON_NAMES,
    MASS_TITLE,
    TypedMass,
    in_unimod_words,
    reach_of_digits,
    typed_mass,
)

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
KNOWN_RESIDUES = AMINO_ACIDS + "U"
PROTON = 1.007276467
# pyopenms adds the elements in an order that differs between processes, so its sums are rounded.
# Its isotope masses have ten decimals; at nine, alanine is a tie that the last bit decides.
MASS_DECIMALS = 10
# Of averagine, the mean residue of proteins: its average mass over its monoisotopic mass.
AVERAGE_PER_MONOISOTOPIC = 111.1254 / 111.0543
# A modification that is given as a mass: from the loss of a whole tryptophan to a small protein.
SHIFT_LIMITS = (-187.0, 10_000.0)
SHIFT_DECIMALS = 4
_THREE_LETTERS = "Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val|Xle"
_SUBSTITUTION = re.compile(f"({_THREE_LETTERS})->({_THREE_LETTERS})")

Position = Literal["anywhere", "N-term", "C-term", "protein N-term", "protein C-term"]
_POSITIONS: dict[str, Position] = {
    "ANYWHERE": "anywhere",
    "N_TERM": "N-term",
    "C_TERM": "C-term",
    "PROTEIN_N_TERM": "protein N-term",
    "PROTEIN_C_TERM": "protein C-term",
}
# Terminal modifications that build the residue's side chain into a ring, change it or remove it.
# Unimod counts their masses from the bare residue. It counts the loss of ammonia or water from an
# N-terminal cysteine from the alkylated residue, so those are not here.
_USE_UP_SIDE_CHAIN = {
    "15N-oxobutanoic": "ST",
    "Ammonia-loss": "ST",
    "Arg-loss": "R",
    "Cys->PyruvicAcid": "C",
    "Dehydrated": "NQ",
    "Gln->pyro-Glu": "Q",
    "Glu->pyro-Glu": "E",
    "Glu->pyro-Glu+Methyl": "E",
    "Glu->pyro-Glu+Methyl:2H(2)13C(1)": "E",
    "Lys-loss": "K",
    "Met->Hse": "M",
    "Met->Hsl": "M",
    "Met-loss": "M",
    "Met-loss+Acetyl": "M",
    "Pyro-carbamidomethyl": "C",
    "Ser->LacticAcid": "S",
    "Tripalmitate": "C",
}


@dataclass(frozen=True)
class Modification:
    name: str  # "Oxidation (M)"
    title: str  # "Oxidation"
    accession: str  # "UniMod:35"; empty for a mass that Unimod does not have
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

    @property
    def is_terminal(self) -> bool:
        return self.position != "anywhere"

    @property
    def sites(self) -> set[str]:
        """Its site and, if it sits on a terminus and uses up the side chain there, that residue."""
        if self.residue in _USE_UP_SIDE_CHAIN.get(self.title, ""):
            return {self.site, self.residue}
        return {self.site}

    def competes_with(self, other: "Modification") -> bool:
        """Whether the two can want the same place of a peptide."""
        on_one_residue = self.residue == other.residue or "X" in (self.residue, other.residue)
        return self != other and on_one_residue and bool(self.sites & other.sites)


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
    return {name: round(mass, MASS_DECIMALS) for name, mass in masses.items()}


def _name_key(name: str) -> str:
    return "".join(name.lower().split())


@cache
def _modification_names() -> dict[str, str]:
    import pyopenms

    names = pyopenms.ModificationsDB().getAllSearchModifications()
    return {_name_key(name): name for name in names}


@cache
def find_modification(name: str) -> Modification:
    """A modification by any of its names, in any letter case.

    Args:
        name: Unimod's title and site ("Oxidation (M)"), an everyday name ("hydroxyproline"), or a
            monoisotopic mass and site ("+57.02 (C)").

    Returns:
        The modification, whose own `name` finds it again.
    """
    import pyopenms

    names = _modification_names()
    exact = names.get(_name_key(name)) or names.get(_name_key(in_unimod_words(name)))
    if not exact:
        if mass := typed_mass(name):
            return _modification_of_mass(mass, name)
        raise _unknown_modification(name)
    entry = pyopenms.ModificationsDB().getModification(exact)
    return Modification(
        entry.getFullId(),
        entry.getId(),
        entry.getUniModAccession(),
        entry.getOrigin(),
        _POSITIONS[entry.getTermSpecificity().name],
        entry.getDiffMonoMass(),
        entry.getDiffAverageMass(),
    )


def _unknown_modification(name: str) -> InputError:
    if re.match(r"\s*[A-Z]?[-+]?[\d.,]+\s*($|[(@]|Da)", name):
        return InputError(
            f"write the modification '{name}' as a mass and its site, "
            "such as '+57.02 (C)' or '+42.01 (N-term)'"
        )
    names = _modification_names().values()
    title = _name_key(in_unimod_words(f"{name} ("))
    if with_site := [known for known in names if _name_key(known).startswith(title)]:
        sites = ", ".join(known.rpartition("(")[2].rstrip(")") for known in with_site)
        return InputError(f"the modification '{name}' needs a site in brackets, one of {sites}")
    everyday = [word for words in COMMON_NAMES.values() for word in words]
    return unknown_name("modification", name, [*names, *everyday])


def _modification_of_mass(mass: TypedMass, name: str) -> Modification:
    """The Unimod entry that the digits plainly mean, or else the mass as it is."""
    if mass.residue not in AMINO_ACIDS and (mass.residue != "X" or mass.position == "anywhere"):
        raise InputError(f"the modification '{name}' is on {mass.residue}, which is no amino acid")
    shift, (lowest, highest) = round(mass.shift, SHIFT_DECIMALS), SHIFT_LIMITS
    if not shift or not lowest <= shift <= highest:
        raise InputError(f"the mass of '{name}' must be {lowest:g} to {highest:g} Da, and not 0")

    meant = _entries_near(mass)
    if len(meant) > 1 and mass.decimals < 2:
        choices = " or ".join(f"{m.name} at {m.monoisotopic_shift:+.4f}" for m in meant)
        raise InputError(f"'{name}' can be {choices}; give the name or more decimals")
    if len(meant) > 1:  # the stored name has more decimals, and must mean the same
        meant = _entries_near(mass._replace(decimals=SHIFT_DECIMALS))
    if meant:
        return meant[0]

    title, site = f"{MASS_TITLE}{shift:+.{SHIFT_DECIMALS}f}", mass.residue
    if mass.position != "anywhere":
        site = f"{mass.position.replace('protein', 'Protein')} {site}".removesuffix(" X")
    position, average = cast(Position, mass.position), shift * AVERAGE_PER_MONOISOTOPIC
    return Modification(f"{title} ({site})", title, "", mass.residue, position, shift, average)


def _entries_near(mass: TypedMass) -> list[Modification]:
    """Of each mass that rounds or shortens to the digits, the site's first entry in Unimod."""
    reach = reach_of_digits(min(mass.decimals, SHIFT_DECIMALS))
    near = [
        entry
        for entry in all_modifications()
        if (entry.position, entry.residue) == (mass.position, mass.residue)
        and abs(entry.monoisotopic_shift - round(mass.shift, SHIFT_DECIMALS)) < reach
        and not _SUBSTITUTION.fullmatch(entry.title)
    ]
    by_mass: dict[float, Modification] = {}
    # Unimod numbered the common modifications first.
    for entry in sorted(near, key=lambda entry: int(entry.accession.partition(":")[2])):
        by_mass.setdefault(round(entry.monoisotopic_shift, SHIFT_DECIMALS), entry)
    return list(by_mass.values())


def all_modifications() -> list[Modification]:
    return [find_modification(name) for name in _modification_names().values()]


def modification_names(name: str) -> list[str]:
    """Exact names, with a list of sites written out: "Phospho (ST)" is two modifications."""
    if several := re.fullmatch(r"(.*)\(([A-Za-z, /]{2,})\)\s*", name):
        sites = re.findall("[A-Za-z]", several[2])
        if sites and "term" not in several[2].lower():
            return [find_modification(f"{several[1]}({site})").name for site in sites]
    return [find_modification(name).name]

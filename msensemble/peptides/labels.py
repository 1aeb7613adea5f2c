"""Finds the modification that a label in brackets means: a name, an accession or a mass."""

import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import InputError
from .chemistry import Modification, all_modifications, residue_masses

# What searches are commonly set to, by title, with the residues; "n" and "c" are the termini.
# A mass that fits one of these does not mean one of Unimod's rarities.
COMMON = {
    "Acetyl": "nK",
    "Amidated": "c",
    "Ammonia-loss": "C",
    "Carbamidomethyl": "C",
    "Carbamyl": "nK",
    "Carboxymethyl": "C",
    "Deamidated": "NQR",
    "Dimethyl": "nKR",
    "Dimethyl:2H(4)": "nK",
    "Dimethyl:2H(6)13C(2)": "nK",
    "Dioxidation": "MW",
    "GG": "K",
    "Gln->pyro-Glu": "Q",
    "Glu->pyro-Glu": "E",
    "HexNAc": "NST",
    "Label:13C(6)": "KR",
    "Label:13C(6)15N(2)": "K",
    "Label:13C(6)15N(4)": "R",
    "Label:2H(4)": "K",
    "Met-loss": "M",
    "Met-loss+Acetyl": "M",
    "Methyl": "KR",
    "Methylthio": "C",
    "Nethylmaleimide": "C",
    "Oxidation": "MPWK",
    "Phospho": "STY",
    "Propionamide": "C",
    "Pyro-carbamidomethyl": "C",
    "TMT6plex": "nKS",
    "TMTpro": "nKS",
    "Trimethyl": "K",
    "iTRAQ4plex": "nKY",
    "iTRAQ8plex": "nKY",
    "mTRAQ": "nK",
}
_ALIASES = {
    "ox": "oxidation",
    "ac": "acetyl",
    "ph": "phospho",
    "de": "deamidated",
    "cam": "carbamidomethyl",
    "deamidation": "deamidated",
    "glygly": "gg",
    "lys4": "label:2h(4)",
    "lys6": "label:13c(6)",
    "lys8": "label:13c(6)15n(2)",
    "arg6": "label:13c(6)",
    "arg10": "label:13c(6)15n(4)",
}
_TERMINAL_GROUPS = {"N-term": 1.00783, "C-term": 17.00274}  # H and OH, in daltons
ROUNDING = 0.6  # of a mass's last digit: a half, and a little for programs that round twice
PROGRAMS_DIFFER_BY = 0.002  # daltons, in the masses that they give one modification
SAME_MASS = 1e-4  # daltons
_MASS = re.compile(r"([-+]?)\d+(?:\.(\d*))?")


class Place(NamedTuple):
    """Where a label is written. On a terminus, `residue` is the one at that end."""

    residue: str
    is_first: bool
    is_last: bool
    on: Literal["residue", "N-term", "C-term"] = "residue"


@cache
def resolve_label(label: str, place: Place) -> Modification:
    """The modification that a label means at this place.

    Args:
        label: A name, an accession of Unimod or PSI-MOD, a mass or a formula, without brackets.
        place: Where it is written.

    Returns:
        The Unimod entry. Of several with one name or mass, the one that suits the place best.

    Raises:
        InputError: If there is none, or if the digits of a mass leave a choice.
    """
    candidates = [m for m in all_modifications() if _can_be_at(m, place)]
    word = re.sub(r"^(u|obs):| \([^()]*\)$", "", label.strip().lower())
    if mass := _as_mass(label, word):
        fitting = _with_mass(mass, candidates, place)
    else:
        word = _ALIASES.get(word, word)
        fitting = [m for m in candidates if word in (m.title.lower(), m.accession.lower())]
    where = place.residue if place.on == "residue" else f"the {place.on}inus"
    if not fitting:
        raise InputError(f"unknown modification '{label}' on {where}")
    best, *others = sorted(fitting, key=lambda m: _preference(m, place))
    for other in others:
        if abs(other.monoisotopic_shift - best.monoisotopic_shift) > SAME_MASS:
            raise InputError(
                f"'{label}' on {where} can be {best.title} or {other.title}; "
                "give the name or more decimals"
            )
    return best


def is_common(modification: Modification) -> bool:
    site = modification.site[0].lower() if modification.residue == "X" else modification.residue
    return site in COMMON.get(modification.title, "")


def _can_be_at(modification: Modification, place: Place) -> bool:
    is_there = {
        "N-term": place.is_first and place.on != "C-term",
        "C-term": place.is_last and place.on != "N-term",
    }
    return modification.residue in (place.residue, "X") and is_there.get(modification.site, True)


def _preference(modification: Modification, place: Place) -> tuple[bool, bool, float, str]:
    is_elsewhere = (modification.position == "anywhere") != (place.on == "residue")
    unimod_number = float(modification.accession.partition(":")[2] or "inf")
    return not is_common(modification), is_elsewhere, unimod_number, modification.name


def _with_mass(text: str, candidates: list[Modification], place: Place) -> list[Modification]:
    """Those that round to these digits or, failing that, the closest."""
    value, decimals = float(text), len(text.partition(".")[2])
    # Without a sign, Comet and OpenMS mean the mass with the residue, and FragPipe the shift.
    less_residue = value - (_TERMINAL_GROUPS.get(place.on) or residue_masses()[place.residue])
    shifts = [value] if text[0] in "+-" else [less_residue, value]
    last_digit = 10.0**-decimals

    def distance(modification: Modification, shifts: list[float]) -> float:
        return min(abs(modification.monoisotopic_shift - shift) for shift in shifts)

    common = [m for m in candidates if is_common(m)]
    if place.on != "residue":
        candidates = [m for m in candidates if m.position != "anywhere"]
    searches = [(common, [shift]) for shift in shifts]
    searches.append((candidates, shifts if decimals else shifts[:1]))
    for pool, readings in searches:
        if fitting := [m for m in pool if distance(m, readings) <= ROUNDING * last_digit]:
            return fitting
    reach = max(last_digit, PROGRAMS_DIFFER_BY) if decimals else 0  # digits may be cut off
    for pool in (common, candidates):
        closest = min([reach, *(distance(m, shifts) for m in pool)])
        if fitting := [m for m in pool if distance(m, shifts) <= closest]:
            return fitting
    return []


def _as_mass(label: str, word: str) -> str | None:
    """The mass as a label would give it. None for a name."""
    if word.startswith("formula:"):
        return f"{_formula_mass(label.partition(':')[2]):+.4f}"
    if re.fullmatch(r"mod:\d+", word):
        return _psi_mod_masses().get(f"MOD:{int(word[4:]):05}")
    if word.startswith("m:"):
        word = word[2:]
        return word if _MASS.fullmatch(word) else _psi_mod_masses().get(word)
    return word if _MASS.fullmatch(word) else None


def _formula_mass(formula: str) -> float:
    """ProForma writes an isotope as [13C2], and pyopenms as (13)C2."""
    import pyopenms

    elements = re.sub(r"\[(\d+)(\w+-?\d*)\]", r"(\1)\2", formula.replace(" ", ""))
    if re.fullmatch(r"((\(\d+\))?[A-Z][a-z]?(-?\d{1,4})?)+", elements):
        # One at a time, since pyopenms may take a last negative count for a charge.
        terms = re.findall(r"((?:\(\d+\))?[A-Z][a-z]?)(-?\d+)?", elements)
        try:
            return sum(
                int(count or 1) * pyopenms.EmpiricalFormula(element).getMonoWeight()
                for element, count in terms
            )
        except RuntimeError:
            pass
    raise InputError(f"'{formula}' is no formula")


@cache
def _psi_mod_masses() -> dict[str, str]:
    """By accession and by name. pyopenms ships PSI-MOD whole, but loads only some of it."""
    import pyopenms

    path = Path(pyopenms.File.getOpenMSDataPath()) / "CHEMISTRY" / "PSI-MOD.obo"
    masses = {"MOD:01060": "+57.0215"}  # carbamidomethyl cysteine, which that copy gives no mass
    for term in path.read_text("utf-8").split("[Term]"):
        names = re.match(r"\s*id: (\S+)\s+name: (.*)", term)
        if names and (mass := re.search(r'DiffMono:? "(-?[\d.]+)"', term)):
            masses[names[1]] = masses[names[2].lower()] = f"{float(mass[1]):+.4f}"
    return masses

"""How people write modifications: by an everyday name, or as a mass."""

import re
from typing import NamedTuple

# Unimod's name, and the everyday names that mean it without a site.
COMMON_NAMES = {
    "Carbamidomethyl (C)": ("CAM", "carbamidomethyl", "carbamidomethylation", "iodoacetamide"),
    "Carboxymethyl (C)": ("carboxymethyl", "iodoacetic acid"),
    "Propionamide (C)": ("propionamide", "acrylamide"),
    "Methylthio (C)": ("MMTS",),
    "Nethylmaleimide (C)": ("NEM", "N-ethylmaleimide"),
    "Pyridylethyl (C)": ("vinylpyridine",),
    "Trioxidation (C)": ("cysteic acid",),
    "Oxidation (M)": (
        "oxidised methionine",
        "methionine oxidation",
        "methionine sulfoxide",
        "MetOx",
    ),
    "Dioxidation (M)": ("methionine sulfone",),
    "Oxidation (P)": ("hydroxyproline", "Hyp"),
    "Oxidation (K)": ("hydroxylysine", "Hyl"),
    "Gln->pyro-Glu (N-term Q)": ("pyro-Glu", "pyroglutamate", "pyroglutamic acid", "pyro-Glu (Q)"),
    "Glu->pyro-Glu (N-term E)": ("pyro-Glu (E)", "pyro-Glu (N-term E)"),
    "Pyro-carbamidomethyl (N-term C)": ("pyro-CAM", "pyro-carbamidomethyl"),
    "Deamidated (R)": ("citrulline", "citrullination"),
    "Phospho (S)": ("phosphoserine",),
    "Phospho (T)": ("phosphothreonine",),
    "Phospho (Y)": ("phosphotyrosine",),
    "Acetyl (K)": ("acetyllysine",),
    "Guanidinyl (K)": ("homoarginine", "guanidination"),
    "Met->Hse (C-term M)": ("homoserine",),
    "Met->Hsl (C-term M)": ("homoserine lactone",),
}
# Unimod's title, and the words that mean it before a site: "Deamidation (N)".
COMMON_TITLES = {
    "Acetyl": ("acetylation", "acetylated"),
    "Amidated": ("amidation",),
    "Carbamidomethyl": ("CAM", "carbamidomethylation"),
    "Carbamyl": ("carbamylation",),
    "Deamidated": ("deamidation",),
    "Dimethyl": ("dimethylation",),
    "Formyl": ("formylation",),
    "Gln->pyro-Glu": ("pyro-Glu",),
    "Methyl": ("methylation",),
    "Oxidation": ("ox", "oxidised", "hydroxylation"),
    "Phospho": ("phosphorylation",),
    "Sulfo": ("sulfation",),
    "Trimethyl": ("trimethylation",),
}
# A stored name starts with this word, as a spreadsheet takes a leading sign for a formula.
MASS_TITLE = "Mass"
_MASS = re.compile(
    rf"(?:{MASS_TITLE.lower()})?(?P<number>[-+]?\d+(?:\.(?P<decimals>\d+))?)(?:da)?"
    r"\((?:(?P<protein>protein)?(?P<terminus>[nc])-?term)?(?P<residue>[a-z])?\)"
)


class TypedMass(NamedTuple):
    shift: float
    decimals: int
    position: str  # as `Modification.position`
    residue: str  # "X" is any


def loose_spelling(name: str) -> str:
    """The same for spellings that differ in case, spaces, hyphens or side of the Atlantic."""
    return re.sub(r"[\s_-]", "", name.lower()).replace("ized", "ised").replace("sulph", "sulf")


_NAMES = {loose_spelling(word): name for name, words in COMMON_NAMES.items() for word in words}
_TITLES = {loose_spelling(word): title for title, words in COMMON_TITLES.items() for word in words}


def in_unimod_words(name: str) -> str:
    """The name with everyday words replaced; unchanged if it has none."""
    title, bracket, site = name.rpartition("(")
    return (
        _NAMES.get(loose_spelling(name))
        or _TITLES.get(loose_spelling(title), title) + bracket + site
    )


def reach_of_digits(decimals: int) -> float:
    """How far a mass can lie from its digits, as people round or just drop the later decimals."""
    return 10.0**-decimals if decimals else 0.5


def typed_mass(name: str) -> TypedMass | None:
    """The parts of "+57.02 (C)" or "-17.03 (N-term Q)"; None for anything else."""
    text = "".join(name.lower().split()).replace(",", ".").replace("\N{MINUS SIGN}", "-")
    parts = _MASS.fullmatch(text)
    if not parts or not (parts["terminus"] or parts["residue"]):
        return None
    position = "anywhere"
    if parts["terminus"]:
        position = ("protein " if parts["protein"] else "") + f"{parts['terminus'].upper()}-term"
    residue = (parts["residue"] or "X").upper()
    return TypedMass(float(parts["number"]), len(parts["decimals"] or ""), position, residue)

"""What the heading of a peak table's column says that it holds."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..io.headings import BRACKETS, as_key
from .spectrum import Declared

MZ, INTENSITY, SPOT, REMARK, UNKNOWN = "m/z", "intensity", "spot", "remark", "unknown"

DECLARED_BY_HEADING = {
    **dict.fromkeys(["neutralmass", "mr"], Declared("M")),
    **dict.fromkeys(["averagemass", "averagemz", "avgmass"], Declared(mass_type="average")),
}
# Each role's spellings, best first.
HEADINGS = {
    MZ: [
        *("mz", "moverz", "masscharge", "masstocharge", "mass", "masses", "centroidmass"),
        *("centroidmz", "centroid", "mh", "peakmass", "peakmz", "observedmz", "observedmass"),
        *("measmz", "monoisotopicmass", "monoisotopicmz", "masse", "masa", "massa"),
        *DECLARED_BY_HEADING,
    ],
    INTENSITY: [
        *("intensity", "intensities", "intens", "int", "height", "peakheight", "peakintensity"),
        *("absintensity", "absoluteintensity", "absint", "ai", "intensität", "intensité"),
        *("intensidad", "höhe", "area", "peakarea", "clusterarea", "fläche"),
        *("abundance", "counts", "signal", "i", "relativeintensity", "relintensity", "relintens"),
        *("relint", "relativeabundance"),
    ],
    SPOT: [
        word + ending
        for word in (
            *("spectrum", "spot", "well", "sample", "file", "rawfile", "plate", "target", "scan"),
            *("run", "replicate", "rep", "fraction", "pixel", "specimen", "band", "acquisition"),
        )
        for ending in ("", "name", "id", "label", "no", "number", "position")
    ],
    "x": ["x"],
    "y": ["y"],
    "charge": ["z", "charge", "chargestate"],
    "MS level": ["mslevel"],
    "polarity": ["polarity"],
    "mass type": ["masstype"],
    "declared ion": ["declaredion"],
    "declared mass type": ["declaredmasstype"],
    "resolution": ["resolution", "res", "resol", "resolvingpower"],
    "peak width": ["fwhm"],
}
_ROLES = {key: (role, rank) for role, keys in HEADINGS.items() for rank, key in enumerate(keys)}
# Words for what describes a single peak, in the exports of flexAnalysis, Data Explorer, mMass,
# MALDIquant and our own tables. Such a column holds no further peaks and names no spot.
_REMARK = re.compile(
    r"\b(s ?n|snr|s2n|noise|time|tof|rt|quality|chi|chisq|bk|background|base|baseline|width|sd"
    r"|lower|upper|bound|start|end|left|right|index|idx|rank|flags?|score|ppm|error|delta|diff"
    r"|dev|calc\w*|theo\w*|expected|(re)?calibrated|log\d*|mean|median|sum|total|rel|relative|r int"
    r"|norm\w*|isotopes?|cluster|component|sequence|peptide|modifications?|annotation|explanation"
    r"|comments?|notes?|kind|formula|matched|protein|peak( no| number| id)?$|^no$|^nr$)\b|%|^#$"
)
_LONGEST_SPELLING = 3  # in words


@dataclass(frozen=True)
class Role:
    kind: str  # a key of HEADINGS, REMARK or UNKNOWN
    spelling: str = ""
    label: str = ""  # what else the heading says, as the A1 of "Intensity A1"
    rank: int = 0  # of several columns of one kind, the lowest is used


@lru_cache(1024)
def role_of(heading: str) -> Role:
    bare = BRACKETS.sub("", heading)
    for key in (as_key(heading), as_key(bare)):
        if key in _ROLES:
            kind, rank = _ROLES[key]
            label = " ".join(unit.strip(" ()[]") for unit in BRACKETS.findall(heading))
            return Role(kind, key, label, rank)
    words = list(re.finditer(r"[^\W\d_]+|\d+", heading))
    if _REMARK.search(" ".join(re.split(r"[^\w%#]+|_", heading.lower())).strip()):
        return Role(REMARK)
    for n_words in range(min(_LONGEST_SPELLING, len(words) - 1), 0, -1):
        end, start = words[n_words - 1].end(), words[-n_words].start()
        for part, rest in ((heading[:end], heading[end:]), (heading[start:], heading[:start])):
            kind, rank = _ROLES.get(key := as_key(part), (UNKNOWN, 0))
            if kind in (MZ, INTENSITY) and key != "i":  # I7 is a well
                return Role(kind, key, rest.strip(" _-.:"), rank + len(_ROLES))
    return Role(UNKNOWN)

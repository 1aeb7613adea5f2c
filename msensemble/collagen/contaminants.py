"""Proteins that get into a sample of bone or parchment: from hands, glue, milk and the digest."""

from collections import defaultdict
from functools import cache

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, Ints, nearest
from ..calibration.chance import chance_density
from ..calibration.contaminant_table import contaminant_table
from ..calibration.mass_error import SCALES_PER_TOLERANCE
from ..peptides.chemistry import PROTON, residue_masses

# Tryptic peptides with no cysteine or phosphate, from Swiss-Prot: the four caseins of cattle
# (P02662, P02663, P02666, P02668), and the serum albumins of cattle and man (P02769, P02768).
PEPTIDES = {
    "casein": "YLGYLEQLLR FFVAPFPEVFGK HQGLPQEVLNENLLR HIQKEDVPSER EPMIGVNQELAYFYPELFR NAVPITPTLNR "
    "ALNEINQFYQK FALPQYLK AVPYPQR DMPIQAFLLYQEPVLGPVR YIPIQYVLSR SPAQILQWQVLSNTVPAK",
    "bovine albumin": "YLYEIAR LGEYGFQNALIVR DAFLGSFLYEYSR RHPEYAVSVLLR KVPQVSTPTLVEVSR "
    "HLVDEPQNLIK LVNELTEFAK HPEYAVSVLLR RHPYFYAPELLYYANK FKDLGEEHFK VPQVSTPTLVEVSR",
    "human albumin": "YLYEIAR FQNALLVR RHPDYSVVLLLR DVFLGMFLYEYAR VFDEFKPLVEEPQNLIK "
    "RHPYFYAPELLFFAK KVPQVSTPTLVEVSR HPYFYAPELLFFAK AVMDDFAAFVEK LVNEVTEFAK",
}
SHOWING = np.array([0.2, 0.5, 0.8])  # the share of a contaminant's peptides that show
LEAST_LOG_ODDS = 7.0  # a thousand to one
FEWEST_PEAKS = 3


@cache
def contaminant_masses() -> dict[str, Floats]:
    """Each protein's peptides, in rising m/z."""
    masses: dict[str, list[float]] = defaultdict(list)
    for row in contaminant_table():
        for name in ("keratin", "trypsin"):
            if name in row["name"]:
                masses[name].append(row["mz"])
    weights = residue_masses()
    for name, peptides in PEPTIDES.items():
        for peptide in peptides.split():
            masses[name].append(sum(map(weights.__getitem__, peptide)) + weights["water"] + PROTON)
    return {name: np.sort(mz) for name, mz in masses.items()}


def find_contaminants(mz: Floats, spread: Floats, is_collagen: Bools) -> dict[str, Ints]:
    """The peaks of each contaminant that chance does not explain. `mz` is calibrated."""
    chance, found = len(mz) * chance_density(mz, spread, False), {}
    for name, masses in contaminant_masses().items():
        masses = masses[(masses > mz[0] - 1) & (masses < mz[-1] + 1)]
        peak = nearest(mz, masses)
        error = 1e6 * (mz[peak] / masses - 1)
        is_match = np.abs(error) < SCALES_PER_TOLERANCE * spread[peak]
        ratio = matching.error_density(error, spread[peak]) / chance[peak]
        ratio[is_match & is_collagen[peak]] = 1  # it may be hidden there, or not
        log_odds = np.log1p(np.outer(SHOWING, ratio - 1)).sum(axis=1).max()
        own = np.unique(peak[is_match & ~is_collagen[peak]])
        if log_odds >= LEAST_LOG_ODDS and len(own) >= FEWEST_PEAKS:
            found[name] = own
    return found

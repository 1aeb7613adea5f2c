"""How a peptide's mass may differ in an animal that has no sequence."""

import numpy as np

from ..arrays import Floats
from ..peptides.chemistry import residue_masses
from .library import Library

# From one residue to another: how often, for each such residue of the helices, among the 197
# mammals of docs/zooms.md. These are the commonest 30, and make up COVERED of all.
RATES = {
    **{"AS": 0.73, "AT": 0.35, "AP": 0.32, "AV": 0.23, "AG": 0.14, "AI": 0.06, "AN": 0.05},
    **{"PA": 0.29, "PS": 0.16, "PT": 0.09, "PL": 0.04, "TS": 0.93, "TA": 0.68, "NS": 0.59},
    **{"SA": 0.70, "ST": 0.34, "SN": 0.22, "SG": 0.17, "SP": 0.16, "ED": 0.16, "DE": 0.25},
    **{"VA": 0.89, "VI": 0.77, "VL": 0.30, "VT": 0.23, "VM": 0.17},
    **{"IV": 1.10, "IL": 0.57, "IA": 0.43, "LI": 0.17},
}
COVERED = 0.83


def mass_shifts(library: Library) -> tuple[Floats, Floats]:
    """The shifts in Da, and of shape (variants, shifts) the chance that a change gives each."""
    mass = residue_masses()
    each = np.array([mass[pair[1]] - mass[pair[0]] for pair in RATES])
    shifts, shift = np.unique(each.round(4), return_inverse=True)
    counts = {old: library.count_residues(old) for old in {pair[0] for pair in RATES}}
    chances = np.zeros((len(library.variants), len(shifts)))
    for column, (pair, rate) in zip(shift, RATES.items(), strict=True):
        chances[:, column] += rate * counts[pair[0]]
    return shifts, COVERED * chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-9)

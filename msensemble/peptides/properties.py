"""Mass and isoelectric point of whole proteins."""

import numpy as np

from ..arrays import Floats, Ints
from .chemistry import residue_masses
from .fasta import Proteins
from .sequences import IS_KNOWN_RESIDUE, Peptides, letter_table

AVERAGE_RESIDUE_MASS = 111.1
BISECTIONS = 16  # of the pH range, to 0.0002
# pK values as EMBOSS has them. A chain has one of each terminus.
ACIDS = {"C": 8.5, "D": 3.9, "E": 4.1, "Y": 10.1, "C-terminus": 3.6}
BASES = {"H": 6.5, "K": 10.8, "R": 12.5, "N-terminus": 8.6}


def _chains(proteins: Proteins, which: slice | Ints) -> Peptides:
    return Peptides(
        proteins.residues, proteins.borders[:-1][which] + 1, proteins.borders[1:][which]
    )


def protein_masses(proteins: Proteins, which: slice | Ints) -> Floats:
    """Average masses in Da, without modifications."""
    masses = residue_masses(average=True)
    table = np.where(IS_KNOWN_RESIDUE, letter_table(masses), AVERAGE_RESIDUE_MASS)
    return _chains(proteins, which).sum_residues(table) + masses["water"]


def isoelectric_points(proteins: Proteins, which: Ints) -> Floats:
    groups = {**ACIDS, **BASES}
    counts = _chains(proteins, which).sum_residues(
        letter_table(dict(zip(groups, np.eye(len(groups)), strict=True)))
    )
    counts[:, [name.endswith("terminus") for name in groups]] = 1
    sign = np.repeat([-1, 1], [len(ACIDS), len(BASES)])
    low, high = np.zeros(len(counts)), np.full(len(counts), 14.0)
    for _ in range(BISECTIONS):
        ph = (low + high) / 2
        charge = sign / (1 + 10 ** (sign * (ph[:, None] - list(groups.values()))))
        is_positive = np.sum(counts * charge, axis=1) > 0
        low, high = np.where(is_positive, ph, low), np.where(is_positive, high, ph)
    return ((low + high) / 2).round(2)

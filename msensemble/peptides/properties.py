"""Mass and isoelectric point of whole proteins."""

import numpy as np

from ..arrays import Floats, Ints
from .chemistry import residue_masses
from .fasta import Proteins
from .sequences import IS_KNOWN_RESIDUE, Peptides, letter_table

AVERAGE_RESIDUE_MASS = 111.1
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
    ph = np.arange(0, 14.005, 0.01)
    charge = sign / (1 + 10 ** (sign * (ph[:, None] - list(groups.values()))))
    return ph[np.abs(counts @ charge.T).argmin(axis=1)]

"""The masses of peptides that no digest lists, such as pieces of its own."""

from ..arrays import Floats
from .chemistry import PROTON, find_modification, residue_masses
from .digestion import Digestion
from .sequences import Peptides, letter_table
from .sites import count_sites


def peptide_mz(peptides: Peptides, digestion: Digestion) -> Floats:
    """Weighs any stretches of proteins as a search weighs its peptides.

    Args:
        peptides: Of known residues. Their variable modifications are not counted.
        digestion: Gives the fixed modifications and the kind of masses, as `spot.digestion`.

    Returns:
        The [M+H]+ of each.
    """
    masses = residue_masses(digestion.average_masses)
    mz = peptides.sum_residues(letter_table(masses)) + masses["water"] + PROTON
    for modification in map(find_modification, digestion.fixed):
        mz += modification.shift(digestion.average_masses) * count_sites(peptides, modification)
    return mz

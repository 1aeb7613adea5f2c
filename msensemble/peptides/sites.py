"""Which places of a peptide its modifications take."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._core import digestion as kernels
from ..arrays import Bools, Ints
from .chemistry import Modification, find_modification
from .sequences import Peptides


def count_sites(peptides: Peptides, modification: Modification) -> Ints:
    """How many places of each peptide can carry the modification."""
    if modification.position == "anywhere":
        return count_residue(peptides, modification.residue)
    residues, at_n_terminus = peptides.residues, modification.position.endswith("N-term")
    letter = peptides.from_n_terminus() if at_n_terminus else peptides.from_c_terminus()
    fits: Bools = (letter == ord(modification.residue)) | (modification.residue == "X")
    if modification.position == "protein N-term":
        before = residues[peptides.starts - 1]
        fits &= (before == 0) | ((before == ord("M")) & (residues[peptides.starts - 2] == 0))
    elif modification.position == "protein C-term":
        fits &= residues[peptides.ends] == 0
    return fits.astype(np.int16)


def count_residue(peptides: Peptides, residue: str) -> Ints:
    """How often each peptide has the residue. As in a `letter_table`, U counts as C."""
    spans = peptides.residues, peptides.starts, peptides.ends
    return kernels.count_letters(*spans, ord(residue), ord("U" if residue == "C" else residue))


def carried_modifications(forms: Peptides, fixed: Sequence[str]) -> dict[Modification, Ints]:
    """How often each form carries each modification, variable or fixed.

    Args:
        forms: Peptides with the counts of their variable modifications.
        fixed: Names. Each gets the sites that are left: those on a terminus first.

    Returns:
        Counts in shape (forms,), the variable modifications first.
    """
    carried = {find_modification(name): n for name, n in forms.modifications.items()}
    for modification in sorted(map(find_modification, fixed), key=lambda m: not m.is_terminal):
        taken = sum(n for other, n in carried.items() if modification.site in other.sites)
        carried[modification] = np.maximum(count_sites(forms, modification) - taken, 0)
    return carried


def have_room(forms: Peptides, carried: Mapping[Modification, Ints]) -> Bools:
    """False where a side chain would be both modified and used up by a terminal modification."""
    fits = np.ones(len(forms), bool)
    for residue in {m.residue for m in carried if m.is_terminal and m.residue in m.sites}:
        needed = sum(n for modification, n in carried.items() if residue in modification.sites)
        fits &= needed <= count_residue(forms, residue)
    return fits

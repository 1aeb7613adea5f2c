import pyopenms
import pytest

from msensemble.peptides.chemistry import KNOWN_RESIDUES, MASS_DECIMALS, residue_masses

LAST_BITS = 1e-13  # a few units in the last place of a residue's mass


@pytest.mark.parametrize("average", [False, True])
def test_the_order_of_adding_elements_cannot_change_a_mass(average):
    internal = pyopenms.Residue.ResidueType.Internal
    for letter in KNOWN_RESIDUES:
        residue = pyopenms.ResidueDB().getResidue(letter)
        mass = residue.getAverageWeight(internal) if average else residue.getMonoWeight(internal)
        rounded = {round(mass + noise, MASS_DECIMALS) for noise in (-LAST_BITS, LAST_BITS)}
        assert rounded == {residue_masses(average)[letter]}, letter

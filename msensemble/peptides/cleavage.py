"""Where the peptides of a digest start and end. Position i is the bond before residue i."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from .._core import digestion as kernels
from ..arrays import Bools, Floats, Ints
from .enzymes import cleavage_table


class Spans(NamedTuple):
    protein: Ints
    starts: Ints
    ends: Ints
    missed_cleavages: Ints
    mass: Floats  # the sum of the residues


@dataclass(frozen=True)
class Cleavage:
    """The bonds at which a specific peptide can end, in proteins with 0 around each."""

    residues: Ints
    is_end: Bools
    methionine_loss: bool

    @classmethod
    def of(cls, residues: Ints, enzyme: str, methionine_loss: bool) -> Self:
        is_end = kernels.cleavage_sites(residues, cleavage_table(enzyme))
        return cls(residues, is_end, methionine_loss)

    def spans(
        self, borders: Ints, masses: Floats, heaviest: float, most_missed: int, semi_specific: bool
    ) -> Spans:
        """The peptides, protein by protein.

        Args:
            borders: Where the zeros are among the residues.
            masses: A `letter_table` of the residues.
            heaviest: The largest sum of residues that is listed.
            most_missed: The most cleavage sites inside a peptide.
            semi_specific: Whether one end may be anywhere.
        """
        columns = kernels.cut_proteins(
            self.residues,
            borders,
            self.is_end,
            masses,
            heaviest,
            most_missed,
            self.methionine_loss,
            semi_specific,
        )
        return Spans(*columns)

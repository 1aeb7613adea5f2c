"""Where the peptides of a digest start and end. Position i is the bond before residue i."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from .._core import digestion as kernels
from ..arrays import Bools, Floats, Ints
from .enzymes import cleavage_table


class SpanLimits(NamedTuple):
    lightest: float  # the sum of a peptide's residues
    heaviest: float
    most_missed: int  # cleavage sites inside a peptide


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
        self, borders: Ints, masses: Floats, limits: SpanLimits, semi_specific: bool
    ) -> Spans:
        """The peptides, protein by protein.

        Args:
            borders: Where the zeros are among the residues.
            masses: A `letter_table` of the residues.
            limits: Which peptides are listed.
            semi_specific: Whether one end may be anywhere.
        """
        columns = kernels.cut_proteins(
            self.residues,
            borders,
            self.is_end,
            masses,
            *limits,
            self.methionine_loss,
            semi_specific,
        )
        return Spans(*columns)

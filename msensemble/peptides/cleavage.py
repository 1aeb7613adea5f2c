"""Where the peptides of a digest start and end. Position i is the bond before residue i."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Bools, Floats, Ints, expand_counts
from .enzymes import cleavage_table


class Spans(NamedTuple):
    starts: Ints
    ends: Ints
    missed_cleavages: Ints


@dataclass(frozen=True)
class Cleavage:
    """The bonds at which a specific peptide can start or end, in proteins with 0 between them."""

    is_start: Bools
    is_end: Bools

    @classmethod
    def of(cls, residues: Ints, enzyme: str, methionine_loss: bool) -> Self:
        code = (residues & 31).astype(np.uint16)
        is_end = np.zeros(len(residues), bool)
        context = code[:-2] << 10 | code[1:-1] << 5 | code[2:]
        is_end[2:] = cleavage_table(enzyme).ravel()[context]
        gaps = np.flatnonzero(residues == 0)
        is_end[gaps[1:]] = True

        is_start = is_end.copy()
        is_start[gaps[:-1] + 1] = True
        if methionine_loss:
            is_start[gaps[:-1][residues[gaps[:-1] + 1] == ord("M")] + 2] = True
        return cls(is_start & (residues != 0), is_end)

    def specific(self, mass_before: Floats, heaviest: float, most_missed: int) -> Iterator[Spans]:
        """The peptides cut at both ends, one number of missed cleavages after another."""
        starts, ends = np.flatnonzero(self.is_start), np.flatnonzero(self.is_end)
        next_end = np.searchsorted(ends, starts, side="right")
        for missed in range(most_missed + 1):
            starts, next_end = starts[next_end < len(ends)], next_end[next_end < len(ends)]
            light = mass_before[ends[next_end]] - mass_before[starts] <= heaviest
            starts, next_end = starts[light], next_end[light]
            yield Spans(starts, ends[next_end], np.full(len(starts), missed, np.int16))
            if not len(starts):
                return
            next_end = next_end + 1

    def semi_specific(
        self, mass_before: Floats, heaviest: float, most_missed: int
    ) -> Iterator[Spans]:
        """The peptides cut at the start or at the end, each once."""
        cuts_up_to = np.cumsum(self.is_end)

        def spans(starts: Ints, ends: Ints) -> Spans:
            return Spans(starts, ends, (cuts_up_to[ends - 1] - cuts_up_to[starts]).astype(np.int16))

        starts = np.flatnonzero(self.is_start)
        last_end = np.minimum(
            np.searchsorted(cuts_up_to, cuts_up_to[starts] + most_missed, side="right"),
            np.searchsorted(mass_before, mass_before[starts] + heaviest, side="right") - 1,
        )
        row, further = expand_counts(last_end - starts)
        yield spans(starts[row], starts[row] + 1 + further)

        ends = np.flatnonzero(self.is_end)
        first_start = np.maximum(
            np.searchsorted(cuts_up_to, cuts_up_to[ends - 1] - most_missed),
            np.searchsorted(mass_before, mass_before[ends] - heaviest),
        )
        row, further = expand_counts(ends - first_start)
        inner_starts = first_start[row] + further
        is_new = ~self.is_start[inner_starts]
        yield spans(inner_starts[is_new], ends[row[is_new]])

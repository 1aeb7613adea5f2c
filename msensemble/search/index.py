"""Every peptide form of a database, by protein and in order of mass."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..peptides.fasta import Proteins
from .forms import FORM_COLUMNS, Forms

ODDS_WITHOUT_MODEL = 0.25  # about one form in five of a protein shows in its spot
# A protein's forms are tallied on this grid, so that a sum over all of them is one dot product.
LOG_ODDS_GRID = np.linspace(-9, 3, 25)
ENVELOPE_STEP = 25.0  # Da
CELLS_PER_DA = 16  # a power of two, so that single precision holds the cells' edges exactly


@dataclass(frozen=True)
class PeptideIndex:
    """The columns in order of mass are those that the first pass runs through."""

    proteins: Proteins
    forms: Forms  # protein by protein
    kind: Ints  # for each of those, its traits as `response.form_kinds` gives them
    checksum: NDArray[np.str_]  # of the proteins, whatever files they came from
    # One row for each protein:
    first_form: Ints  # with one more row, where the last protein's forms end
    protein_mass: Floats  # Da
    odds_tally: Floats  # how many of its forms lie at each point of LOG_ODDS_GRID
    # One row for each form, in rising m/z:
    mz: Floats
    protein: Ints
    share: Floats  # the chance that a peak of its protein is this form
    # One row for each 1 / CELLS_PER_DA of m/z, from zero to the heaviest form:
    first_in_cell: Ints  # the first of `mz` at or above the cell's lower edge; then len(mz)
    # One row for each ENVELOPE_STEP of m/z:
    envelope: Floats  # how many of all forms are expected to show there

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        own = [field.name for field in fields(cls) if field.name not in ("proteins", "forms")]
        return cls(
            Proteins(**{field.name: arrays[field.name] for field in fields(Proteins)}),
            Forms(
                **{name: arrays[f"form_{name}"] for name in FORM_COLUMNS},
                modification_names=tuple(arrays["form_modification_names"].tolist()),
            ),
            **{name: arrays[name] for name in own},
        )

    def forms_of(self, protein: int) -> Forms:
        return self.forms[self.first_form[protein] : self.first_form[protein + 1]]


def cautious_odds(odds: Floats) -> Floats:
    """For shortlisting, which must not lose a protein on an instrument unlike the model's."""
    return ODDS_WITHOUT_MODEL * (odds / ODDS_WITHOUT_MODEL) ** 0.5

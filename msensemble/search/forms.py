"""A form is a peptide with a count of each variable modification: one mass to look for."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self

import numpy as np

from ..arrays import Floats, Ints
from ..peptides.fasta import Proteins
from ..peptides.sequences import Peptides


class FormModel(Protocol):
    """All that a search knows of an intensity model."""

    @property
    def checksum(self) -> str:
        """Differs between any two models that predict differently."""

    def predict(self, peptides: Peptides) -> tuple[Floats, Floats]:
        """Each form's log odds of being seen, and its log intensity, in single precision."""


@dataclass(frozen=True)
class Forms:
    """Peptide forms, one a row. Slices and index arrays select rows.

    Attributes:
        start: The place of the first residue in its protein, from 1.
        length: The number of residues.
        missed_cleavages: The cleavage sites inside the peptide.
        mz: The calculated [M+H]+.
        odds: The predicted odds of being seen.
        log_intensity: The predicted log intensity, relative to the protein's other peptides.
        modification_counts: Shape (forms, modification_names).
        modification_names: The variable modifications of the search.
    """

    start: Ints
    length: Ints
    missed_cleavages: Ints
    mz: Floats
    odds: Floats
    log_intensity: Floats
    modification_counts: Ints
    modification_names: tuple[str, ...]

    @classmethod
    def joined(cls, parts: Sequence[Self], modification_names: tuple[str, ...]) -> Self:
        """Puts forms one after another.

        Args:
            parts: Forms of one search; there may be none.
            modification_names: The variable modifications of that search.

        Returns:
            The rows of all parts.
        """
        none = {name: np.empty(0, np.int16) for name in FORM_COLUMNS}
        none["modification_counts"] = np.empty((0, len(modification_names)), np.int16)
        columns: dict[str, Any] = {
            name: np.concatenate([empty, *(getattr(part, name) for part in parts)])
            for name, empty in none.items()
        }
        return cls(**columns, modification_names=modification_names)

    def __len__(self) -> int:
        return len(self.mz)

    def __getitem__(self, rows: slice | Ints) -> Self:
        *columns, names = vars(self).values()
        return type(self)(*(column[rows] for column in columns), names)  # type: ignore[call-arg]

    @property
    def end(self) -> Ints:
        """The place of the last residue in its protein."""
        return self.start + self.length - 1

    def peptides(self, proteins: Proteins, protein: int | Ints) -> Peptides:
        """The residues and modifications of the forms.

        Args:
            proteins: The database, as `Evidence.proteins`.
            protein: The row in it of the forms' protein, or of each form's.

        Returns:
            One peptide for each form.
        """
        starts = proteins.borders[protein] + self.start
        counts = dict(zip(self.modification_names, self.modification_counts.T, strict=True))
        return Peptides(np.asarray(proteins.residues), starts, starts + self.length, counts)


FORM_COLUMNS = [field.name for field in fields(Forms) if field.name != "modification_names"]

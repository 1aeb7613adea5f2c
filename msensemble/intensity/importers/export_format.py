"""What an importer says of a program's table. Column names are keys, as `as_key` gives them."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from ...io.headings import Header


@dataclass(frozen=True)
class ExportFormat:
    name: str
    signature: tuple[str, ...]  # columns that it always has
    sequence: tuple[str, ...]  # here and below, the first column that is present counts
    protein: tuple[str, ...]
    intensity: tuple[str, ...]  # patterns; each column that matches is a run
    run: tuple[str, ...] = ()
    precursor: tuple[str, ...] = ()  # where rows repeat one measurement, what tells those apart
    q_value: tuple[str, ...] = ()
    # From the columns of sequences and modifications to a notation that we read.
    notation: Callable[[pd.Series, pd.Series], pd.Series] | None = None
    lists_unseen: bool = False  # if not, a missing intensity says nothing

    def fits(self, header: Header) -> bool:
        required = [self.sequence, *([key] for key in self.signature)]
        return all(header.position(spellings) is not None for spellings in required)


def with_labels(sequence: str, labels: list[tuple[int, str]]) -> str:
    """Each label in square brackets after its residue, counted from 1; 0 is the N terminus."""
    for position, label in sorted(labels, reverse=True):
        sequence = f"{sequence[:position]}[{label}]{sequence[position:]}"
    return sequence

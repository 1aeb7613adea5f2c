"""What a model would have predicted for its training forms, had it not seen their proteins.

It is kept as a shift from the model's own prediction. A shift also serves the other forms of a
peptide, and does no harm to a stranger that has the same checksum.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..peptides.sequences import Peptides
from ..state import State
from .applicability import USUALLY_FIXED, checksums

SHIFTED_HEADS = ("detectability", "intensity")
MODIFICATION_BITS = 32  # the low half of a form's key; the high half is its sequence's checksum
FILTER_SIZE = 1 << 20  # fits a processor's cache, and spares most peptides the binary search


def form_keys(peptides: Peptides) -> Ints:
    """A number for each form. Sorted, the forms of a sequence are neighbours."""
    modifications = np.zeros(len(peptides), np.uint32)
    for name, counts in peptides.modifications.items():
        if name != USUALLY_FIXED:
            modifications += np.uint32(zlib.crc32(name.encode())) * counts.astype(np.uint32)
    return _keys(checksums(peptides), modifications)


class Recall(NamedTuple):
    shifts: Floats  # (forms, SHIFTED_HEADS); 0 for a new peptide
    is_unknown: Bools  # the model saw the peptide, and its shift is not known


@dataclass(frozen=True)
class HeldOutShifts:
    """Cross-validated less fitted predictions. A sequence with no form here has no known shift."""

    sequences: Ints  # the checksums of all peptides trained on, ascending
    forms: Ints  # their `form_keys`, ascending
    shifts: Floats  # (forms, SHIFTED_HEADS), in half precision to keep files small

    @classmethod
    def of_forms(cls, sequences: Ints, forms: Ints, shifts: Floats) -> Self:
        """From forms in any order. Those with the same key are averaged."""
        distinct, row = np.unique(forms, return_inverse=True)
        return cls(sequences, distinct, _means(shifts, row, len(distinct)).astype(np.float16))

    @classmethod
    def unknown(cls, sequences: Ints) -> Self:
        return cls.of_forms(sequences, np.empty(0, np.uint64), np.empty((0, len(SHIFTED_HEADS))))

    @property
    def is_complete(self) -> bool:
        return bool(self._forms_per_sequence.all())

    def recall(self, peptides: Peptides) -> tuple[Ints, Recall]:
        """The rows of the peptides that may have been trained on, and what is known of those."""
        rows = np.flatnonzero(self._filter.take(checksums(peptides) & (FILTER_SIZE - 1)))
        return rows, self._look_up(form_keys(peptides[rows]))

    def plus(self, start: Self, weights: tuple[float, float]) -> Self:
        """For a model whose heads also hold a starting model's, with these weights."""
        forms = np.union1d(self.forms, start.forms)
        own, inherited = self._look_up(forms), start._look_up(forms)
        shifts, known = own.shifts + inherited.shifts * weights, ~inherited.is_unknown
        return self.of_forms(self.sequences, forms[known], shifts[known])

    def _look_up(self, forms: Ints) -> Recall:
        shifts = np.zeros((len(forms), len(SHIFTED_HEADS)), np.float32)
        is_unknown = np.zeros(len(forms), bool)
        saw_sequence, sequence = find_sorted(self.sequences, _checksums_of(forms))
        shifts[saw_sequence] = self._mean_shifts[sequence]
        is_unknown[saw_sequence] = self._forms_per_sequence[sequence] == 0
        saw_form, form = find_sorted(self.forms, forms)
        shifts[saw_form] = self.shifts[form]
        return Recall(shifts, is_unknown)

    @cached_property
    def _filter(self) -> Bools:
        is_taken = np.zeros(FILTER_SIZE, bool)
        is_taken[self.sequences & (FILTER_SIZE - 1)] = True
        return is_taken

    @cached_property
    def _sequence_of_form(self) -> Ints:
        return np.searchsorted(self.sequences, _checksums_of(self.forms))

    @cached_property
    def _forms_per_sequence(self) -> Ints:
        return np.bincount(self._sequence_of_form, minlength=len(self.sequences))

    @cached_property
    def _mean_shifts(self) -> Floats:
        return _means(self.shifts, self._sequence_of_form, len(self.sequences))

    def to_state(self) -> State:
        """The checksums are left out: the applicability domain stores them."""
        arrays: dict[str, Ints | Floats] = {
            "forms_per_sequence": self._forms_per_sequence.astype(np.uint16),
            "modifications": self.forms.astype(np.uint32),
            "shifts": self.shifts,
        }
        return State(arrays=arrays)

    @classmethod
    def from_state(cls, state: State, sequences: Ints) -> Self:
        state.require_version(1)
        n_forms = int(state.arrays["forms_per_sequence"].sum())
        counts, modifications, shifts = state.checked_arrays(
            forms_per_sequence=(np.uint16, len(sequences)),
            modifications=(np.uint32, n_forms),
            shifts=(np.float16, n_forms, len(SHIFTED_HEADS)),
        ).values()
        forms = _keys(np.repeat(sequences, counts), modifications)
        if (forms[1:] <= forms[:-1]).any() or (sequences[1:] <= sequences[:-1]).any():
            raise InputError("it is damaged: its checksums are out of order")
        return cls(sequences, forms, shifts)


def _keys(sequences: Ints, modifications: Ints) -> Ints:
    return sequences.astype(np.uint64) << MODIFICATION_BITS | modifications


def _checksums_of(forms: Ints) -> Ints:
    return (forms >> MODIFICATION_BITS).astype(np.uint32)


def find_sorted(ascending: Ints, wanted: Ints) -> tuple[Bools, Ints]:
    """Which of the wanted values are there, and where those are."""
    at = np.searchsorted(ascending, wanted)
    is_there = at < len(ascending)
    is_there[is_there] = ascending[at[is_there]] == wanted[is_there]
    return is_there, at[is_there]


def _means(values: Floats, group: Ints, n_groups: int) -> Floats:
    """The mean row of each group; zeros for an empty one."""
    sums = np.column_stack([np.bincount(group, column, n_groups) for column in values.T])
    return sums / np.maximum(np.bincount(group, minlength=n_groups), 1)[:, None]

"""A batch of peptides as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .._core import sequences as kernels
from ..arrays import Bools, Floats, Ints
from .chemistry import KNOWN_RESIDUES

N_LETTERS = 128


def letter_table(values: Mapping[str, Any]) -> Floats:
    """An array indexed by ASCII code, from a number or a row of numbers for each residue.

    Letters that are left out get 0, and selenocysteine gets cysteine's value.
    """
    rows = {"U": values["C"], **values} if "C" in values else values
    table = np.zeros((N_LETTERS, *np.shape(next(iter(rows.values()), 0))))
    for letter, value in rows.items():
        if len(letter) == 1:
            table[ord(letter)] = value
    return table


IS_KNOWN_RESIDUE: Bools = letter_table(dict.fromkeys(KNOWN_RESIDUES, 1)).astype(bool)


def join_sequences(sequences: Sequence[str]) -> tuple[Ints, Ints]:
    """One buffer with a zero before and after each sequence, and where the zeros are."""
    text = "\0".join(["", *sequences, ""])
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    borders = np.concatenate([[0], np.cumsum(lengths + 1)])
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8), borders


@dataclass(frozen=True)
class Peptides:
    """Peptide i is `residues[starts[i]:ends[i]]`. Slices and index arrays select peptides."""

    residues: Ints  # ASCII codes of whole proteins or of lone peptides, with 0 between them
    starts: Ints
    ends: Ints
    # How often each peptide carries a modification, by name: {"Oxidation (M)": [0, 2, ...]}
    modifications: Mapping[str, Ints] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice | Ints | Bools) -> Self:
        return type(self)(
            self.residues,
            np.ascontiguousarray(self.starts[which]),
            np.ascontiguousarray(self.ends[which]),
            {name: counts[which] for name, counts in self.modifications.items()},
        )

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    def sequences(self) -> list[str]:
        """Without modifications."""
        letters = self.residues.data
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(letters[start:end], "ascii") for start, end in spans]

    def modification_counts(self, name: str) -> Ints:
        return self.modifications.get(name, np.zeros(len(self), np.uint8))

    def from_n_terminus(self, offset: int = 0) -> Ints:
        """Each peptide's letter at an offset; 0 where the peptide is too short."""
        at = self.starts + offset
        return self.residues[np.where(at < self.ends, at, 0)]

    def from_c_terminus(self, offset: int = 0) -> Ints:
        at = self.ends - 1 - offset
        return self.residues[np.where(at >= self.starts, at, 0)]

    def sum_residues(self, table: Floats) -> Floats:
        """Each peptide's sum over its residues of a `letter_table`, in single precision."""
        columns = np.ascontiguousarray(table, np.float32).reshape(N_LETTERS, -1)
        sums = kernels.residue_sums(self.residues, self.starts, self.ends, columns)
        return sums.reshape(len(self), *table.shape[1:])

    def sum_bonds(self, table: Floats) -> Floats:
        """Each peptide's sum of table[left letter, right letter] over its n + 1 backbone sites.

        The table is 128 by 128, of numbers or rows. Letter 0 stands for what lies beyond either
        terminus. Sums are in single precision.
        """
        pairs = np.ascontiguousarray(table, np.float32).reshape(N_LETTERS, N_LETTERS, -1)
        sums = kernels.bond_sums(self.residues, self.starts, self.ends, pairs)
        return sums.reshape(len(self), *table.shape[2:])

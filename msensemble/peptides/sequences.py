"""A batch of peptides as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np

from .._core import maps
from .._core import sequences as kernels
from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from .chemistry import KNOWN_RESIDUES

N_LETTERS = 128
# The steps of a `BondTable` that name more than one column.
COLUMNS_OF_STEP = {"divide": 2, "log ratio": 2, "product": 3}


def letter_table(values: Mapping[str, Any]) -> Floats:
    """A lookup table for `Peptides.sum_residues`, or to index with residues' ASCII codes.

    Args:
        values: A number, or a row of numbers, for each one-letter code. Letters that are left out
            get 0, and selenocysteine gets cysteine's value.

    Returns:
        Shape (128,), or (128, columns) for rows.

    Example:
        >>> from msensemble.plugin import Peptides, letter_table
        >>> Peptides.lone("PEPTIDER").sum_residues(letter_table({"D": 1, "E": 1})).tolist()
        [3.0]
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


@lru_cache(256)
def _position(at: int) -> Ints:
    return np.frombuffer(np.int64(at).tobytes(), np.int64)  # read-only, as it is shared


@dataclass(frozen=True)
class Peptides:
    """A batch of peptides. `len` counts them, and slices, index arrays and masks select them.

    Args:
        residues: ASCII codes of whole proteins or of lone peptides, with 0 between them.
        starts: Shape (peptides,). Peptide i is `residues[starts[i]:ends[i]]`.
        ends: Shape (peptides,).
        modifications: How often each peptide carries each: {"Oxidation (M)": [0, 2, ...]}.
    """

    residues: Ints
    starts: Ints
    ends: Ints
    modifications: Mapping[str, Ints] = field(default_factory=dict)

    @classmethod
    def lone(cls, sequence: str) -> Self | None:
        """One peptide, at a fraction of the cost of parsing.

        Args:
            sequence: One-letter codes.

        Returns:
            A batch of one, or None unless the sequence is known residues in plain capitals.
        """
        if not sequence or sequence.strip(KNOWN_RESIDUES):
            return None
        residues = np.frombuffer(b"\0%b\0" % sequence.encode(), np.uint8)
        return cls(residues, _position(1), _position(1 + len(sequence)))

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
        """The number of residues of each, in shape (peptides,)."""
        return self.ends - self.starts

    @property
    def has_flanks(self) -> Bools:
        """Whether each lies within a longer protein, in shape (peptides,)."""
        return (self.residues[self.starts - 1] != 0) | (self.residues[self.ends] != 0)

    def sequences(self) -> list[str]:
        """The peptides as text.

        Returns:
            One string for each, without modifications.
        """
        letters = self.residues.data
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(letters[start:end], "ascii") for start, end in spans]

    def modification_counts(self, name: str) -> Ints:
        """How often each peptide carries a modification.

        Args:
            name: Its exact name, such as "Oxidation (M)".

        Returns:
            Shape (peptides,); zeros if none does.
        """
        return self.modifications.get(name, np.zeros(len(self), np.uint8))

    def from_n_terminus(self, offset: int = 0) -> Ints:
        """One residue of each peptide, counted from the N-terminus.

        Args:
            offset: 0 is the first residue.

        Returns:
            ASCII codes in shape (peptides,); 0 where the peptide is too short.
        """
        at = self.starts + offset
        return self.residues[np.where(at < self.ends, at, 0)]

    def from_c_terminus(self, offset: int = 0) -> Ints:
        """One residue of each peptide, counted from the C-terminus.

        Args:
            offset: 0 is the last residue.

        Returns:
            ASCII codes in shape (peptides,); 0 where the peptide is too short.
        """
        at = self.ends - 1 - offset
        return self.residues[np.where(at >= self.starts, at, 0)]

    def sum_residues(self, table: Floats) -> Floats:
        """Each peptide's sum over its residues.

        Args:
            table: A `letter_table`, of shape (128,) or (128, columns).

        Returns:
            Shape (peptides,) or (peptides, columns), in single precision.
        """
        columns = np.ascontiguousarray(table, np.float32).reshape(N_LETTERS, -1)
        sums = kernels.residue_sums(self.residues, self.starts, self.ends, columns)
        return sums.reshape(len(self), *table.shape[1:])

    def sum_bonds(self, table: Floats) -> Floats:
        """Each peptide's sum of table[left letter, right letter] over its n + 1 backbone sites.

        Args:
            table: Shape (128, 128) or (128, 128, columns), by ASCII code. Letter 0 stands for what
                lies beyond either terminus.

        Returns:
            Shape (peptides,) or (peptides, columns), in single precision.
        """
        sums = BondTable(table.reshape(N_LETTERS, N_LETTERS, -1)).apply(self)
        return sums.reshape(len(self), *table.shape[2:])


def _single(array: Floats) -> Floats:
    return np.ascontiguousarray(array, np.float32)


def _end_features(tables: Mapping[str, Floats]) -> maps.EndFeatures:
    row_shape = tables["unknown_flanks"].shape
    walks = [tables[name] for name in ("before", "first", "last", "after")]
    if any(walk.shape[1:] != (N_LETTERS, *row_shape) for walk in walks):
        raise InputError("a table of features has the wrong shape")
    return maps.EndFeatures(**{name: _single(table) for name, table in tables.items()})


class BondTable:
    """Features that compiled code computes in one pass: sums over bonds, then positions' traits.

    Args:
        bonds: Shape (128, 128, sums), as for `Peptides.sum_bonds`.
        positions: Shape (offsets from the N-terminus, 128, traits).
        steps: Applied in order. ("divide", column, other, b) is x / (b + the other column),
            ("log", column, a, b) is a·log(x) + b, and ("cap", column, a, 0) is min(x, a).
            ("log ratio", column, other, b) is log(the other column / b), and
            ("product", column, one, other) is the product of those two columns.
        ends: Further sums, over the residues around the peptide's ends. "before" and "after" walk
            outwards through the protein and stop at its terminus, letter 0. "first" and "last"
            walk inwards. Each has shape (distances, 128, sums). A peptide with no residue on
            either side gets "unknown_flanks", of shape (sums,), in place of the outward sums.
    """

    def __init__(
        self,
        bonds: Floats,
        positions: Floats | None = None,
        steps: Sequence[Sequence[Any]] = (),
        ends: Mapping[str, Floats] | None = None,
    ) -> None:
        positions = np.zeros((0, N_LETTERS, 0)) if positions is None else positions
        n_columns = bonds.shape[2] + len(positions) * positions.shape[2]
        columns = [column for s in steps for column in s[1 : 1 + COLUMNS_OF_STEP.get(s[0], 1)]]
        if {*bonds.shape[:2], positions.shape[1]} != {N_LETTERS} or not all(
            0 <= column < n_columns for column in columns
        ):
            raise InputError("a table of features has the wrong shape, or a step has no column")
        coded = np.reshape([(maps.OPERATIONS.index(s[0]), *s[1:]) for s in steps], (-1, 4))
        self._arguments = bonds, positions, steps, ends
        self._kernel = maps.BondFeatures(
            _single(bonds),
            _single(positions),
            _single(coded),
            _end_features(ends) if ends else None,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def apply(self, peptides: Peptides) -> Floats:
        """Computes the features.

        Args:
            peptides: The batch to describe.

        Returns:
            Shape (peptides, sums + offsets × traits + sums of `ends`), in single precision.
        """
        return self._kernel.of_spans(peptides.residues, peptides.starts, peptides.ends)

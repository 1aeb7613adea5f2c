"""Cuts proteins into peptides and lists their modified forms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise
from math import comb
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, expand_counts
from ..errors import InputError
from .chemistry import (
    PROTON,
    UNSPECIFIC,
    Modification,
    cleavage_table,
    enzyme_name,
    find_modification,
    modification_names,
    residue_masses,
)
from .fasta import Proteins
from .sequences import IS_KNOWN_RESIDUE, Peptides, letter_table

MOST_FORMS_OF_A_PEPTIDE = 5000
RESIDUES_PER_PART = 200_000


@dataclass(frozen=True)
class Digest:
    """One row for each form: a peptide with a count of each variable modification."""

    peptides: Peptides
    protein: Ints
    mz: Floats  # [M+H]+
    missed_cleavages: Ints
    parent: Ints  # equal for the forms of one peptide

    def __getitem__(self, rows: Ints) -> "Digest":
        return Digest(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Digestion:
    """The rules of a digest. Names are checked, and stored as pyopenms spells them."""

    enzyme: str = "Trypsin"
    missed_cleavages: int = 1
    fixed: tuple[str, ...] = ("Carbamidomethyl (C)",)
    variable: tuple[str, ...] = ("Oxidation (M)",)
    max_variable: int = 5
    methionine_loss: bool = True
    mass_range: tuple[float, float] = (700.0, 4000.0)
    average_masses: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "enzyme", enzyme_name(self.enzyme))
        for kind in ("fixed", "variable"):
            given = [name for name in getattr(self, kind) if name.lower() not in ("", "none")]
            names = dict.fromkeys(exact for name in given for exact in modification_names(name))
            object.__setattr__(self, kind, tuple(names))
        self._check()

    def _check(self) -> None:
        if not 0 <= self.missed_cleavages <= 20:
            raise InputError(f"missed cleavages must be 0 to 20, not {self.missed_cleavages}")
        if not 0 < self.mass_range[0] < self.mass_range[1] <= 30_000:
            raise InputError(f"the mass range must rise within 0 to 30000, not {self.mass_range}")
        if both := set(self.fixed) & set(self.variable):
            raise InputError(f"{both.pop()} cannot be both fixed and variable")
        sites = [find_modification(name).site for name in self.fixed]
        if len(set(sites)) < len(sites):
            raise InputError(f"two of the fixed modifications {self.fixed} need the same site")
        n_masses = len({find_modification(name).monoisotopic_shift for name in self.variable})
        if not 0 <= self.max_variable <= 100:
            raise InputError(f"max_variable must be 0 to 100, not {self.max_variable}")
        if comb(n_masses + self.max_variable, n_masses) > MOST_FORMS_OF_A_PEPTIDE:
            raise InputError(
                f"{n_masses} variable modifications, {self.max_variable} at a time, can give more "
                f"than the limit of {MOST_FORMS_OF_A_PEPTIDE} forms of a peptide"
            )

    @cached_property
    def _masses(self) -> dict[str, float]:
        return residue_masses(self.average_masses)

    def digest(self, proteins: Proteins, part: slice = slice(None)) -> Digest:
        """The forms within the mass range. Peptides with B, J, O, X or Z are left out."""
        first, last, _ = part.indices(len(proteins))
        borders = proteins.borders[first : last + 1]
        residues = np.asarray(proteins.residues[borders[0] : borders[-1] + 1])
        masses = letter_table(self._masses)
        # An unknown residue, or the gap between two proteins, outweighs any mass range.
        masses[~IS_KNOWN_RESIDUE] = 2 * self.mass_range[1] + 1e4
        prefix = np.concatenate([[0], np.cumsum(masses[residues])])
        shifts = [find_modification(name).monoisotopic_shift for name in self.fixed + self.variable]
        heaviest = self.mass_range[1] - min([0, *shifts]) * max(self.max_variable, 10)

        starts, ends, missed = map(
            np.concatenate, zip(*self._spans(residues, prefix, heaviest), strict=True)
        )
        peptides = Peptides(residues, starts, ends)
        mz = prefix[ends] - prefix[starts] + self._masses["water"] + PROTON
        for modification in map(find_modification, self.fixed):
            mz += modification.shift(self.average_masses) * count_sites(peptides, modification)
        parent, mz, counts = self._forms(peptides, mz)

        kept = np.flatnonzero((mz >= self.mass_range[0]) & (mz <= self.mass_range[1]))
        parent = parent[kept]
        protein = first + np.searchsorted(borders - borders[0], starts[parent]) - 1
        forms = replace(peptides[parent], modifications={n: c[kept] for n, c in counts.items()})
        return Digest(forms, protein, mz[kept], missed[parent], parent)

    def _spans(
        self, residues: Ints, prefix: Floats, heaviest: float
    ) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Starts, ends and missed cleavages, one number of missed cleavages after another."""
        code = (residues & 31).astype(np.uint16)
        is_end = np.zeros(len(residues), bool)  # position i is the bond before residue i
        context = code[:-2] << 10 | code[1:-1] << 5 | code[2:]
        is_end[2:] = cleavage_table(self.enzyme).ravel()[context]
        gaps = np.flatnonzero(residues == 0)
        is_end[gaps[1:]] = True
        ends = np.flatnonzero(is_end)

        is_start = is_end & (residues != 0)
        is_start[gaps[:-1] + 1] = True
        if self.methionine_loss:
            is_start[gaps[:-1][residues[gaps[:-1] + 1] == ord("M")] + 2] = True
        starts = np.flatnonzero(is_start & (residues != 0))
        next_end = np.searchsorted(ends, starts, side="right")

        for missed in count() if self.enzyme == UNSPECIFIC else range(self.missed_cleavages + 1):
            starts, next_end = starts[next_end < len(ends)], next_end[next_end < len(ends)]
            light = prefix[ends[next_end]] - prefix[starts] <= heaviest
            starts, next_end = starts[light], next_end[light]
            yield starts, ends[next_end], np.full(len(starts), missed, np.int16)
            if not len(starts):
                return
            next_end = next_end + 1

    def _forms(self, peptides: Peptides, mz: Floats) -> tuple[Ints, Floats, dict[str, Ints]]:
        """Each form's peptide, m/z and counts. Forms of equal mass are listed once."""
        parent: Ints = np.arange(len(peptides))
        counts: dict[str, Ints] = {}
        variable = [find_modification(name) for name in self.variable]
        sites = {m.name: count_sites(peptides, m) for m in variable}
        for done, modification in enumerate(variable):
            taken: dict[str, Any] = {m.site: 0 for m in variable}
            for earlier in variable[:done]:
                taken[earlier.site] += counts[earlier.name]
            free = {m.name: sites[m.name][parent] - taken[m.site] for m in variable}
            room = np.minimum(free[modification.name], self.max_variable - sum(taken.values()))
            for earlier in variable[:done]:
                if earlier.monoisotopic_shift == modification.monoisotopic_shift:
                    room = np.where(free[earlier.name] > 0, 0, room)
            form, added = expand_counts(np.maximum(room, 0) + 1)
            parent = parent[form]
            mz = mz[form] + added * self._net_shift(modification, peptides)[parent]
            counts = {name: numbers[form] for name, numbers in counts.items()}
            counts[modification.name] = added.astype(np.int16)
        return parent, mz, counts

    def _net_shift(self, modification: Modification, peptides: Peptides) -> Floats:
        """A variable modification takes the place of a fixed one on the same site."""
        shift = np.full(len(peptides), modification.shift(self.average_masses))
        for fixed in map(find_modification, self.fixed):
            if fixed.site == modification.site:
                shift -= fixed.shift(self.average_masses) * (count_sites(peptides, fixed) > 0)
        return shift


def count_sites(peptides: Peptides, modification: Modification) -> Ints:
    """How many places of each peptide can carry the modification."""
    if modification.position == "anywhere":
        return peptides.sum_residues(letter_table({modification.residue: 1})).astype(np.int16)
    residues, at_n_terminus = peptides.residues, modification.position.endswith("N-term")
    letter = peptides.from_n_terminus() if at_n_terminus else peptides.from_c_terminus()
    fits: Bools = (letter == ord(modification.residue)) | (modification.residue == "X")
    if modification.position == "protein N-term":
        before = residues[peptides.starts - 1]
        fits &= (before == 0) | ((before == ord("M")) & (residues[peptides.starts - 2] == 0))
    elif modification.position == "protein C-term":
        fits &= residues[peptides.ends] == 0
    return fits.astype(np.int16)


def protein_parts(proteins: Proteins) -> list[slice]:
    """Runs of proteins that are small enough to digest within the processor's cache."""
    marks = np.arange(0, proteins.borders[-1], RESIDUES_PER_PART)
    cuts = np.unique([*np.searchsorted(proteins.borders, marks), len(proteins)])
    return [slice(first, last) for first, last in pairwise(cuts.tolist())]

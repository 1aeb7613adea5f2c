"""Cuts proteins into peptides and lists their modified forms."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from math import comb

import numpy as np

from .._core.digestion import FormLister
from ..arrays import Floats, Ints
from ..errors import InputError
from .chemistry import PROTON, Modification, find_modification, modification_names, residue_masses
from .cleavage import Cleavage, SpanLimits
from .enzymes import UNSPECIFIC, enzyme_name
from .fasta import Proteins
from .sequences import IS_KNOWN_RESIDUE, Peptides, letter_table
from .sites import carried_modifications, count_sites, have_room

MOST_FORMS_OF_A_PEPTIDE = 5000
RESIDUES_PER_PART = 200_000
PROTEINS_PER_ESTIMATE = 100
# Multiples of this add up without rounding to 33 MDa, so a peptide weighs the same in any protein.
MASS_GRAIN = 2.0**-28  # Da
ROUNDING_MARGIN = 1e-6  # Da; only the finished m/z decides at the edge of the mass range


@dataclass(frozen=True)
class Digest:
    """One row for each form: a peptide with a count of each variable modification.

    The forms come protein by protein, and those of one peptide together.
    """

    peptides: Peptides
    protein: Ints
    mz: Floats  # [M+H]+
    missed_cleavages: Ints
    parent: Ints  # equal for the forms of one peptide

    def __getitem__(self, rows: Ints) -> "Digest":
        return Digest(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Digestion:
    """The rules of a digest. Names are checked, and stored in one spelling.

    `enzyme` also takes a sequence of names, and stores them as one: "Trypsin + Glu-C".
    """

    enzyme: str = "Trypsin"
    missed_cleavages: int = 1
    fixed: tuple[str, ...] = ("Carbamidomethyl (C)",)
    variable: tuple[str, ...] = ("Oxidation (M)",)
    max_variable: int = 5
    methionine_loss: bool = True
    mass_range: tuple[float, float] = (700.0, 4000.0)
    average_masses: bool = False
    semi_specific: bool = False  # one end of a peptide may be anywhere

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
        pairs = combinations(map(find_modification, self.fixed), 2)
        if any(one.site == other.site and one.competes_with(other) for one, other in pairs):
            raise InputError(f"two of the fixed modifications {self.fixed} need the same site")
        for fixed in map(find_modification, self.fixed):
            # Cutting relies on a longer peptide being heavier.
            left = self._masses.get(fixed.residue, np.inf) + fixed.shift(self.average_masses)
            if left < 0 and not fixed.is_terminal:
                raise InputError(f"{fixed.name} takes away more than the residue weighs")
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

    @cached_property
    def _modifications(self) -> list[Modification]:
        return [find_modification(name) for name in self.fixed + self.variable]

    @cached_property
    def _bare_mz(self) -> float:
        """What a peptide's m/z has beyond its residues."""
        return self._masses["water"] + PROTON

    def _most_change(self, sign: int) -> float:
        """How much the modifications that `_mass_table` lacks can add (1) or take away (-1)."""

        def change(modification: Modification, sign: int) -> float:
            return max(0, sign * modification.shift(self.average_masses))

        fixed = [find_modification(name) for name in self.fixed]
        replaced = sum(change(m, -sign) for m in fixed if m in self._contested)
        variable = max((change(find_modification(name), sign) for name in self.variable), default=0)
        terminal = sum(change(m, sign) + replaced for m in fixed if m.is_terminal)
        return self.max_variable * (variable + replaced) + terminal

    @cached_property
    def _limits(self) -> SpanLimits:
        """Wide enough for every peptide that has a form within the mass range."""
        low, high = (mz - self._bare_mz for mz in self.mass_range)
        return SpanLimits(
            lightest=low - self._most_change(1) - ROUNDING_MARGIN,
            heaviest=high + self._most_change(-1) + ROUNDING_MARGIN,
            most_missed=sys.maxsize - 1 if self.enzyme == UNSPECIFIC else self.missed_cleavages,
        )

    @cached_property
    def _mass_table(self) -> Floats:
        """Residues with their fixed modifications. An unknown one outweighs any mass range."""
        masses = letter_table(self._masses)
        for modification in map(find_modification, self.fixed):
            if not modification.is_terminal:
                shift = modification.shift(self.average_masses)
                masses += letter_table({modification.residue: shift})
        masses[~IS_KNOWN_RESIDUE] = 2 * abs(self._limits.heaviest) + 1
        return np.round(masses / MASS_GRAIN) * MASS_GRAIN

    def digest(self, proteins: Proteins, part: slice = slice(None)) -> Digest:
        """The forms within the mass range. Peptides with B, J, O, X or Z are left out."""
        first, last, _ = part.indices(len(proteins))
        borders = proteins.borders[first : last + 1]
        residues = np.asarray(proteins.residues[borders[0] : borders[-1] + 1])
        cleavage = Cleavage.of(residues, self.enzyme, self.methionine_loss)
        spans = cleavage.spans(
            borders - borders[0], self._mass_table, self._limits, self.semi_specific
        )
        peptides, mz = Peptides(residues, spans.starts, spans.ends), spans.mass + self._bare_mz
        for modification in map(find_modification, self.fixed):
            if modification.is_terminal:
                mz += modification.shift(self.average_masses) * count_sites(peptides, modification)
        parent, mz, counts = self._forms(peptides, mz)

        forms = Peptides(residues, spans.starts.take(parent), spans.ends.take(parent), counts)
        protein = first + spans.protein.take(parent)
        return Digest(forms, protein, mz, spans.missed_cleavages.take(parent), parent)

    def estimate_forms(self, proteins: Proteins) -> int:
        """About how many forms the whole digest has, from proteins spread over the database."""
        # A protein is drawn as often as it is long, so the mean is one per residue.
        marks = np.linspace(0, proteins.borders[-1], PROTEINS_PER_ESTIMATE, endpoint=False)
        drawn = np.searchsorted(proteins.borders, marks, side="right") - 1
        sample, times_drawn = np.unique(drawn, return_counts=True)
        n_forms = [len(self.digest(proteins, slice(row, row + 1)).mz) for row in sample.tolist()]
        per_residue = np.average(n_forms / np.diff(proteins.borders)[sample], weights=times_drawn)
        return int(per_residue * proteins.borders[-1])

    @cached_property
    def _contested(self) -> set[Modification]:
        """The modifications that can want the place of another."""
        everyone = self._modifications
        return {one for one in everyone if any(map(one.competes_with, everyone))}

    def _forms(self, peptides: Peptides, mz: Floats) -> tuple[Ints, Floats, dict[str, Ints]]:
        """The peptide, m/z and counts of each form in range. Those of one mass are listed once."""
        places = np.empty((len(self.variable), len(peptides)), np.int16)
        for row, name in enumerate(self.variable):
            places[row] = count_sites(peptides, find_modification(name))
        # A form that replaces a fixed modification has its m/z only once the sites are settled.
        mass_range = (-np.inf, np.inf) if self._contested else self.mass_range
        parent, mz, rows = self._form_lister(*mass_range).forms(mz, places)
        counts = dict(zip(self.variable, rows, strict=True))
        if not self._contested:
            return parent, mz, counts
        kept, mz = self._settle_sites(replace(peptides[parent], modifications=counts), parent, mz)
        kept = kept[(mz[kept] >= self.mass_range[0]) & (mz[kept] <= self.mass_range[1])]
        return parent[kept], mz[kept], {name: numbers[kept] for name, numbers in counts.items()}

    def _form_lister(self, lowest: float, highest: float) -> FormLister:
        variable = [find_modification(name) for name in self.variable]
        sites = [modification.site for modification in variable]
        # Of two that weigh the same, the first fills up first, unless a third needs room.
        waits_for = np.zeros((len(variable), len(variable)), bool)
        for (first, earlier), (second, later) in combinations(enumerate(variable), 2):
            is_alike = earlier.monoisotopic_shift == later.monoisotopic_shift
            waits_for[second, first] = is_alike and not {earlier, later} & self._contested
        return FormLister(
            shifts=np.array([m.shift(self.average_masses) for m in variable], float),
            site=np.array([sites.index(site) for site in sites], np.int64),
            waits_for=waits_for,
            max_variable=self.max_variable,
            lowest=lowest,
            highest=highest,
        )

    def _settle_sites(self, forms: Peptides, parent: Ints, mz: Floats) -> tuple[Ints, Floats]:
        """The rows that can exist, and every m/z without the fixed modifications that gave way."""
        carried = carried_modifications(forms, self.fixed)
        for fixed in map(find_modification, self.fixed):
            replaced = count_sites(forms, fixed) - carried[fixed]
            mz = mz - replaced * fixed.shift(self.average_masses)

        rows = np.flatnonzero(have_room(forms, carried))[::-1]  # those named first win a tie
        n_variable = sum(forms.modifications.values(), np.zeros(len(forms), int))
        microdaltons = np.rint(1e6 * (mz - mz[np.searchsorted(parent, parent)]))
        keys = np.array([microdaltons, n_variable, parent])[:, rows]
        order = np.lexsort(keys)
        is_new = np.diff(keys[:, order], prepend=np.inf).any(axis=0)
        return np.sort(rows[order[is_new]]), mz


def protein_parts(proteins: Proteins) -> list[slice]:
    """Runs of proteins that are small enough to digest within the processor's cache."""
    marks = np.arange(0, proteins.borders[-1], RESIDUES_PER_PART)
    cuts = sorted({*np.searchsorted(proteins.borders, marks).tolist(), len(proteins)})
    return [slice(first, last) for first, last in pairwise(cuts)]

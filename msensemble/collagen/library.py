"""The helical peptides of every animal in a FASTA, each listed once.

A *locus* is a place for a peptide: a chain, a helix position and a number of missed cleavages.
Its *variants* are the sequences that animals have there, and a *form* is a variant with a number
of hydroxylations.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, expand_counts
from ..errors import InputError
from ..peptides.chemistry import find_modification
from ..peptides.digestion import Digestion
from ..peptides.fasta import Proteins
from ..taxonomy.lineages import Organism, down_to_species, lineage_of, organism_of
from ..taxonomy.vertebrates import Lineage
from .helices import HELIX_LENGTH, UNKNOWN, Helix, find_helices

# Beside the prolines in third place of Gly-X-Y, which are hydroxylated as a rule.
EXTRA_HYDROXYLATIONS = np.arange(-2, 3)
LIGHTEST_UNMODIFIED = 600.0  # m/z; hydroxylation may lift such a peptide into the mass range
LONGEST_PEPTIDE = 48  # residues of collagen that weigh 4 kDa
MOST_ANIMALS = 5000


class Animal(NamedTuple):
    name: str  # as the FASTA has it
    lineage: Lineage
    helices: list[Helix]


class Locus(NamedTuple):
    chain: str
    start: int  # helix position, from 1
    missed_cleavages: int


class Variant(NamedTuple):
    locus: Locus
    sequence: str  # empty for animals that have no peptide there, as after losing a cleavage site

    @property
    def name(self) -> str:
        """Such as "COL1A2 978–990"."""
        return f"{self.locus.chain} {self.locus.start}–{self.locus.start + len(self.sequence) - 1}"

    def count_in_third_place(self, residue: str) -> int:
        return self.sequence[-self.locus.start % 3 :: 3].count(residue)


class CollagenForms(NamedTuple):
    """One row for each form, variant by variant."""

    variant: Ints
    hydroxylations: Ints
    extra: Ints  # one of EXTRA_HYDROXYLATIONS
    mz: Floats


@dataclass(frozen=True)
class Library:
    proteins: Proteins  # the FASTA
    animals: list[Animal]
    variants: list[Variant]  # locus by locus, each led by the empty one
    has_variant: Bools  # (animals, variants); none at a locus means that its sequence is unknown
    forms: CollagenForms
    skipped: Counter[str]  # records of the FASTA, by why they were passed over

    @cached_property
    def first_variant(self) -> Ints:
        """For each locus."""
        return np.flatnonzero([not variant.sequence for variant in self.variants])

    @cached_property
    def locus(self) -> Ints:
        """For each variant."""
        return np.cumsum([not variant.sequence for variant in self.variants]) - 1

    @cached_property
    def variants_at(self) -> dict[Locus, list[int]]:
        rows = defaultdict(list)
        for row, variant in enumerate(self.variants):
            rows[variant.locus].append(row)
        return dict(rows)

    @cached_property
    def missed_cleavages(self) -> Ints:
        """For each variant."""
        return np.array([variant.locus.missed_cleavages for variant in self.variants])

    @cached_property
    def numbered_chains(self) -> set[str]:
        """Those with a whole helix in some record, so that positions are the standard ones."""
        helices = (helix for animal in self.animals for helix in animal.helices)
        return {helix.chain for helix in helices if len(helix.residues) == HELIX_LENGTH}

    def variant_of(self, form: int) -> Variant:
        return self.variants[self.forms.variant[form]]

    def sum_by_locus(self, values: Floats | Bools) -> Floats:
        """Over the last axis, which is that of the variants."""
        return np.add.reduceat(values, self.first_variant, axis=-1, dtype=float)

    def count_residues(self, letters: str) -> Ints:
        """For each variant."""
        return np.array([sum(map(variant.sequence.count, letters)) for variant in self.variants])


def build_library(proteins: Proteins, mass_range: tuple[float, float]) -> Library:
    animals, skipped = _animals(proteins)
    helices = [helix for animal in animals for helix in animal.helices]
    owner = [number for number, animal in enumerate(animals) for _ in animal.helices]
    # The first and last peptides run on into the telopeptides, which are cross-linked.
    padded = Proteins.from_records([("", UNKNOWN + helix.residues + UNKNOWN) for helix in helices])
    limits = (min(LIGHTEST_UNMODIFIED, mass_range[0]), mass_range[1])
    digest = Digestion(fixed=(), variable=(), mass_range=limits).digest(padded)
    starts = digest.peptides.starts - padded.borders[digest.protein] - 1

    owners: dict[tuple[str, int, int, str], list[int]] = defaultdict(list)
    mass_of = {"": np.nan}
    columns = (digest.protein, starts, digest.missed_cleavages, digest.mz)
    for sequence, helix, start, missed, mz in zip(
        digest.peptides.sequences(), *(column.tolist() for column in columns), strict=True
    ):
        owners[helices[helix].chain, start, missed, sequence].append(owner[helix])
        mass_of[sequence] = mz
    if not owners:
        raise InputError("the collagens have no peptide within the mass range")
    found = [Variant(Locus(chain, start, missed), own) for chain, start, missed, own in owners]
    variants = sorted({*found, *(Variant(variant.locus, "") for variant in found)})

    has_variant = np.zeros((len(animals), len(variants)), bool)
    for column, (locus, sequence) in enumerate(variants):
        has_variant[owners.get((*locus, sequence), []), column] = True
    forms = _forms(variants, np.array([mass_of[own.sequence] for own in variants]), mass_range)
    library = Library(proteins, animals, variants, has_variant, forms, skipped)
    has_none = library.sum_by_locus(has_variant) == 0
    has_variant[:, library.first_variant] = has_none & _is_sequenced(library)
    return library


def _animals(proteins: Proteins) -> tuple[list[Animal], Counter[str]]:
    helices = find_helices(proteins)
    if not helices:
        raise InputError("the FASTA holds no chain of type I collagen (COL1A1 or COL1A2)")
    by_lineage: dict[Lineage, Animal] = {}
    n_nameless = 0
    for helix in helices:
        organism: Organism = organism_of(proteins.header(helix.protein))
        if lineage := lineage_of(organism):
            animal = Animal(organism.name or lineage[-1].name, down_to_species(lineage), [])
            by_lineage.setdefault(lineage, animal).helices.append(helix)
        else:
            n_nameless += 1
    if not by_lineage:
        raise InputError(
            "no collagen of the FASTA names its organism; a header needs 'OS=Bos taurus', as "
            "UniProt writes it, or '[Bos taurus]', as NCBI does"
        )
    if len(by_lineage) > MOST_ANIMALS:
        raise InputError(f"the FASTA has more than the limit of {MOST_ANIMALS} organisms")
    skipped = {
        "FASTA records that are no type I collagen": len(proteins) - len(helices),
        "collagens whose header names no organism": n_nameless,
    }
    return sorted(by_lineage.values(), key=lambda animal: animal.name), +Counter(skipped)


def _is_sequenced(library: Library) -> Bools:
    """For each animal and locus, whether a record covers any peptide that could begin there."""
    loci = [library.variants[first].locus for first in library.first_variant]
    chain, start = np.array([own.chain for own in loci]), np.array([own.start for own in loci])
    is_sequenced = np.zeros((len(library.animals), len(loci)), bool)
    for own, animal in zip(is_sequenced, library.animals, strict=True):
        for helix in animal.helices:
            is_unknown = np.frombuffer(helix.residues.encode(), np.uint8) == ord(UNKNOWN)
            n_unknown = np.append(0, is_unknown.cumsum())
            before, after = n_unknown.take([start - 2, start + LONGEST_PEPTIDE], mode="clip")
            own |= (chain == helix.chain) & (before == after)
    return is_sequenced


def _forms(variants: list[Variant], mz: Floats, mass_range: tuple[float, float]) -> CollagenForms:
    usual = np.array([variant.count_in_third_place("P") for variant in variants])
    most = np.array([sum(map(variant.sequence.count, "PKM")) for variant in variants])
    variant, step = expand_counts(np.full(len(variants), len(EXTRA_HYDROXYLATIONS)))
    extra = EXTRA_HYDROXYLATIONS[step]
    count = usual[variant] + extra
    mz = mz[variant] + count * find_modification("Oxidation (P)").monoisotopic_shift
    kept = (count >= 0) & (count <= most[variant]) & (mz >= mass_range[0]) & (mz <= mass_range[1])
    return CollagenForms(variant[kept], count[kept], extra[kept], mz[kept])

"""What a sample may be: an animal of the FASTA, or a relative that branches off at any clade.

Each such *placement* has a probability for every variant. A clade's variants are reconstructed
from its members by Felsenstein's pruning, which also fills the gaps in a member's sequence. A
relative has its clade's variants, but for those that changed since.

Within a family it may instead be a *look-alike* of one of the clade's members. Ranks are a poor
clock: a family's age stands for some 28 changed peptides, yet many a genus has its sister's peaks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..taxonomy.lineages import down_to_species, is_within, shared_lineage
from ..taxonomy.vertebrates import Lineage, vertebrates
from .library import Library

# Rough ages of mammalian taxa in million years. Only their ratios matter, since the rates of
# change are measured in the FASTA.
AGE_OF_RANK = {
    "species": 1.0,
    "genus": 6.0,
    "subfamily": 14.0,
    "family": 22.0,
    "order": 65.0,
    "superorder": 80.0,
    "class": 170.0,
    "subphylum": 500.0,
}
OLDEST = 600.0
SHORTEST_BRANCH = 0.5
# Of one residue in a million years, as in 197 mammals; and how many years' worth that belief has.
USUAL_RATE, USUAL_RATE_WEIGHT = 2.5e-4, 150.0
# With so many animals in the FASTA, half of all changes give a variant that one of them has.
ANIMALS_FOR_HALF = 200
OWN_AGE = 1.0  # stands for alleles, and errors in a predicted sequence
# Against one animal of the FASTA, and times the root of the number of species that branch off.
# Chosen on the spectra of docs/zooms.md.
RELATIVE_PRIOR = 0.15
# Of each species that branches off, against one animal of the FASTA. The least tried at which no
# wrong genus was named in half of the families of docs/zooms.md; checked on the others.
LOOK_ALIKE_PRIOR = 0.2
NEGLIGIBLE = 2e-3  # a variant's probability at a node


class Placement(NamedTuple):
    lineage: Lineage
    animal: int | None  # its row in the library; None for a relative with no sequence


class _Nodes(NamedTuple):
    """Parents come before their children. The last rows are the library's animals."""

    lineages: list[Lineage]
    parent: Ints  # -1 for the root
    age: Floats

    @property
    def branch(self) -> Floats:
        return np.maximum(self.age[self.parent] - self.age, SHORTEST_BRANCH)


class LookAlikes(NamedTuple):
    prior: Floats  # for each placement, on the scale of `Tree.log_prior`; 0 for an animal
    node: Ints  # for each placement: where it branches off
    members: csr_array  # (nodes, placements): that a look-alike there passes for this one

    def shared_out(self, posterior: Floats, own_prior: Floats) -> Floats:
        """Divides each placement's probability between it and its look-alikes, by their priors.

        A family keeps its total, so this can never make one likelier than its peaks do.
        """
        of_look_alikes = np.bincount(self.node, self.prior, self.members.shape[0]) @ self.members
        per_prior = posterior / (own_prior + of_look_alikes)
        return own_prior * per_prior + self.prior * (self.members @ per_prior)[self.node]


@dataclass(frozen=True)
class Tree:
    library: Library
    placements: list[Placement]
    log_prior: Floats
    inherited: csr_array  # (placements × loci, variants): the probabilities before any change
    change: Floats  # (placements, loci): the probability of a change
    frequency: Floats  # for each variant: that a change to a known variant gives this one
    look_alikes: LookAlikes

    @property
    def novel_share(self) -> float:
        """Of changes, that give a variant which no animal of the FASTA has."""
        return ANIMALS_FOR_HALF / (ANIMALS_FOR_HALF + len(self.library.animals))

    def log_likelihoods(self, ratio: Floats, novel: Floats) -> Floats:
        """Of shape (placements, loci), from each variant's ratio and each locus's `novel` one."""
        known = self.library.sum_by_locus(self.frequency * ratio)
        changed = self.novel_share * novel + (1 - self.novel_share) * known
        kept = (self.inherited @ ratio).reshape(self.change.shape)
        return np.log(kept + self.change * (changed - kept))

    def variants_of(self, placement: int) -> Floats:
        """The probability of each variant, before any change."""
        has = self._by_placement
        own = slice(*has.indptr[placement : placement + 2])
        return np.bincount(has.indices[own], has.data[own], has.shape[1]).astype(float)

    def variants_given(self, placement: int, ratio: Floats) -> Floats:
        """The same after any change, and given each variant's likelihood ratio."""
        locus = self.library.locus
        change = self.change[placement, locus]
        known = (1 - change) * self.variants_of(placement) + change * (
            1 - self.novel_share
        ) * self.frequency
        total = self.library.sum_by_locus(known * ratio)[locus] + change * self.novel_share
        return known * ratio / total

    def sum_over_variants(self, values: Floats) -> Floats:
        """For each placement, over the variants that it has. `values` may have several columns."""
        return self._by_placement @ values

    @cached_property
    def _by_placement(self) -> csr_array:
        """`inherited` with each placement's loci in one row."""
        inherited, (n_placements, n_loci) = self.inherited, self.change.shape
        parts = inherited.data, inherited.indices, inherited.indptr[::n_loci].copy()
        return csr_array(parts, shape=(n_placements, inherited.shape[1]))

    def animals(self, placements: Sequence[int]) -> list[int]:
        """Their rows in the library."""
        rows = (self.placements[placement].animal for placement in placements)
        return [row for row in rows if row is not None]

    @cached_property
    def usual_variants(self) -> Floats:
        """The probability of each variant in an animal of which nothing is known."""
        return np.repeat(np.exp(self.log_prior), self.change.shape[1]) @ self.inherited

    @cached_property
    def sequenced(self) -> Ints:
        """The placements that are animals of the FASTA."""
        return np.flatnonzero([own.animal is not None for own in self.placements])


def build_tree(library: Library, allowed: Sequence[Lineage] = ()) -> Tree:
    """With `allowed` clades and species, the other animals only tell what their relatives have."""
    nodes = _nodes([animal.lineage for animal in library.animals])
    frequency = np.sqrt(library.has_variant.sum(axis=0)) + 1e-3
    frequency /= library.sum_by_locus(frequency)[library.locus]
    lengths = np.array([len(variant.sequence) for variant in library.variants])
    usual_rate = USUAL_RATE * np.maximum.reduceat(lengths, library.first_variant)

    states = _reconstructed(library, nodes, frequency, np.outer(nodes.branch, usual_rate))
    rate = _rates(library, nodes, states, usual_rate)
    states = _reconstructed(library, nodes, frequency, np.outer(nodes.branch, rate))

    placements, node = _placements(nodes, len(library.animals), allowed)
    is_relative = np.array([own.animal is None for own in placements])
    age = np.where(is_relative, nodes.age[node], OWN_AGE)
    prior, look_alike_prior = _priors(placements, nodes)
    members = _members(nodes, len(library.animals), placements)
    look_alikes = LookAlikes(look_alike_prior / prior.sum(), node, members)
    row, variant = np.nonzero((states > NEGLIGIBLE)[node])
    n_loci = len(rate)
    inherited = csr_array(
        (
            states[node[row], variant].astype(float),
            (row * n_loci + library.locus[variant], variant),
        ),
        shape=(len(node) * n_loci, len(library.variants)),
    )
    change = -np.expm1(-np.outer(age, rate))
    log_prior = np.log(prior / prior.sum())
    return Tree(library, placements, log_prior, inherited, change, frequency, look_alikes)


def _nodes(lineages: Sequence[Lineage]) -> _Nodes:
    ages: dict[Lineage, float] = {(): OLDEST}
    for lineage in lineages:
        ranked = {at: AGE_OF_RANK[t.rank] for at, t in enumerate(lineage) if t.rank in AGE_OF_RANK}
        ranked = ranked or {len(lineage) - 1: AGE_OF_RANK["species"]}
        between = np.interp(range(len(lineage)), list(ranked), np.log(list(ranked.values())))
        for depth, age in enumerate(np.exp(between).tolist(), 1):
            # The taxa above the vertebrates are one: nothing here could tell them apart.
            if depth > min(ranked):
                ages[lineage[:depth]] = max(age, ages.get(lineage[:depth], 0))
    clades = sorted(ages, key=len)
    row = {clade: number for number, clade in enumerate(clades)}
    parent = [
        -1,
        *(row.get(clade[:-1], 0) for clade in clades[1:]),
        *map(row.__getitem__, lineages),
    ]
    age = [*map(ages.__getitem__, clades), *[0.0] * len(lineages)]
    return _Nodes([*clades, *lineages], np.array(parent), np.array(age))


def _reconstructed(library: Library, nodes: _Nodes, frequency: Floats, changes: Floats) -> Floats:
    """The probability of each variant at each node, given the `changes` expected on its branch."""
    locus = library.locus

    def total(values: Floats | Bools) -> Floats:
        return library.sum_by_locus(values)[..., locus]

    below = np.ones((len(nodes.parent), len(locus)), np.float32)
    below[-len(library.animals) :] = library.has_variant | (total(library.has_variant) == 0)
    change = -np.expm1(-changes)

    def seen_from_parent(node: int) -> Floats:
        own = change[node, locus]
        return (1 - own) * below[node] + own * total(frequency * below[node])

    for node in range(len(below) - 1, 0, -1):
        joined = below[nodes.parent[node]] * seen_from_parent(node)
        below[nodes.parent[node]] = joined / total(joined)

    states = np.empty_like(below)
    states[0] = frequency * below[0] / total(frequency * below[0])
    for node in range(1, len(below)):
        others, own = states[nodes.parent[node]] / seen_from_parent(node), change[node, locus]
        joined = below[node] * ((1 - own) * others + own * frequency * total(others))
        states[node] = joined / total(joined)
    return states


def _rates(library: Library, nodes: _Nodes, states: Floats, usual_rate: Floats) -> Floats:
    """Each locus's changes in a million years."""
    # Above the animals' last common ancestor no change can be seen.
    root = shared_lineage(animal.lineage for animal in library.animals)
    seen = np.flatnonzero([len(lineage) > len(root) for lineage in nodes.lineages])
    changes = (
        library.sum_by_locus(np.abs(states[seen] - states[nodes.parent[seen]]).sum(axis=0)) / 2
    )
    years = nodes.branch[seen].sum()
    return (changes + USUAL_RATE_WEIGHT * usual_rate) / (years + USUAL_RATE_WEIGHT)


def _priors(placements: Sequence[Placement], nodes: _Nodes) -> tuple[Floats, Floats]:
    """Of each placement as it is, and as a look-alike.

    A clade with many unsequenced species is the likelier. Each may have an extinct one too.
    """
    n_species = {own: vertebrates().count_species(own[-1]) for own in nodes.lineages if own}
    n_branching = {(): 0, **n_species}
    for clade, count in n_species.items():
        if len(clade) > 1 and clade[:-1] in n_branching:
            n_branching[clade[:-1]] -= count

    def priors(lineage: Lineage, animal: int | None) -> tuple[float, float]:
        if animal is not None:
            return 1.0, 0.0
        if lineage not in n_branching:  # the user listed it
            return 1.0, 1.0
        count = max(n_branching[lineage], 0)
        return RELATIVE_PRIOR * np.sqrt(1 + count), LOOK_ALIKE_PRIOR * count

    own, as_look_alike = np.array([priors(*placement) for placement in placements]).T
    return own, as_look_alike


def _members(nodes: _Nodes, n_animals: int, placements: Sequence[Placement]) -> csr_array:
    """Each placement's share of every clade above it, up to its family.

    Animals that are not allowed keep their shares, since a look-alike may pass for them as well.
    """
    everyone, own_nodes = _placements(nodes, n_animals, ())
    is_in_family = [any(t.rank in ("family", "genus") for t in own) for own in nodes.lineages]
    pairs = []
    for row, node in enumerate(own_nodes.tolist()):
        while is_in_family[node] and is_in_family[node := nodes.parent[node]]:
            pairs.append((node, row))
    clade, member = np.array(pairs, int).reshape(-1, 2).T
    prior = _priors(everyone, nodes)[0][member]
    share = prior / np.bincount(clade, prior)[clade]

    column_of = {placement: column for column, placement in enumerate(placements)}
    column = np.array([column_of.get(own, -1) for own in everyone])[member]
    is_allowed = column >= 0
    return csr_array(
        (share[is_allowed], (clade[is_allowed], column[is_allowed])),
        shape=(len(nodes.parent), len(placements)),
    )


def _placements(
    nodes: _Nodes, n_animals: int, allowed: Sequence[Lineage]
) -> tuple[list[Placement], Ints]:
    """Each with the node whose variants it inherits."""
    n_clades = len(nodes.lineages) - n_animals
    placed: dict[Placement, int] = {}
    for node, lineage in enumerate(nodes.lineages):
        is_animal = node >= n_clades
        is_clade = not is_animal and not (lineage and lineage[-1].rank == "species")
        is_allowed = not allowed or any(is_within(lineage, clade) for clade in allowed)
        if is_allowed and (is_animal or is_clade):
            placed[Placement(lineage, node - n_clades if is_animal else None)] = node
    # A listed species with no sequence branches off at its narrowest clade that has one.
    row = {lineage: node for node, lineage in enumerate(nodes.lineages[:n_clades])}
    for clade in map(down_to_species, allowed):
        if clade not in row:
            known = (row[clade[:n]] for n in range(len(clade), -1, -1) if clade[:n] in row)
            placed[Placement(clade, None)] = next(known)
    if all(placement.animal is None for placement in placed):
        raise InputError("the FASTA has no collagen of any of the organisms given")
    return list(placed), np.array(list(placed.values()))

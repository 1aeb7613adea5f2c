"""One residue in place of another, in a peptide that should have shown and did not."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from msensemble.plugin import AMINO_ACIDS, Floats, Ints, letter_table, residue_masses

from .batch import Batch, Spans
from .hypotheses import Cause, Hypotheses

# A guess, for each missing peptide. A relative of the entry raises it in its own spot.
CAUSE = Cause("substitution", "substitution", 0.03)
LEAST_DETECTABILITY = 0.2
LEAST_SHIFT = 1.5  # Da; less is an isotope or deamidation
# The standard genetic code, with the bases of a codon in the order T, C, A, G.
GENETIC_CODE = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
# Losing a cleavage site gives another peptide, and cysteine's mass depends on its modification.
NEVER_REPLACED, NEVER_GAINED = "KRC*", "KRC*"


@cache
def point_mutations() -> list[tuple[str, str]]:
    """The exchanges that one changed base can make."""
    code = dict(zip(product("TCAG", repeat=3), GENETIC_CODE, strict=True))
    exchanges = {
        (old, code[(*codon[:place], base, *codon[place + 1 :])])
        for codon, old in code.items()
        for place, base in product(range(3), "TCAG")
    }
    return sorted(
        (old, new)
        for old, new in exchanges
        if old not in NEVER_REPLACED and new not in NEVER_GAINED
    )


def substitutions(batch: Batch) -> Iterator[Hypotheses]:
    unseen = batch.unseen
    should_show = (unseen.missed_cleavages == 0) & (unseen.detectability > LEAST_DETECTABILITY)
    missing = unseen[should_show & ~batch.is_covered(unseen)]
    yield variants(batch, missing, missing.detectability)[0]


def variants(batch: Batch, peptides: Spans, weight: Floats) -> tuple[Hypotheses, Ints]:
    """The substitutions of each peptide, which share its weight; and the peptide of each."""
    masses = residue_masses(batch.digestion.average_masses)
    names: dict[tuple[str, float], list[str]] = {}  # I and L weigh the same
    for old, new in point_mutations():
        if abs(shift := round(masses[new] - masses[old], 5)) > LEAST_SHIFT:
            names.setdefault((old, shift), []).append(new)
    exchanges = list(names)
    replaces = letter_table({r: [r == old for old, _ in exchanges] for r in AMINO_ACIDS})
    n_ways = batch.peptides(peptides).sum_residues(replaces)
    ways = np.flatnonzero(n_ways.ravel() > 0)
    row, exchange = np.divmod(ways, len(exchanges))

    def describe(chosen: int) -> str:
        old, _ = key = exchanges[exchange[chosen]]
        return f"substitution {old}→{'/'.join(names[key])} (a guess)"

    hypotheses = Hypotheses.of_spans(
        batch,
        CAUSE,
        peptides.plain[row],
        weight=weight[row] * n_ways.take(ways) / n_ways.sum(axis=1)[row],
        shift=np.array([shift for _, shift in exchanges])[exchange],
        describe=lambda shown: list(map(describe, shown)),
    )
    return hypotheses, row

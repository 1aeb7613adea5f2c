"""Peptides that disulfide bonds hold together, in a sample whose cysteines were left free."""

from collections.abc import Iterator

import numpy as np

from msensemble.plugin import expand_counts

from .artefacts import has_free_cysteines
from .batch import Batch
from .hypotheses import Cause, Hypotheses

# Guesses. The rate of pairs is for each peptide, which has one partner among all.
WITHIN = Cause("disulfide within the peptide", "disulfide", 0.1)
BETWEEN = Cause("disulfide", "disulfide", 0.1)
MOST_PARTNERS = 60  # the next ones along the chain, so that a giant protein costs no more than that
MISSED_CLEAVAGE_WEIGHT = 0.25
HYDROGEN_ION = 1.007276  # Da; a linked pair has one charge, not two


def disulfides(batch: Batch) -> Iterator[Hypotheses]:
    if not has_free_cysteines(batch):
        return
    spans, n_missed = batch.wide_digest
    n_cysteines = batch.count(spans, "C").astype(int)
    rows = np.flatnonzero(
        (n_cysteines > 0) & (n_missed <= min(batch.digestion.missed_cleavages, 1))
    )
    rows = rows[np.argsort(spans.start[rows], kind="stable")]
    spans, n_cysteines = spans[rows], n_cysteines[rows]
    weight, bond = MISSED_CLEAVAGE_WEIGHT ** n_missed[rows], -batch.mass("H2")
    yield Hypotheses.of_spans(
        batch, WITHIN, spans, weight * (n_cysteines > 1), bond * (n_cysteines // 2)
    )

    after = spans.start.searchsorted(spans.stop)
    n_partners = spans.protein.searchsorted(spans.protein, "right") - after
    first, step = expand_counts(np.clip(n_partners, 0, MOST_PARTNERS))
    second = after[first] + step
    n_bonds = (n_cysteines[first] + n_cysteines[second]) // 2
    choice = np.bincount(spans.protein, weight)[spans.protein[first]]

    def describe(row: int) -> str:
        partner = spans[second[[row]]]
        start = partner.start[0] - batch.borders[partner.protein[0]]
        return f"disulfide to {batch.peptides(partner).sequences()[0]} at {start}"

    yield Hypotheses.of_spans(
        batch,
        BETWEEN,
        spans[first],
        weight=weight[first] * weight[second] / choice,
        shift=spans.mz[second] - HYDROGEN_ION + bond * n_bonds,
        describe=lambda shown: list(map(describe, shown)),
    )

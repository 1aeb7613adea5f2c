"""Peptides that the enzyme should not have left: with more missed cleavages, or other ends.

The rates are round figures, as in artefacts.py.
"""

from collections.abc import Iterator

import numpy as np

from msensemble.plugin import Floats, expand_counts, letter_table

from .batch import MORE_MISSED_CLEAVAGES, Batch, Spans
from .hypotheses import Cause, Hypotheses

SHORTEST_PIECE = 4  # residues
# MALDI favours peptides with arginine by about this much.
ARGININE_FACTOR = 4.0
IRREGULARLY_CUT = "irregularly cleaved"
MISSED = Cause("further missed cleavage", "cleavage", 0.005, topic="miscleaved")
MISSED_BESIDE_MATCH = Cause("further missed cleavage", "cleavage", 0.02, topic="miscleaved")
BEFORE_PROLINE = Cause("cleavage before P", "cleavage", 0.05, topic=IRREGULARLY_CUT)
CHYMOTRYPTIC = Cause("cleavage after F, Y, W or L", "cleavage", 0.003, topic=IRREGULARLY_CUT)
AFTER_ASPARTATE = Cause("cleavage between D and P", "cleavage", 0.03, topic=IRREGULARLY_CUT)
RAGGED = Cause("ragged end", "cleavage", 0.002, topic=IRREGULARLY_CUT)
IRREGULAR = Cause("irregular cleavage", "cleavage", 0.0003, topic=IRREGULARLY_CUT)
# How much likelier each is to be cut after than leucine, by a chymotrypsin.
FAVOUR = letter_table({"F": 3, "Y": 3, "W": 3, "L": 1}).astype(np.uint8)


def visibility(batch: Batch, spans: Spans) -> Floats:
    """1 for a peptide with arginine."""
    return np.where(batch.count(spans, "R") > 0, 1, 1 / ARGININE_FACTOR)


def missed_cleavages(batch: Batch) -> Iterator[Hypotheses]:
    spans, n_missed = batch.wide_digest
    extra = n_missed - batch.digestion.missed_cleavages
    is_new = (extra > 0) & (spans.mz <= batch.digestion.mass_range[1])
    spans, extra = spans[is_new], extra[is_new]
    is_beside = batch.is_at(spans.start, batch.matches.start)
    is_beside |= batch.is_at(spans.stop, batch.matches.stop)
    for n_extra in range(1, MORE_MISSED_CLEAVAGES + 1):
        for cause, rows in (MISSED, ~is_beside), (MISSED_BESIDE_MATCH, is_beside):
            own = spans[rows & (extra == n_extra)]
            yield Hypotheses.of_new_peptides(batch, cause, own, visibility(batch, own) / n_extra**2)


def irregular_cleavages(batch: Batch) -> Iterator[Hypotheses]:
    """One more cut in a matched peptide, or at a favoured bond of an unseen one."""
    matches, unseen = batch.matches, batch.unseen
    rows = np.unique(matches.peptide, return_index=True)[1]
    yield from _pieces(batch, matches[rows], batch.prominence[rows], at_any_bond=True)
    unseen = unseen[unseen.missed_cleavages == 0]
    yield from _pieces(batch, unseen, np.full(len(unseen.mz), 0.3), at_any_bond=False)


def _pieces(batch: Batch, whole: Spans, weight: Floats, at_any_bond: bool) -> Iterator[Hypotheses]:
    row, step = expand_counts(whole.stop - whole.start - 1)
    bond = whole.start[row] + step + 1
    before, after = batch.residues[bond - 1], batch.residues[bond]
    is_before_proline, favour = after == ord("P"), FAVOUR.take(before)
    bonds = {
        BEFORE_PROLINE: is_before_proline & ((before == ord("K")) | (before == ord("R"))),
        AFTER_ASPARTATE: is_before_proline & (before == ord("D")),
        CHYMOTRYPTIC: ~is_before_proline & (favour > 0),
    }
    if at_any_bond:
        is_other = ~np.any(list(bonds.values()), axis=0)
        is_outer = (step == 0) | (bond == whole.stop[row] - 1)
        bonds |= {RAGGED: is_other & is_outer, IRREGULAR: is_other & ~is_outer}
    for cause, is_cut in bonds.items():
        heads = np.flatnonzero(is_cut & (step + 1 >= SHORTEST_PIECE))
        tails = np.flatnonzero(is_cut)
        tails = tails[whole.stop[row[tails]] - bond[tails] >= SHORTEST_PIECE]
        start = np.concatenate([whole.start[row[heads]], bond[tails]])
        stop = np.concatenate([bond[heads], whole.stop[row[tails]]])
        cut = np.concatenate([heads, tails])
        pieces = batch.spans(whole.protein[row[cut]], start, stop)
        ease = favour[cut] if cause is CHYMOTRYPTIC else 1.0
        weights = weight[row[cut]] * ease * visibility(batch, pieces)
        yield Hypotheses.of_new_peptides(batch, cause, pieces, weights)

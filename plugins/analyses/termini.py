"""Peptides from the ends of a mature chain, which lie inside the FASTA's sequence."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msensemble.plugin import Bools, Ints, expand_counts

from .batch import Batch, Spans
from .cleavages import SHORTEST_PIECE, visibility
from .hypotheses import Cause, Hypotheses

# A signal peptide has a hydrophobic core, and small residues at -3 and -1 (von Heijne's rule).
SIGNAL_LENGTHS = range(15, 46)
CORE_LENGTH, LEAST_HYDROPHOBIC = 10, 7
CORE_TO_SITE = range(2, 13)  # residues between the core and the first of the mature chain
# That of a mitochondrion or a plastid has arginines, and next to no acidic residue.
SHORTEST_TRANSIT_PEPTIDE, LONGEST_TRANSIT_PEPTIDE = 8, 100
FEWEST_ARGININES, MOST_ACIDIC_RESIDUES = 2, 1
MOST_LOST_RESIDUES = 3

# A protein with a signal peptide has one end among a few; other rates are guesses, and low.
AFTER_SIGNAL = Cause("N-terminus after a signal peptide", "terminus", 0.1)
AFTER_TRANSIT = Cause("N-terminus after a transit peptide", "terminus", 0.003)
RAGGED_N = Cause("ragged N-terminus", "terminus", 0.01)
RAGGED_C = Cause("ragged C-terminus", "terminus", 0.005)
LOST_BASIC_RESIDUE = Cause("C-terminus without its last K or R", "terminus", 0.3)
ACETYLATED = Cause("acetylated N-terminus", "terminus", 0.1)
NEW_N_TERMINI = (AFTER_SIGNAL, AFTER_TRANSIT, RAGGED_N, ACETYLATED)
NEW_C_TERMINI = (RAGGED_C, LOST_BASIC_RESIDUE)


def signal_sites(batch: Batch) -> Bools:
    """For each place of `batch.residues`, whether a signal peptide could end just before it."""
    place = batch.borders[:-1, None] + 1 + np.arange(SIGNAL_LENGTHS.stop)
    place = np.minimum(place, batch.borders[1:, None])

    def in_window(letters: str) -> Ints:
        before = np.pad(batch.is_one_of(place, letters).cumsum(axis=1), ((0, 0), (1, 0)))
        return before[:, CORE_LENGTH:] - before[:, :-CORE_LENGTH]

    is_core = (in_window("AILMFVWC") >= LEAST_HYDROPHOBIC) & (in_window("DEKR") == 0)
    length = np.array(SIGNAL_LENGTHS)
    core_start = np.maximum(length[:, None] - np.array(CORE_TO_SITE) - CORE_LENGTH, 0)
    site = place[:, length]
    fits = batch.is_one_of(site - 1, "AGSC") & batch.is_one_of(site - 3, "AGSCTVIL")
    is_site = np.zeros(len(batch.residues), bool)
    is_site[site[fits & is_core[:, core_start].any(axis=2)]] = True
    return is_site


def n_termini(batch: Batch) -> Iterator[Hypotheses]:
    """A chain can start anywhere up to its first matched peptide."""
    spans, n_missed = batch.wide_digest
    first_matched = batch.borders[1:].copy()
    np.minimum.at(first_matched, batch.matches.protein, batch.matches.start)
    first, origin = first_matched[spans.protein], batch.borders[spans.protein] + 1
    last = np.minimum(
        np.minimum(first, origin + LONGEST_TRANSIT_PEPTIDE), spans.stop - SHORTEST_PIECE
    )
    is_near = (n_missed <= batch.digestion.missed_cleavages) & (spans.start < last)
    row, step = expand_counts((last - spans.start) * is_near)
    pieces = batch.spans(spans.protein[row], spans.start[row] + step + 1, spans.stop[row])
    pieces = pieces[~batch.is_at(pieces.start, spans.start)]
    pieces = pieces[np.unique(batch.key(pieces), return_index=True)[1]]

    is_signal = signal_sites(batch)[pieces.start]
    lost = replace(pieces, start=batch.borders[pieces.protein] + 1, stop=pieces.start)
    is_transit = (
        (lost.stop - lost.start >= SHORTEST_TRANSIT_PEPTIDE)
        & (batch.count(lost, "R") >= FEWEST_ARGININES)
        & (batch.count(lost, "DE") <= MOST_ACIDIC_RESIDUES)
    )
    is_ragged = lost.stop - lost.start <= MOST_LOST_RESIDUES
    rows = {AFTER_SIGNAL: is_signal, AFTER_TRANSIT: is_transit & ~is_signal, RAGGED_N: is_ragged}
    for cause, which in rows.items():
        yield Hypotheses.of_new_peptides(
            batch, cause, pieces[which], visibility(batch, pieces[which])
        )

    cyclic = pieces[is_signal & batch.is_one_of(pieces.start, "Q")]
    words = f"{AFTER_SIGNAL.words}, pyroglutamate"
    yield Hypotheses.of_spans(
        batch,
        AFTER_SIGNAL,
        cyclic,
        shift=-batch.mass("H3N1"),
        describe=lambda shown: [words] * len(shown),
    )
    whole = spans[(spans.start <= origin + 1) & (n_missed <= batch.digestion.missed_cleavages)]
    acetylated = replace(whole, mz=whole.mz + batch.mass("C2H2O1"))
    yield Hypotheses.of_new_peptides(batch, ACETYLATED, acetylated, visibility(batch, whole))


def c_termini(batch: Batch) -> Iterator[Hypotheses]:
    """Carboxypeptidases take off a last lysine or arginine, as from an antibody's heavy chain."""
    spans, n_missed = batch.wide_digest
    is_last = spans.stop == batch.borders[spans.protein + 1]
    last: Spans = spans[is_last & (n_missed <= batch.digestion.missed_cleavages)]
    for n_lost in range(1, MOST_LOST_RESIDUES + 1):
        whole = last[last.stop - last.start >= SHORTEST_PIECE + n_lost]
        pieces = batch.spans(whole.protein, whole.start, whole.stop - n_lost)
        is_basic = batch.is_one_of(pieces.stop, "KR") & (n_lost == 1)
        yield Hypotheses.of_new_peptides(batch, LOST_BASIC_RESIDUE, pieces[is_basic])
        yield Hypotheses.of_new_peptides(batch, RAGGED_C, pieces[~is_basic])

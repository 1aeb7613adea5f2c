"""The index beside a plain one, worked out form by form."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import Proteins
from msensemble.peptides.sequences import Peptides, join_sequences
from msensemble.peptides.sites import count_residue
from msensemble.plugin import AMINO_ACIDS
from msensemble.search.index import CELLS_PER_DA, ENVELOPE_STEP, LOG_ODDS_GRID, cautious_odds
from msensemble.search.indexing import SPARE_ODDS, build_index
from msensemble.search.response import TRAITS_OF_KIND

RULES = Digestion(missed_cleavages=2, variable=("Oxidation (M)", "Phospho (S)"), max_variable=3)


class BlindToPhosphate:
    """Its log odds reach beyond both ends of the grid."""

    def predict(self, peptides):
        value = (7 * peptides.lengths + peptides.modification_counts("Oxidation (M)")) % 23
        return (0.7 * value - 11).astype(np.float32), value.astype(np.float32)


def plain_log_odds(digest):
    predicted = BlindToPhosphate().predict(digest.peptides)[0].tolist()
    classes = list(zip(digest.peptides.starts, digest.peptides.ends, predicted, strict=True))
    sizes, (lowest, *_, highest) = Counter(classes), LOG_ODDS_GRID
    return np.array([max(min(key[2], highest) - np.log(sizes[key]), lowest) for key in classes])


def plain_traits(sequence, missed, counts):
    return [
        missed == 1,
        missed > 1,
        sequence.endswith("R"),
        any(counts),
        "C" in sequence or "U" in sequence,
        "W" in sequence,
        sequence[0] in "QE",
    ]


@given(st.lists(st.text(AMINO_ACIDS + "KRMSUX", min_size=1, max_size=90), min_size=1, max_size=8))
def test_every_column_is_as_worked_out_form_by_form(chains):
    proteins = Proteins.from_records([(f"P{n}", chain) for n, chain in enumerate(chains * 2)])
    digest = RULES.digest(proteins)
    assume(len(digest.mz))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("msensemble.peptides.digestion.RESIDUES_PER_PART", 100)
        patch.setattr("msensemble.search.indexing.FORMS_PER_CHUNK", 50)
        index = build_index(proteins, RULES, BlindToPhosphate(), n_jobs=2)
    forms, log_odds, sequences = index.forms, plain_log_odds(digest), digest.peptides.sequences()
    odds, single_mz = np.exp(log_odds), digest.mz.astype(np.float32)

    assert forms.peptides(proteins, digest.protein).sequences() == sequences
    np.testing.assert_allclose(forms.odds, odds, rtol=1e-6)
    traits = map(plain_traits, sequences, digest.missed_cleavages, forms.modification_counts)
    assert TRAITS_OF_KIND[index.kind].tolist() == list(traits)

    share = np.empty(len(odds))
    for protein in range(len(proteins)):
        own = digest.protein == protein
        assert index.first_form[protein + 1] - index.first_form[protein] == own.sum()
        share[own] = cautious_odds(odds[own]) / (cautious_odds(odds[own]).sum() + SPARE_ODDS)
        steps_away = abs(log_odds[own, None] - LOG_ODDS_GRID) / np.diff(LOG_ODDS_GRID)[0]
        tally = np.maximum(1 - steps_away, 0).sum(axis=0)
        np.testing.assert_allclose(index.odds_tally[protein], tally, atol=1e-4)

    row = np.argsort(single_mz, kind="stable")
    np.testing.assert_array_equal(index.mz, single_mz[row])
    np.testing.assert_array_equal(index.protein, digest.protein[row])
    np.testing.assert_allclose(index.share, share[row], rtol=1e-6)
    in_cell = np.bincount((single_mz * CELLS_PER_DA).astype(int))
    np.testing.assert_array_equal(index.first_in_cell, [0, *in_cell.cumsum()])
    step = (digest.mz // ENVELOPE_STEP).astype(int)
    envelope = np.bincount(step, odds / (1 + odds), len(index.envelope))
    np.testing.assert_allclose(index.envelope, envelope, rtol=1e-6)


@given(st.lists(st.text("ACU", max_size=100), min_size=1))
def test_residues_are_counted_in_peptides_of_any_length(sequences):
    residues, borders = join_sequences(sequences)
    peptides = Peptides(residues, borders[:-1] + 1, borders[1:])
    assert count_residue(peptides, "A").tolist() == [s.count("A") for s in sequences]
    assert count_residue(peptides, "C").tolist() == [len(s) - s.count("A") for s in sequences]

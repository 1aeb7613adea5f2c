"""Whether the peaks point to a relative of an identified entry, and not to the entry itself.

A faint digest of the entry lacks its least detectable peptides. A relative's lacks peptides that
should have shown, the long ones most, and has other peaks in their place, some of them one
substitution away. The likelihoods of the two are compared, each averaged over the abundance.
"""

import numpy as np
import pandas as pd

from msensemble.plugin import Bools, Floats, Ints

from .batch import Batch, SoughtForms, sums
from .inference import pairs_of
from .peak_table import spans_of, sure_of_protein
from .substitutions import LEAST_DETECTABILITY, variants

DIVERGENCES = (0.02, 0.04, 0.08, 0.16)  # shares of residues that differ, taken as equally likely
ABUNDANCES = np.geomspace(0.03, 20, 10)  # factors on the predicted odds, likewise
LISTED_SHARE = (
    0.6  # of single substitutions between homologues, those that `variants` lists; a guess
)
# Of the peaks, by the root of their height. With less left over, the entry is at worst a variant.
LEAST_SHARE_LEFT = 0.2


def are_relatives(batch: Batch, explained: pd.DataFrame) -> Bools:
    """For each of `batch.identified`."""
    peaks, is_left = batch.peaks, batch.is_open.copy()
    is_left[explained.peak[explained.kind != "substitution"]] = False
    weight = np.sqrt(peaks.intensity) * ~peaks.is_background
    has_room = sums(peaks.spot, weight * is_left) > LEAST_SHARE_LEFT * sums(peaks.spot, weight)
    return has_room[batch.spot_of_protein] & (_log_odds(batch, explained, is_left) > 0)


def _log_odds(batch: Batch, explained: pd.DataFrame, is_left: Bools) -> Floats:
    n_left = np.bincount(batch.peaks.spot[is_left], minlength=len(batch.spots))[
        batch.spot_of_protein
    ]

    peptides, n_proteins = _peptides_in_range(batch), len(batch.identified)
    shown = batch.key(batch.matches), batch.key(spans_of(batch, sure_of_protein(explained)))
    is_seen = np.isin(batch.key(peptides), np.concatenate(shown))
    can_differ = ~is_seen & ~batch.is_covered(peptides)
    support = _substitution_support(batch, peptides, can_differ, np.flatnonzero(is_left))
    protein, length = peptides.protein, peptides.stop - peptides.start
    odds = np.outer(ABUNDANCES, peptides.detectability / (1 - peptides.detectability))
    shows = odds / (1 + odds)

    def log_likelihood(is_same: Floats, shows_elsewhere: Floats) -> Floats:
        terms = np.log(np.where(is_seen, is_same * shows, 1 - shows + shows * shows_elsewhere))
        return _log_mean_exp([sums(protein, row, n_proteins) for row in terms])

    as_relative = []
    for divergence in DIVERGENCES:
        is_same = (1 - divergence) ** length
        is_listed = LISTED_SHARE * length * divergence * is_same / (1 - divergence)
        # The peptides that differ need peaks, and there may be too few left.
        n_needed = sums(protein, is_seen * (1 / is_same - 1), n_proteins)
        room = np.minimum(n_left / np.maximum(n_needed, 1), 1)[protein]
        elsewhere = can_differ * room * (1 - is_same + is_listed * (support - 1))
        as_relative.append(log_likelihood(is_same, elsewhere))
    return _log_mean_exp(as_relative) - log_likelihood(np.ones(len(length)), np.zeros(len(length)))


def _peptides_in_range(batch: Batch) -> SoughtForms:
    """The likeliest form of each of the enzyme's peptides."""
    forms, (regular, _) = batch.forms, batch.wide_digest
    is_inside = batch.is_in_range(batch.spot_of_protein[forms.protein], forms.mz)
    forms = forms[is_inside & np.isin(batch.key(forms), batch.key(regular))]
    forms = forms[np.argsort(-forms.detectability, kind="stable")]
    return forms[np.unique(forms.peptide, return_index=True)[1]]


def _substitution_support(batch: Batch, peptides: SoughtForms, tried: Bools, left: Ints) -> Floats:
    """How much likelier the peaks left over are if one is each peptide with a substitution."""
    rows = np.flatnonzero(tried & (peptides.detectability > LEAST_DETECTABILITY))
    hypotheses, row = variants(batch, peptides[rows], np.ones(len(rows)))
    peaks = batch.peaks[left]
    pairs = pairs_of(peaks, np.zeros(1, int), [hypotheses])
    height = np.sqrt(peaks.intensity) + 1e-30  # such a peak is as tall as a peptide's
    share = height / sums(peaks.spot, height)[peaks.spot]
    support = np.ones(len(tried))
    support[rows] = sums(row[pairs.row], pairs.likelihood * share[pairs.peak], len(rows))
    return support


def _log_mean_exp(rows: list[Floats]) -> Floats:
    return np.logaddexp.reduce(rows) - np.log(len(rows))

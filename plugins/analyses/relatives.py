"""Whether the peaks point to a relative of an identified entry, and not to the entry itself.

A faint digest of the entry lacks its least detectable peptides. A relative's lacks peptides that
should have shown, the long ones most, and has other peaks in their place, some of them one
substitution away. The likelihoods of the two are compared, each averaged over the abundance.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from msensemble.plugin import Bools, Floats, Ints, side_by_side

from .batch import Batch, SoughtForms, Spans, first_of_each, is_among, sums
from .cleavages import visibility
from .inference import pairs_of
from .peak_table import Explained
from .substitutions import LEAST_DETECTABILITY, variants

DIVERGENCES = (0.02, 0.04, 0.08, 0.16)  # shares of residues that differ, taken as equally likely
ABUNDANCES = np.geomspace(0.05, 15, 7)  # factors on the predicted odds, likewise
# Powers of those odds, likewise: an instrument may favour the likely peptides less, or more.
CONTRASTS, TYPICAL_ODDS = (0.7, 1.4), 0.3
LISTED_SHARE = 0.6  # of the single substitutions between relatives, `variants` lists about so many
# The share of a spot's peaks that are left over sets the odds beforehand: even at this share, and
# rising by so many log units from none to all. Only weakly, since a mixture leaves many too. Chosen
# on the albumin spectra, and checked on the plates of docs/explanations.md.
EVEN_SHARE_LEFT, LOG_ODDS_RANGE = 0.55, 6.0


def are_relatives(batch: Batch, explained: Explained) -> Bools:
    """For each of `batch.identified`."""
    return relative_log_odds(batch, explained) > 0


def relative_log_odds(batch: Batch, explained: Explained) -> Floats:
    peaks, is_left = batch.peaks, batch.is_open.copy()
    is_left[explained.peak[explained.kind != "substitution"]] = False
    n_left = sums(peaks.spot, 1.0 * is_left)[batch.spot_of_protein]
    n_searched = sums(peaks.spot, 1.0 * ~peaks.is_background)[batch.spot_of_protein]
    beforehand = LOG_ODDS_RANGE * (n_left / np.maximum(n_searched, 1) - EVEN_SHARE_LEFT)
    # In a mixture, what is left over may be of any of its proteins.
    beforehand -= np.log(np.bincount(batch.spot_of_protein)[batch.spot_of_protein])
    return beforehand + _log_ratio(batch, explained, np.flatnonzero(is_left), n_left)


def _log_ratio(batch: Batch, explained: Explained, left: Ints, n_left: Floats) -> Floats:
    """A segment runs from one cleavage site to the next. If it differs, so do all its peptides."""
    n_proteins, peptides = len(batch.identified), _peptides_in_range(batch)
    shown = batch.key(batch.matches), batch.key(explained.sure_of_protein())
    is_seen = is_among(batch.key(peptides), np.concatenate(shown))
    segments = _segments(batch)
    length, is_bare = segments.stop - segments.start, ~batch.is_covered(segments)
    segment = _longest_in(peptides, segments, length * is_bare)
    rows = np.flatnonzero(~is_seen & is_bare[segment])
    missing, seen = peptides[rows], peptides[is_seen]
    lacking, of_lacking = np.unique(segment[rows], return_inverse=True)
    lacking_protein = segments.protein[lacking]

    def log_likelihoods() -> Floats:
        """Of each protein as the entry that it is, in shape (regimes, proteins)."""
        shown = [sums(seen.protein, np.log(odds), n_proteins) for odds in _odds(batch, seen)]
        every = [
            sums(peptides.protein, np.log1p(odds), n_proteins) for odds in _odds(batch, peptides)
        ]
        return np.subtract(shown, every)

    tasks: list[Callable[[], Floats]] = [
        partial(_substitution_support, batch, missing, left),
        log_likelihoods,
    ]
    support, as_entry = side_by_side(tasks, batch.threads)

    def as_relative(divergence: float) -> Floats:
        """Likewise, if so great a share of its residues differs."""
        # The peptides that differ need peaks, and there may be too few left.
        n_needed = sums(seen.protein, (1 - divergence) ** (seen.start - seen.stop) - 1, n_proteins)
        room = np.minimum(n_left / np.maximum(n_needed, 1), 1)
        is_listed = LISTED_SHARE * _single_share(divergence, missing.stop - missing.start)
        elsewhere = room[missing.protein] * (1 + is_listed * (support - 1))
        # A bare segment with no missing peptide is as likely either way, and adds nothing.
        unchanged = np.log1p(-divergence) * sums(segments.protein, length * ~is_bare, n_proteins)
        is_same, changes = (1 - divergence) ** length[lacking], []
        for odds in _odds(batch, missing):
            gain = np.exp(sums(of_lacking, np.log1p(odds * elsewhere), len(lacking)))
            changes.append(
                sums(lacking_protein, np.log(is_same + (1 - is_same) * gain), n_proteins)
            )
        return as_entry + unchanged + changes

    by_divergence = side_by_side([partial(as_relative, own) for own in DIVERGENCES], batch.threads)
    return _log_mean_exp(np.vstack(by_divergence)) - _log_mean_exp(as_entry)


def _odds(batch: Batch, peptides: SoughtForms) -> Iterator[Floats]:
    """That each peptide shows, in one regime after another."""
    predicted = peptides.detectability / (1 - peptides.detectability) / TYPICAL_ODDS
    shapes = [predicted**power for power in CONTRASTS]
    shapes.append(predicted * visibility(batch, peptides))  # where arginine counts for even more
    return (abundance * TYPICAL_ODDS * shape for shape in shapes for abundance in ABUNDANCES)


def _single_share(divergence: float, length: Ints) -> Floats:
    """Of the peptides that differ, those that do so in one residue."""
    is_same = (1 - divergence) ** length
    return length * divergence * is_same / (1 - divergence) / (1 - is_same)


def _segments(batch: Batch) -> Spans:
    spans, n_missed = batch.wide_digest
    spans = spans[n_missed == 0]
    return spans[np.unique(spans.stop, return_index=True)[1]]


def _longest_in(peptides: Spans, segments: Spans, length: Ints) -> Ints:
    """For each peptide, the row of its longest segment."""
    first = segments.stop.searchsorted(peptides.start, "right")
    last = segments.stop.searchsorted(peptides.stop)
    longest = first
    for step in range(1, int((last - first).max(initial=0)) + 1):
        other = np.minimum(first + step, last)
        longest = np.where(length[other] > length[longest], other, longest)
    return longest


def _peptides_in_range(batch: Batch) -> SoughtForms:
    """The likeliest form of each of the enzyme's peptides."""
    forms = batch.forms
    is_inside = batch.is_in_range(batch.spot_of_protein[forms.protein], forms.mz)
    rows = np.flatnonzero(is_inside & batch.is_regular)
    return forms[rows[first_of_each(forms.peptide[rows], forms.detectability[rows])]]


def _substitution_support(batch: Batch, peptides: SoughtForms, left: Ints) -> Floats:
    """How much likelier the peaks left over are if one is each peptide with a substitution."""
    rows = np.flatnonzero(peptides.detectability > LEAST_DETECTABILITY)
    hypotheses, row = variants(batch, peptides[rows], np.ones(len(rows)))
    peaks = batch.peaks[left]
    pairs = pairs_of(peaks, np.zeros(1, int), [hypotheses])
    height = np.sqrt(peaks.intensity) + 1e-30  # such a peak is as tall as a peptide's
    share = height / sums(peaks.spot, height)[peaks.spot]
    support = np.ones(len(peptides.mz))
    support[rows] = sums(row[pairs.row], pairs.likelihood() * share[pairs.peak], len(rows))
    return support


def _log_mean_exp(rows: Floats) -> Floats:
    highest = np.max(rows, axis=0)
    return highest + np.log(np.exp(rows - highest).mean(axis=0))

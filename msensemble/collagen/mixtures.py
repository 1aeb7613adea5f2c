"""Looks for a second animal. Its sign is two variants of one locus in the same spectrum."""

from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..spectra.spectrum import PeakList
from .fingerprint import CollagenSearch, Fingerprint

DILUTIONS = (0.0, -1.5, -3.0)  # on the log odds of the second animal's forms
# Set by hand. benchmarks/zooms.py counts second animals in single spectra and in added ones.
LEAST_SCORE = 12.0
FEWEST_PEAKS = 10  # that are left to look in


class SecondAnimal(NamedTuple):
    placement: int
    score: float  # a log likelihood ratio against no second animal


def likeliest_second(search: CollagenSearch, peaks: PeakList, first: Fingerprint) -> SecondAnimal:
    library, tree = search.library, search.tree
    left = peaks[np.setdiff1d(np.arange(len(peaks)), [seen.peak for seen in first.sightings])]
    if len(left) < FEWEST_PEAKS or not len(tree.sequenced):
        return SecondAnimal(0, 0.0)
    # Where the first animal's variant is missing, another may show a relative and no mixture.
    is_seen = library.sum_by_locus(first.present * (first.ratio > 1))[library.locus]
    evidence = search.evidence(left, first)
    gains = []
    for dilution in DILUTIONS:
        gain = np.log(search.variant_ratios(evidence, first.log_odds + dilution))
        gains.append(np.where(gain > 0, gain * is_seen, gain) * (1 - first.present))
    best = tree.sum_over_variants(np.column_stack(gains))[tree.sequenced].max(axis=1)
    return SecondAnimal(int(tree.sequenced[best.argmax()]), float(best.max()))


def rows_without(
    search: CollagenSearch, both: Fingerprint, n_peaks: int, gone: int, kept: int
) -> Ints:
    """The peaks, less those that only the placement `gone` explains, and not the one `kept`."""
    variant = search.library.forms.variant[both.pairs.form]

    def peaks_of(placement: int) -> Ints:
        return both.pairs.peak[both.share * search.tree.variants_of(placement)[variant] > 0.5]

    return np.setdiff1d(np.arange(n_peaks), np.setdiff1d(peaks_of(gone), peaks_of(kept)))

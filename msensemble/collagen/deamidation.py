"""How much of a peptide's glutamine has become glutamic acid.

Each deamidation moves the isotope envelope up by one place, so the measured envelope is a sum of
moved copies of the calculated one. A peptide with asparagine is left out: that deamidates within
hours, in the digest too, and gives the same shift.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, logistic, nearest
from ..spectra.isotopes import isotope_pattern
from ..spectra.spectrum import PeakList
from .envelopes import STEPS, PeaksWithIsotopes
from .fingerprint import Fingerprint, Sighting
from .library import Library

N_ISOTOPES = 5  # that are fitted
OVERLAP = 2.5  # Da within which another form's envelope spoils the fit
LEAST_CHANCE = 0.1  # of showing, for a form that may hide in another's envelope
LEAST_LOG_ODDS = -1.0  # of showing; the peak of a rarer form is too often another peptide
MOST_MISFIT = 0.12  # of the envelope, that may be left over or lie one place below it
MOST_ERROR = 0.1  # of a share that is reported
# What no fit can see, such as a small peak under an isotope. It recurs in replicates. With it, two
# errors cover 95% of the shares that peptides with no amide get in the bones of docs/zooms.md.
LEAST_ERROR = 0.06
# Skin has type III collagen, and a peak of it one place up fits just as deamidation does. These are
# the tryptic peptides of its helix in cattle (Swiss-Prot P04258), with the prolines in third
# place hydroxylated.
TYPE_III_MZ = (
    *(702.34, 731.33, 755.37, 758.38, 781.40, 856.45, 857.44, 861.37, 878.45),
    *(887.39, 919.43, 965.51, 969.51, 996.47, 1042.52, 1048.52, 1056.53, 1083.54),
    *(1111.60, 1112.55, 1165.56, 1173.51, 1178.53, 1203.58, 1246.55, 1289.59, 1353.68),
    *(1369.66, 1435.69, 1499.68, 1500.72, 1538.72, 1599.74, 1631.80, 1652.84, 1725.75),
    *(1756.77, 1765.80, 1833.91, 1963.90, 2019.90, 2114.10, 2169.97, 2180.00, 2213.06),
    *(2238.01, 2296.06, 2399.05, 2685.24, 3114.46, 3329.54),
)  # fmt: skip


class Deamidation(NamedTuple):
    share: float  # of the glutamines
    error: float  # its standard error


class Envelope(NamedTuple):
    form: int
    heights: Floats  # from one place below the monoisotopic peak
    noise: float  # the deviation of each
    pattern: Floats  # as calculated, with no deamidation


def measure_deamidation(
    library: Library, peaks: PeakList, found: Fingerprint
) -> Iterator[tuple[int, Deamidation]]:
    """A variant and its measure, for each form whose envelope is tall and clear enough."""
    for envelope in clear_envelopes(library, peaks, found):
        variant = int(library.forms.variant[envelope.form])
        n_sites = library.variants[variant].sequence.count("Q")
        if not n_sites or is_under_type_iii(library.forms.mz[envelope.form], n_sites):
            continue
        if fitted := fit_envelope(envelope, n_sites):
            yield variant, fitted


def is_under_type_iii(mz: float, n_sites: int) -> bool:
    """Whether a peptide of type III lies where a deamidated copy of this form would."""
    places = np.round(np.subtract(TYPE_III_MZ, mz))
    return bool(np.any((places >= 1) & (places <= n_sites)))


def clear_envelopes(library: Library, peaks: PeakList, found: Fingerprint) -> Iterator[Envelope]:
    """Of the forms that show, have no asparagine, and lie apart from the animal's others."""
    if not isinstance(peaks, PeaksWithIsotopes):
        return
    lightest: dict[int, Sighting] = {}
    for sighting in found.sightings:
        lightest.setdefault(sighting.form, sighting)
    is_usual = (library.forms.extra == 0) & (library.missed_cleavages[library.forms.variant] == 0)
    showing = np.where(is_usual, 1, logistic(found.log_odds))
    is_likely = found.present[library.forms.variant] * showing > LEAST_CHANCE
    is_likely[list(lightest)] = True
    # Each amide may move an envelope up by one place, onto that of a heavier form.
    n_amides = library.count_residues("NQ")[library.forms.variant]
    mz, top = library.forms.mz, library.forms.mz + np.maximum(OVERLAP, n_amides + 0.5)
    likely_mz, likely_top = mz[is_likely], top[is_likely]
    for form, sighting in lightest.items():
        sequence = library.variants[library.forms.variant[form]].sequence
        is_alone = np.sum((likely_mz < top[form]) & (mz[form] < likely_top)) == 1
        is_expected = found.log_odds[form] > LEAST_LOG_ODDS
        if "N" not in sequence and is_alone and is_expected:
            row = nearest(peaks.picked_mz, peaks.mz[sighting.peak])
            before = -1 - sighting.deamidations - STEPS[0]
            heights = peaks.isotopes[row, before : before + 1 + N_ISOTOPES]
            pattern = _isotope_pattern(sequence, int(library.forms.hydroxylations[form]))
            yield Envelope(form, heights, float(peaks.noise[row]), pattern)


def fit_envelope(envelope: Envelope, n_sites: int) -> Deamidation | None:
    """None if the fit is poor or the share too unsure."""
    from scipy.optimize import nnls

    _, heights, noise, pattern = envelope
    counts = np.arange(min(n_sites, N_ISOTOPES - 2) + 1)
    moved = np.column_stack([np.pad(pattern, (1 + n, 0))[: len(heights)] for n in counts.tolist()])
    amounts, misfit = nnls(moved, heights)
    if not amounts.sum() or misfit > MOST_MISFIT * np.linalg.norm(heights):
        return None
    share = counts @ amounts / (n_sites * amounts.sum())
    slope = (counts / n_sites - share) / amounts.sum() @ np.linalg.pinv(moved)
    error = np.hypot(max(noise, misfit / 2) * np.linalg.norm(slope), LEAST_ERROR)
    return Deamidation(float(share), float(error)) if error <= MOST_ERROR else None


def pooled(measures: Iterable[Deamidation]) -> Deamidation:
    """The mean, weighted by precision; NaN for none.

    Its error grows if the measures scatter more than their own errors allow (the Birge ratio).
    """
    share, error = np.array(list(measures)).reshape(-1, 2).T
    if not len(share):
        return Deamidation(np.nan, np.nan)
    mean = np.average(share, weights=error**-2)
    excess = np.sum(((share - mean) / error) ** 2) / max(len(share) - 1, 1)
    return Deamidation(mean, max(np.sqrt(max(excess, 1) / np.sum(error**-2)), LEAST_ERROR))


def by_variant(measures: Iterable[tuple[int, Deamidation]]) -> dict[int, Deamidation]:
    """One value for each peptide, from all its forms and replicates."""
    grouped = defaultdict(list)
    for variant, measure in measures:
        grouped[variant].append(measure)
    return {variant: pooled(grouped[variant]) for variant in sorted(grouped)}


@lru_cache(4096)
def _isotope_pattern(sequence: str, hydroxylations: int) -> Floats:
    import pyopenms

    formula = pyopenms.AASequence.fromString(sequence).getFormula().toString()
    ion = pyopenms.EmpiricalFormula(f"{formula}H1" + "O1" * hydroxylations)
    return isotope_pattern(ion, N_ISOTOPES)

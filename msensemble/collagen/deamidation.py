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
LEAST_ERROR = 0.02  # isotope ratios are no more exact, however tall the peak


class Deamidation(NamedTuple):
    share: float  # of the glutamines
    error: float  # its standard error


def measure_deamidation(
    library: Library, peaks: PeakList, found: Fingerprint
) -> Iterator[tuple[int, Deamidation]]:
    """A variant and its measure, for each form whose envelope is tall and clear enough."""
    if not isinstance(peaks, PeaksWithIsotopes):
        return
    lightest: dict[int, Sighting] = {}
    for sighting in found.sightings:
        lightest.setdefault(sighting.form, sighting)
    is_usual = (library.forms.extra == 0) & (library.missed_cleavages[library.forms.variant] == 0)
    showing = np.where(is_usual, 1, logistic(found.log_odds))
    is_likely = found.present[library.forms.variant] * showing > LEAST_CHANCE
    is_likely[list(lightest)] = True
    form_mz = library.forms.mz[is_likely]
    for form, sighting in lightest.items():
        variant = int(library.forms.variant[form])
        sequence = library.variants[variant].sequence
        is_alone = np.sum(np.abs(form_mz - library.forms.mz[form]) < OVERLAP) == 1
        is_expected = found.log_odds[form] > LEAST_LOG_ODDS
        if "Q" in sequence and "N" not in sequence and is_alone and is_expected:
            row = nearest(peaks.picked_mz, peaks.mz[sighting.peak])
            before = -1 - sighting.deamidations - STEPS[0]
            heights = peaks.isotopes[row, before : before + 1 + N_ISOTOPES]
            pattern = _isotope_pattern(sequence, int(library.forms.hydroxylations[form]))
            if fitted := fit_envelope(
                heights, float(peaks.noise[row]), pattern, sequence.count("Q")
            ):
                yield variant, fitted


def fit_envelope(
    heights: Floats, noise: float, pattern: Floats, n_sites: int
) -> Deamidation | None:
    """`heights` begin one place below the monoisotopic peak."""
    from scipy.optimize import nnls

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
    """The mean, weighted by precision; NaN for none."""
    share, error = np.array(list(measures)).reshape(-1, 2).T
    if not len(share):
        return Deamidation(np.nan, np.nan)
    return Deamidation(np.average(share, weights=error**-2), np.sum(error**-2) ** -0.5)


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
    isotopes = ion.getIsotopeDistribution(pyopenms.CoarseIsotopePatternGenerator(N_ISOTOPES))
    return np.array([isotope.getIntensity() for isotope in isotopes.getContainer()])

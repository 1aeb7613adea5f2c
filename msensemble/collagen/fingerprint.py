"""Compares one peak list with the library: is it collagen, and how well does each variant fit?

Constants with no other origin were chosen on the spectra of docs/zooms.md.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core import matching
from ..arrays import Floats, Ints, expand_counts, logistic, nearest
from ..calibration.chance import chance_density
from ..calibration.mass_error import (
    WINDOW,
    Calibration,
    Curve,
    by_mass_rule,
    lever,
    relative_noise,
    uncalibrated,
)
from ..search.statistics import DECOY_SHIFTS, ChanceScores
from ..search.survey import ION_SHIFTS
from ..spectra.spectrum import PeakList
from .library import Library
from .placed_peaks import PlacedPeaks, place_peaks
from .substitutions import mass_shifts
from .tree import Tree

DEAMIDATION = 0.984016  # Da
FIRST_NOISE, FIRST_NOISE_WEIGHT, LEAST_NOISE = 14.0, 4, 3.0  # ppm, matches' worth, ppm
MASS_RULE_DOUBT = 60.0  # ppm; collagen's composition lies off the rule
FAR_OFFSETS = (-2000, -1500, -1000, -500, 500, 1000, 1500, 2000)  # ppm
PLAIN_SCORE = 30.0  # that neither chance nor a wrong offset gives
LEAST_USUAL_CHANCE = 0.05  # of showing, for a form to count in the test for collagen
ABUNDANCES = np.array([0.03, 0.15, 0.5, 1.0])  # factors on that chance
CURVE_KNOTS, CURVE_WIDTH, CURVE_SHRINKAGE = 30, 250.0, 3.0  # Da, and matches with no error

# That a form's lightest peak has 0, 1 or 2 deamidations. Picking alone may lose the first isotope.
DEAMIDATED_WITHOUT_AMIDE = (0.97, 0.03, 0.0)
DEAMIDATED_WITH_Q = (0.85, 0.13, 0.02)
DEAMIDATED_WITH_N = (0.55, 0.35, 0.10)
COMPANION = 2.0  # a deamidated peak is so much commoner than one that is its form's lightest
# A peptide's forms show or fail together: shifts of their log odds, and how often.
PEPTIDE_LEVELS, PEPTIDE_LEVEL_PRIOR = np.array([-2.0, 0.0, 1.5]), np.array([0.15, 0.6, 0.25])
SAMPLE_SD = np.array([2.0, 0.5, 1.0, 0.7, 0.7, 0.7, 0.7])  # of the effects in `_sample_traits`
N_ROUNDS = 2
LEAST_NOVEL_LOG_ODDS = -2.5  # of a form whose substitutions are looked for
LEAST_SHARE_SHOWN = 0.3  # below a half, since two forms may have one mass


class Pairs(NamedTuple):
    """Each peak with each form that it could be."""

    peak: Ints  # rising
    form: Ints
    deamidations: Ints
    error: Floats  # ppm


class Weighed(NamedTuple):
    share: Floats  # for each pair: that the peak is this form, if the animal has its variant
    evidence: Floats  # for each form: the likelihood ratio of having shown
    rivals: Floats  # (loci, peaks): the density of all that explains a peak but the locus itself


class Sighting(NamedTuple):
    peak: int
    form: int
    deamidations: int


@dataclass(frozen=True)
class Fingerprint:
    library: Library
    calibration: Calibration
    pairs: Pairs
    share: Floats  # for each pair: that the peak is this form, if the animal has its variant
    log_odds: Floats  # for each form: of showing in this spectrum
    ratio: Floats  # for each variant: the likelihood of the peaks with it, over that without
    present: Floats  # for each variant: that the sample has it
    by_locus: Floats  # (placements, loci) log likelihood ratios

    @cached_property
    def scores(self) -> Floats:
        """For each placement."""
        return self.by_locus.sum(axis=1)

    @cached_property
    def sightings(self) -> list[Sighting]:
        """The pairs that are likelier true than not, in rising m/z."""
        peak, form, deamidations, _ = self.pairs
        rows = self.share * self.present[self.library.forms.variant[form]] > 0.5
        return list(map(Sighting, *(own[rows].tolist() for own in (peak, form, deamidations))))

    @cached_property
    def peak_of(self) -> dict[int, tuple[int, int]]:
        """The lightest peak of each form, and its deamidations, if the sample had that variant."""
        rows = np.flatnonzero(self.share > LEAST_SHARE_SHOWN)[::-1]
        peak, form, deamidations, _ = (column[rows].tolist() for column in self.pairs)
        return dict(zip(form, zip(peak, deamidations, strict=True), strict=True))


class CollagenTest(NamedTuple):
    calibration: Calibration
    score: float
    expect: float


@dataclass(frozen=True)
class CollagenSearch:
    tree: Tree
    log_odds: Floats  # for each form: of showing in a typical spectrum

    @property
    def library(self) -> Library:
        return self.tree.library

    def test(self, peaks: PeakList) -> CollagenTest:
        """Peaks that do not fit as they stand are tried further off, and each try counts."""
        near = self._test_at(peaks, 0.0)
        if near.score > PLAIN_SCORE:
            return near
        far = max((self._test_at(peaks, ppm) for ppm in FAR_OFFSETS), key=lambda own: own.score)
        if far.score < max(near.score, PLAIN_SCORE):
            return near
        return far._replace(expect=far.expect * len(FAR_OFFSETS))

    def _test_at(self, peaks: PeakList, offset: float) -> CollagenTest:
        """Calibrates on the forms that most animals share, and does the same for decoys."""
        ion_shift = ION_SHIFTS[peaks.declared.ion or "MH+"]
        start = replace(uncalibrated(FIRST_NOISE, False), ion_shift=ion_shift)
        start = by_mass_rule(peaks.mz, start.moved(offset))
        start = replace(start, covariance=start.covariance + np.diag([MASS_RULE_DOUBT**2, 0]))
        usual_mz, showing = self._usual_forms
        mz, spread = start.correct(peaks.mz), start.spread(peaks.mz)
        moved = (mz + np.append(0, DECOY_SHIFTS)[:, None]).ravel()
        reach = np.tile(1e-6 * WINDOW * spread * mz, 1 + len(DECOY_SHIFTS))
        flat, form = _within(usual_mz, moved, reach)
        shift, peak = np.divmod(flat, len(mz))
        error = 1e6 * (moved[flat] - usual_mz[form]) / mz[peak]
        chance = len(mz) * chance_density(mz, spread, False)
        in_range = showing[(usual_mz > mz[0]) & (usual_mz < mz[-1])]
        counts = np.bincount(shift, minlength=1 + len(DECOY_SHIFTS))
        noise = start.noise * relative_noise(peaks)

        scores, lines = [], []
        for abundance in ABUNDANCES:
            odds = abundance * showing[form] / (1 - abundance * showing[form])
            line, fit, cost = matching.fit_lines(
                counts, peak, error, odds / chance[peak], lever(peaks.mz), noise, start.covariance
            )
            scores.append(fit - cost + np.log1p(-abundance * in_range).sum())
            lines.append(line[0])
        # A score below 0 speaks against collagen; how far below says nothing of the tail.
        best = np.maximum(np.max(scores, axis=0), 0)
        expect = ChanceScores.fit(best[1:], len(DECOY_SHIFTS)).expect(best[:1])
        expect = np.maximum(expect, chance_of_score(best[0]))  # if all decoys score 0
        fitted = start.refined(lines[int(np.argmax(scores, axis=0)[0])])
        return CollagenTest(replace(fitted, method="shared peptides"), best[0], expect[0])

    def fingerprint(self, peaks: PeakList, calibration: Calibration) -> Fingerprint:
        """Alternates between the likeliest animal and what that tells of the spectrum."""
        tree, variant = self.tree, self.library.forms.variant
        present, log_odds = tree.usual_variants, self.log_odds
        for _ in range(N_ROUNDS):
            placed = place_peaks(peaks, calibration)
            pairs = self._pairs(placed)
            weighed = self._weigh(placed, pairs, present, log_odds)
            log_odds = self._adapted(weighed.evidence, log_odds, present)
            ratio = self.variant_ratios(weighed.evidence, log_odds)
            best = int(np.argmax(tree.sum_over_variants(np.log(ratio))))
            present = tree.variants_given(best, ratio)
            weight = weighed.share * present[variant[pairs.form]]
            calibration = _recalibrated(calibration, peaks, pairs, weight)

        placed = place_peaks(peaks, calibration)
        pairs = self._pairs(placed)
        weighed = self._weigh(placed, pairs, present, log_odds)
        ratio = self.variant_ratios(weighed.evidence, log_odds)
        novel = self._novel_ratios(placed, weighed.rivals, tree.variants_of(best), log_odds)
        by_locus = tree.log_likelihoods(ratio, novel)
        present = tree.variants_given(int(by_locus.sum(axis=1).argmax()), ratio)
        return Fingerprint(
            self.library, calibration, pairs, weighed.share, log_odds, ratio, present, by_locus
        )

    def evidence(self, peaks: PeakList, known: Fingerprint) -> Floats:
        """Each form's likelihood ratio of having shown, in peaks that `known` leaves over."""
        placed = place_peaks(peaks, known.calibration)
        return self._weigh(placed, self._pairs(placed), 0 * known.present, known.log_odds).evidence

    @cached_property
    def _mass_shifts(self) -> tuple[Floats, Floats]:
        return mass_shifts(self.library)

    @cached_property
    def _usual_forms(self) -> tuple[Floats, Floats]:
        """In rising m/z, with the chance that each shows."""
        forms = self.library.forms
        showing = logistic(self.log_odds) * self.tree.usual_variants[forms.variant]
        rows = np.flatnonzero(showing > LEAST_USUAL_CHANCE)
        rows = rows[np.argsort(forms.mz[rows])]
        return forms.mz[rows], showing[rows]

    @cached_property
    def _deamidated(self) -> Floats:
        """Of shape (forms, 3)."""
        n_q, n_n = (self.library.count_residues(r)[self.library.forms.variant, None] for r in "QN")
        with_q = np.where(n_q > 0, DEAMIDATED_WITH_Q, DEAMIDATED_WITHOUT_AMIDE)
        chances = np.where(n_n > 0, DEAMIDATED_WITH_N, with_q)
        chances[:, 2:] *= n_q + n_n > 1
        return chances

    @cached_property
    def _by_mass(self) -> tuple[Floats, Ints, Ints]:
        """Every form with each number of deamidations: m/z, form and that number."""
        form, deamidations = np.nonzero(self._deamidated)
        mz = self.library.forms.mz[form] + DEAMIDATION * deamidations
        order = np.argsort(mz, kind="stable")
        return mz[order], form[order], deamidations[order]

    @cached_property
    def _sample_traits(self) -> Floats:
        """What differs between spectra. Fractions of a digest differ in hydrophobic residues."""
        library, forms = self.library, self.library.forms
        x = (forms.mz - 2000) / 1000
        has_arginine = library.count_residues("R")[forms.variant] > 0
        missed = library.missed_cleavages[forms.variant]
        hydrophobic = library.count_residues("FILM")[forms.variant]
        columns = [
            x**0,
            self.log_odds,
            x,
            x**2,
            ~has_arginine,
            missed,
            np.minimum(hydrophobic, 3) - 1,
        ]
        return np.column_stack(columns)

    def _pairs(self, placed: PlacedPeaks) -> Pairs:
        (form_mz, form, deamidations), mz = self._by_mass, placed.mz
        peak, row = _within(form_mz, mz, 1e-6 * WINDOW * placed.spread * mz)
        return Pairs(peak, form[row], deamidations[row], 1e6 * (mz[peak] / form_mz[row] - 1))

    def _weigh(
        self, placed: PlacedPeaks, pairs: Pairs, present: Floats, log_odds: Floats
    ) -> Weighed:
        """A peak speaks for a form only as far as chance and the other loci do not explain it."""
        library, n_peaks = self.library, len(placed.mz)
        density = placed.density(pairs.peak, pairs.error, self.log_odds[pairs.form])
        lightest = self._deamidated[pairs.form, pairs.deamidations]
        expected = density * logistic(log_odds[pairs.form]) * np.minimum(COMPANION * lightest, 1)

        variant = library.forms.variant[pairs.form]
        locus, n_loci = library.locus[variant], len(library.first_variant)
        claims = np.bincount(
            locus * n_peaks + pairs.peak, expected * present[variant], n_loci * n_peaks
        ).reshape(n_loci, n_peaks)
        rivals = placed.chance + (claims.sum(axis=0) - claims)
        own_rivals = rivals[locus, pairs.peak]
        evidence = np.bincount(pairs.form, lightest * density / own_rivals, len(log_odds))
        return Weighed(expected / (expected + own_rivals), evidence.astype(float), rivals)

    def _novel_ratios(
        self, placed: PlacedPeaks, rivals: Floats, inherited: Floats, log_odds: Floats
    ) -> Floats:
        """For each locus, the likelihood ratio of a variant one substitution from the inherited."""
        library, forms, (shifts, chances) = self.library, self.library.forms, self._mass_shifts
        rows = np.flatnonzero((inherited[forms.variant] > 0.5) & (log_odds > LEAST_NOVEL_LOG_ODDS))
        variants, variant = np.unique(forms.variant[rows], return_inverse=True)
        form, shift = np.repeat(rows, len(shifts)), np.tile(np.arange(len(shifts)), len(rows))
        evidence = np.zeros(len(form))
        for deamidations in (0, 1):
            mz = forms.mz[form] + shifts[shift] + DEAMIDATION * deamidations
            peak = nearest(placed.mz, mz)
            density = placed.density(peak, 1e6 * (placed.mz[peak] / mz - 1), self.log_odds[form])
            density *= self._deamidated[form, deamidations]
            evidence += density / rivals[library.locus[forms.variant[form]], peak]
        mutant = np.repeat(variant, len(shifts)) * len(shifts) + shift
        ratio = _peptide_ratios(evidence, log_odds[form], mutant, len(variants) * len(shifts))
        novel = np.ones(len(library.first_variant))
        gain = chances[variants] * (ratio.reshape(-1, len(shifts)) - 1)
        novel[library.locus[variants]] += gain.sum(axis=1)
        return novel

    def _adapted(self, evidence: Floats, log_odds: Floats, present: Floats) -> Floats:
        """The log odds for this spectrum: a logistic regression on the forms that it has."""
        weight = present[self.library.forms.variant]
        rows = np.flatnonzero(weight > LEAST_USUAL_CHANCE)
        traits, weight, precision = self._sample_traits[rows], weight[rows], SAMPLE_SD**-2
        usual, evidence, by_trait = self.log_odds[rows], evidence[rows], traits.T.copy()
        effects = np.zeros(len(SAMPLE_SD))
        for _ in range(8):
            showing = logistic(usual + effects @ by_trait)
            shown = showing * evidence / (1 - showing + showing * evidence)
            slope = by_trait @ (weight * (shown - showing)) - precision * effects
            curvature = by_trait * (weight * showing * (1 - showing)) @ traits + np.diag(precision)
            effects += np.clip(np.linalg.solve(curvature, slope), -1, 1)
        return self.log_odds + self._sample_traits @ effects

    def variant_ratios(self, evidence: Floats, log_odds: Floats) -> Floats:
        """From those of the forms, of which each may have shown or not."""
        library = self.library
        return _peptide_ratios(evidence, log_odds, library.forms.variant, len(library.variants))


def chance_of_score(score: float) -> float:
    """For want of decoys: with a tail twice as long as that of an exact likelihood ratio."""
    return float(np.exp(-score / 2))


def _peptide_ratios(evidence: Floats, log_odds: Floats, peptide: Ints, n_peptides: int) -> Floats:
    """The first three arguments have a value for each form."""
    ratio, usual_odds = np.zeros(n_peptides), np.exp(log_odds)
    for level, prior in zip(PEPTIDE_LEVELS, PEPTIDE_LEVEL_PRIOR, strict=True):
        odds = np.exp(level) * usual_odds
        by_form = np.log((1 + odds * evidence) / (1 + odds))
        ratio += prior * np.exp(np.bincount(peptide, by_form, n_peptides))
    return ratio


def _within(ascending: Floats, mz: Floats, reach: Floats) -> tuple[Ints, Ints]:
    """Each m/z with each entry that lies within its reach, as two columns of rows."""
    first, last = ascending.searchsorted([mz - reach, mz + reach])
    item, step = expand_counts(last - first)
    return item, first[item] + step


def _recalibrated(old: Calibration, peaks: PeakList, pairs: Pairs, weight: Floats) -> Calibration:
    """With the curve and the noise that the errors of these pairs show."""
    weight = np.where(pairs.deamidations == 0, weight, 0)
    mz, relative = peaks.mz[pairs.peak], relative_noise(peaks)[pairs.peak]
    knots = np.linspace(peaks.mz[0], peaks.mz[-1], CURVE_KNOTS)
    rows = np.flatnonzero(weight > LEAST_USUAL_CHANCE)
    mz, relative, weight, error = mz[rows], relative[rows], weight[rows], pairs.error[rows]
    near = weight * np.exp(-0.5 * ((knots[:, None] - mz) / CURVE_WIDTH) ** 2)
    left = Curve(knots, near @ error / (near.sum(axis=1) + CURVE_SHRINKAGE))
    deviation = weight @ np.abs((error - left.at(mz)) / relative)
    noise = (deviation + FIRST_NOISE_WEIGHT * FIRST_NOISE) / (weight.sum() + FIRST_NOISE_WEIGHT)
    curve = Curve(knots, old.curve.at(knots) + left.ppm)
    return replace(old, curve=curve, noise=max(noise, LEAST_NOISE))

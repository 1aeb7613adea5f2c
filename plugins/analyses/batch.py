"""Spots that share a digestion, with their peaks and identified proteins as flat arrays."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pyopenms

from msensemble.plugin import (
    Bools,
    Evidence,
    Floats,
    Forms,
    Hit,
    Ints,
    Peptides,
    SpotEvidence,
    chance_density,
    expand_counts,
    joined,
    letter_table,
    peptide_mz,
    stacked_calibration,
)

from .memory import once_for_each_search

OXIDISED_M, ALKYLATED_C = "Oxidation (M)", "Carbamidomethyl (C)"
MORE_MISSED_CLEAVAGES = 2  # than the search allowed
SIGNAL_PEPTIDE_MASS = 8000.0  # at most; the first peptide of a precursor is that much too heavy
HEIGHT_POWER, MOST_LOG_PROMINENCE = 0.8, 3.0  # chosen on the reflector plate
FEWEST_PEAKS_FOR_THREADS = 30_000  # on shorter arrays, threads mostly wait for each other
SPOT_STRIDE = 1e5  # above any m/z, so that spot × this + m/z sorts the peaks of a batch
NONE = -1  # in place of a row


def sums(group: Ints, values: Floats, n_groups: int = 0) -> Floats:
    """Of the values in each group."""
    return np.bincount(group, values, n_groups).astype(float, copy=False)


def is_among(keys: Ints, known: Ints) -> Bools:
    """As `np.isin`, which is several times slower on the keys of stretches."""
    ascending = np.sort(np.append(known, np.iinfo(np.int64).max))
    return ascending[ascending.searchsorted(keys)] == keys


def first_of_each(group: Ints, rank: Floats) -> Ints:
    """For each group in rising order, its row of highest rank; the earliest of equals."""
    highest = np.full(group.max(initial=NONE) + 1, -np.inf)
    np.maximum.at(highest, group, rank)
    rows = np.flatnonzero(rank == highest[group])
    return rows[np.unique(group[rows], return_index=True)[1]]


class Rows:
    """A record of equally long columns. Index arrays and masks select rows."""

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: Ints | Bools) -> Self:
        numbers = np.flatnonzero(rows) if rows.dtype == bool else rows  # they select far faster
        return type(self)(*(column[numbers] for column in vars(self).values()))


@dataclass(frozen=True)
class Peaks(Rows):
    spot: Ints
    number: Ints  # within the spot
    mz: Floats  # calibrated
    spread: Floats  # the scale of its error, in ppm
    chance: Floats  # the probability for each ppm that an unrelated peak falls there
    intensity: Floats  # 1 in a bare list of masses
    is_background: Bools


class Stretches(Protocol):
    """Any rows with places in `Batch.residues`."""

    @property
    def start(self) -> Ints: ...
    @property
    def stop(self) -> Ints: ...


@dataclass(frozen=True)
class Spans(Rows):
    """Stretches `residues[start:stop]` of the batch's identified proteins."""

    protein: Ints  # the row of `Batch.identified`
    start: Ints
    stop: Ints
    mz: Floats

    @property
    def plain(self) -> "Spans":
        """Without the columns of a subclass."""
        return Spans(self.protein, self.start, self.stop, self.mz)


@dataclass(frozen=True)
class SoughtForms(Spans):
    """The forms that the search looked for."""

    peptide: Ints  # equal for the forms of one stretch
    missed_cleavages: Ints
    detectability: Floats
    n_modifications: Ints
    n_oxidised: Ints  # methionines


@dataclass(frozen=True)
class MatchedForms(SoughtForms):
    peak: Ints  # the row of `Batch.peaks`
    error: Floats  # ppm


class Identified(NamedTuple):
    spot: int
    component: int
    hit: Hit


class Batch:
    """A protein has a row, and residues of its own, for each spot in which it was identified."""

    def __init__(self, evidence: Evidence, spots: Sequence[SpotEvidence]) -> None:
        self.spots, self.digestion = spots, spots[0].digestion
        settings = evidence.settings
        average_calibrants = self.digestion.average_masses and settings.average_calibrants
        self.calibrants = np.array(average_calibrants or settings.calibrants)
        self.tolerance = settings.tolerance or np.inf  # ppm; nothing is explained from further off
        self.threads = useful_threads(evidence, spots)
        self.identified = [
            Identified(row, number, component.best)
            for row, spot in enumerate(spots)
            for number, component in enumerate(spot.components, 1)
            if component.is_identified
        ]
        self.spot_of_protein = np.array([found.spot for found in self.identified], int)
        self.proteins = evidence.proteins.select(found.hit.protein for found in self.identified)
        self.residues, self.borders = np.asarray(self.proteins.residues), self.proteins.borders

    @cached_property
    def first_peak(self) -> Ints:
        """Of each spot, and then the number of peaks."""
        return np.cumsum([0, *(len(spot.peaks) for spot in self.spots)])

    @cached_property
    def peaks(self) -> Peaks:
        counts, is_average = np.diff(self.first_peak), self.digestion.average_masses
        spot, number = expand_counts(counts)
        calibrations = [found for own in self.spots if (found := own.calibration)]
        calibration = stacked_calibration(calibrations, counts)
        mz = calibration.correct(joined((own.peaks.mz for own in self.spots), float))
        spread = calibration.spread(mz)
        lists = [slice(*borders) for borders in pairwise(self.first_peak.tolist())]
        chance = joined((chance_density(mz[own], spread[own], is_average) for own in lists), float)
        heights = (
            np.ones(len(own.peaks)) if own.peaks.intensity is None else own.peaks.intensity
            for own in self.spots
        )
        is_background = joined((own.is_background for own in self.spots), bool)
        return Peaks(spot, number, mz, spread, chance, joined(heights, float), is_background)

    @cached_property
    def accessions(self) -> list[str]:
        """Of each protein."""
        return [self.proteins.accession(row) for row in range(len(self.proteins))]

    @cached_property
    def forms(self) -> SoughtForms:
        hits = [found.hit for found in self.identified]
        forms = Forms.joined([hit.forms for hit in hits], self.digestion.variable)
        protein = np.repeat(np.arange(len(hits)), [len(hit.forms) for hit in hits])
        start = self.borders[protein] + forms.start
        spans = Spans(protein, start, start + forms.length, forms.mz.astype(float))
        is_oxidation = np.array([name == OXIDISED_M for name in forms.modification_names], bool)
        return SoughtForms(
            **vars(spans),
            peptide=np.unique(self.key(spans), return_inverse=True)[1],
            missed_cleavages=forms.missed_cleavages,
            detectability=forms.odds / (1 + forms.odds),
            n_modifications=forms.modification_counts.sum(axis=1),
            n_oxidised=forms.modification_counts[:, is_oxidation].sum(axis=1),
        )

    @cached_property
    def matches(self) -> MatchedForms:
        matches = [found.hit.matches for found in self.identified]
        protein = np.repeat(np.arange(len(matches)), [len(own) for own in matches])
        first_form = self.forms.protein.searchsorted(protein)
        first_peak = self.first_peak[self.spot_of_protein[protein]]
        return MatchedForms(
            **vars(self.forms[first_form + joined((own.row for own in matches), int)]),
            peak=first_peak + joined((own.peak for own in matches), int),
            error=joined((own.error for own in matches), float),
        )

    @cached_property
    def unseen(self) -> SoughtForms:
        """The unmodified forms of the enzyme's peptides of which no form was matched."""
        is_seen = np.isin(self.forms.peptide, self.matches.peptide)
        return self.forms[~is_seen & (self.forms.n_modifications == 0) & self.is_regular]

    @cached_property
    def is_regular(self) -> Bools:
        """Whether each of `forms` is a peptide of the enzyme at both ends."""
        regular, _ = self.wide_digest
        return is_among(self.key(self.forms), self.key(regular))

    @cached_property
    def is_open(self) -> Bools:
        """The peaks of identified spots that are neither background nor matched."""
        is_open = np.isin(self.peaks.spot, self.spot_of_protein) & ~self.peaks.is_background
        is_open[self.matches.peak] = False
        return is_open

    @cached_property
    def prominence(self) -> Floats:
        """Of each match's peak."""
        return self.prominence_of(self.matches.peak)

    @cached_property
    def wide_digest(self) -> tuple[Spans, Ints]:
        """Unmodified peptides, with more missed cleavages and any mass; and how many each has."""
        enzyme = self.digestion.enzyme
        digest = replace(
            self.digestion,
            enzyme="no cleavage" if enzyme == "unspecific cleavage" else enzyme,
            missed_cleavages=min(self.digestion.missed_cleavages + MORE_MISSED_CLEAVAGES, 20),
            semi_specific=False,
            variable=(),
            mass_range=(1.0, min(self.digestion.mass_range[1] + SIGNAL_PEPTIDE_MASS, 30_000)),
        ).digest(self.proteins)
        peptides = digest.peptides
        return Spans(
            digest.protein, peptides.starts, peptides.ends, digest.mz
        ), digest.missed_cleavages

    def prominence_of(self, rows: Ints) -> Floats:
        """How much likelier than usual each of these peaks is to have a weaker one beside it."""
        return self._prominence[rows]

    @cached_property
    def _prominence(self) -> Floats:
        peaks = self.peaks
        logs = np.log(np.maximum(peaks.intensity, 1e-6 * peaks.intensity.max(initial=1e-30)))
        mean = sums(peaks.spot, logs) / np.bincount(peaks.spot)
        return np.exp(
            np.clip(
                HEIGHT_POWER * (logs - mean[peaks.spot]), -MOST_LOG_PROMINENCE, MOST_LOG_PROMINENCE
            )
        )

    def is_in_range(self, spot: Ints, mz: Floats) -> Bools:
        """Whether each m/z lies within the range of its spot's peaks."""
        lowest = self.peaks.mz[self.first_peak[:-1]] - 1
        highest = self.peaks.mz[self.first_peak[1:] - 1] + 1
        return (mz > lowest[spot]) & (mz < highest[spot])

    def is_covered(self, spans: Spans) -> Bools:
        """Whether each residue of a stretch lies in some matched peptide."""
        n_covered = self._matched_before
        return n_covered[spans.stop] - n_covered[spans.start] == spans.stop - spans.start

    @cached_property
    def _matched_before(self) -> Ints:
        return self.covered_before(self.matches)

    def covered_before(self, spans: Stretches) -> Ints:
        """For each place, how many residues before it lie in one of the stretches."""
        opened = np.bincount(spans.start, minlength=len(self.residues))
        depth = np.cumsum(opened - np.bincount(spans.stop, minlength=len(self.residues)))
        return np.concatenate([[0], np.cumsum(depth > 0)])

    def is_at(self, places: Ints, marked: Ints) -> Bools:
        """Whether each place in `residues` is one of those marked."""
        is_marked = np.zeros(len(self.residues), bool)
        is_marked[marked] = True
        return is_marked[places]

    def key(self, spans: Stretches) -> Ints:
        """One number for each stretch."""
        return spans.start.astype(np.int64) * len(self.residues) + spans.stop

    def peptides(self, spans: Stretches) -> Peptides:
        return Peptides(self.residues, spans.start, spans.stop)

    def spans(self, protein: Ints, start: Ints, stop: Ints) -> Spans:
        mz = peptide_mz(Peptides(self.residues, start, stop), self.digestion)
        return Spans(protein, start, stop, mz)

    def count(self, spans: Stretches, letters: str) -> Floats:
        """How many of these residues each stretch holds."""
        return self.peptides(spans).sum_residues(_is_letter(letters))

    def is_one_of(self, place: Ints, letters: str) -> Bools:
        """Places beyond the residues hold none."""
        return _is_letter(letters).take(self.residues.take(place, mode="clip"))

    def mass(self, formula: str) -> float:
        """Of a formula such as "H-1Na1", in the batch's kind of masses."""
        return _mass(formula, self.digestion.average_masses)


@cache
def _is_letter(letters: str) -> Any:
    return letter_table(dict.fromkeys(letters, 1)) > 0


@cache
def _mass(formula: str, is_average: bool) -> float:
    elements = pyopenms.EmpiricalFormula(formula)
    # The last bit differs between runs, and pyopenms's isotope masses have ten decimals.
    return round(elements.getAverageWeight() if is_average else elements.getMonoWeight(), 10)


def useful_threads(evidence: Evidence, spots: Sequence[SpotEvidence]) -> int:
    n_peaks = sum(len(spot.peaks) for spot in spots)
    return evidence.settings.threads if n_peaks >= FEWEST_PEAKS_FOR_THREADS else 1


@once_for_each_search
def batches(evidence: Evidence) -> list[Batch]:
    """The spots that were searched, by their digestion."""
    groups = defaultdict(list)
    for spot in evidence.spots:
        if spot.calibration is not None and len(spot.peaks):
            groups[spot.digestion].append(spot)
    return [Batch(evidence, spots) for spots in groups.values()]

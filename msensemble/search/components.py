"""Searches one spot: its best protein, then others in the peaks that are left."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..calibration.mass_error import Calibration
from ..errors import InputError
from ..hookspecs import Scorer
from ..spectra.spectrum import PeakList
from .candidates import Candidates
from .database import Database, Shortlist
from .evidence import Component, Hit, Matches, SpotEvidence
from .index import SAME_MASS
from .statistics import DECOY_SHIFTS, ChanceScores

N_RANKS = 5
FEWEST_PEAKS = 3
# A few decoys settle most hits. They are all searched only for a hit between these expect values,
# which leave room on both sides of any limit that a user would set.
FIRST_DECOYS = 4
SURE_EXPECT, HOPELESS_EXPECT = 3e-5, 0.35
NO_HIT_EXPECT = 100.0
HOMOLOGUE_SHARE = 0.75  # of its matches, that a candidate has in common with better ones


@dataclass(frozen=True)
class SpotSearch:
    database: Database
    scorer: Scorer
    max_components: int
    most_expect: float  # of a plausible hit: one that a q-value could accept

    def __call__(self, spot: SpotEvidence) -> SpotEvidence:
        """The spot with its components. It must have its background and prior calibration."""
        components: list[Component] = []
        rows, calibration = np.flatnonzero(~spot.is_background), spot.prior_calibration
        found: set[int] = set()
        while calibration and len(components) < self.max_components and len(rows) >= FEWEST_PEAKS:
            hits = self._rank(spot.peaks, rows, calibration, found)
            expect = hits[0].expect if hits else NO_HIT_EXPECT
            if expect > self.most_expect and hits and not components:
                return replace(spot, components=[Component(hits, is_plausible=False)])
            if expect > self.most_expect:
                return replace(spot, components=components, next_expect=expect)
            components.append(Component(hits, is_plausible=True))
            best = hits[0]
            rows, calibration = np.setdiff1d(rows, best.matches.peak), best.calibration
            found |= {best.protein, *best.group}
        return replace(spot, components=components)

    def _rank(
        self, peaks: PeakList, rows: Ints, calibration: Calibration, found: set[int]
    ) -> list[Hit]:
        """The best hits in these rows of the peak list, without the proteins already found."""
        left = peaks[rows]
        shifts = np.append(0, DECOY_SHIFTS[:FIRST_DECOYS])
        shortlist, scores = self._search(left, calibration, shifts)
        candidates = shortlist.candidates
        targets = [
            target
            for target in np.lexsort((candidates.protein, -scores)).tolist()
            if shortlist.shift[target] == 0 and candidates.protein[target] not in found
        ]
        if not targets:
            return []
        decoy_scores = scores[(shortlist.shift > 0) & _is_distinct(shortlist, scores)]
        expect = ChanceScores.fit(decoy_scores, FIRST_DECOYS).expect(scores)
        if SURE_EXPECT < expect[targets[0]] < HOPELESS_EXPECT:
            more, more_scores = self._search(left, calibration, DECOY_SHIFTS[FIRST_DECOYS:])
            decoy_scores = np.append(decoy_scores, more_scores[_is_distinct(more, more_scores)])
            expect = ChanceScores.fit(decoy_scores, len(DECOY_SHIFTS)).expect(scores)

        index, n_target_matches = (
            self.database.index,
            np.sum(shortlist.shift[candidates.candidate] == 0),
        )
        matches, likeliest_mz = _likeliest_matches(
            candidates.with_matches(np.arange(n_target_matches))
        )
        first_match = matches.candidate.searchsorted(np.arange(len(matches) + 1))
        hits: list[Hit] = []
        listed = set(found)
        for target in targets:
            protein = int(matches.protein[target])
            if protein in listed:
                continue
            own = slice(first_match[target], first_match[target + 1])
            fitted = calibration.refined(shortlist.lines[target])
            forms, peak = index.forms_of(protein), rows[matches.peak[own]]
            row = index.row[matches.form[own]] - index.first_form[protein]
            error = 1e6 * (fitted.correct(peaks.mz[peak]) / forms.mz[row] - 1)
            alike = index.proteins_with_all(likeliest_mz[own]) - listed - {protein}
            hit = Hit(
                protein=protein,
                score=scores[target],
                expect=expect[target],
                calibration=fitted,
                forms=forms,
                matches=Matches(peak, row, forms[row], error),
                n_peptides=len(set(likeliest_mz[own].tolist())),
                group=tuple(sorted(other for other in alike if self.database.allowed[other])),
            )
            hits.append(hit)
            listed |= {protein, *hit.group}
            if len(hits) == N_RANKS:
                break
        return hits

    def _search(
        self, peaks: PeakList, calibration: Calibration, shifts: Floats
    ) -> tuple[Shortlist, Floats]:
        shortlist = self.database.shortlist(peaks, calibration, shifts)
        n_candidates = len(shortlist.candidates)
        scores = np.asarray(self.scorer.score(shortlist.candidates) if n_candidates else [], float)
        if scores.shape != (n_candidates,) or not np.isfinite(scores).all():
            name = type(self.scorer).__name__
            raise InputError(f"the scorer {name} gave no finite score for each candidate")
        return shortlist, scores


def _likeliest_matches(candidates: Candidates) -> tuple[Candidates, Floats]:
    """Each peak keeps its likeliest form and any of the same mass. Also that mass, by match."""
    best = candidates.best_for_each_peak(candidates.odds * candidates.error_density)
    is_new_peak = np.diff(candidates.candidate * len(candidates.mz) + candidates.peak, prepend=-1)
    best_mz = candidates.index.mz[best.form][np.cumsum(is_new_peak > 0) - 1].astype(float)
    kept = np.flatnonzero(np.abs(candidates.index.mz[candidates.form] / best_mz - 1) < SAME_MASS)
    return candidates.with_matches(kept), best_mz[kept]


def _is_distinct(shortlist: Shortlist, scores: Floats) -> Bools:
    """False for a candidate that shares most of its matches with a better one.

    Homologues match by chance together, and count as one chance hit.
    """
    matches = shortlist.candidates
    mass_bits = matches.index.mz[matches.form].view(np.uint32).astype(np.int64)
    shift_and_mass = shortlist.shift[matches.candidate] << 32 | mass_bits
    order = np.lexsort((-scores[matches.candidate], shift_and_mass))
    is_repeat = np.zeros(len(order))
    is_repeat[order[1:]] = np.diff(shift_and_mass[order]) == 0
    return matches.sum_by_candidate(is_repeat - HOMOLOGUE_SHARE) <= 0

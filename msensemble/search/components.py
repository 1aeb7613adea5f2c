"""Searches one spot: its best protein, then others in the peaks that are left."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..calibration.mass_error import Calibration
from ..errors import InputError
from ..hookspecs import Scorer
from ..spectra.spectrum import PeakList
from .database import Database, Shortlist
from .plate import PreparedSpot
from .statistics import DECOY_SHIFTS, ChanceScores

N_RANKS = 5
FEWEST_PEAKS = 3
# A few decoys settle most hits. Only those with an expect value in this range get them all.
FIRST_DECOYS, DOUBTFUL = 4, (3e-5, 0.35)
NO_HIT_EXPECT = 100.0


@dataclass(frozen=True)
class Hit:
    protein: int
    score: float
    expect: float
    peak: Ints  # of each match, as a row of the spot's peak list
    form_mz: Floats
    calibration: Calibration  # with the protein's own line
    group: tuple[int, ...]  # the other proteins that have all its matched masses


@dataclass(frozen=True)
class Components:
    ranked: Sequence[list[Hit]]  # for the first component, and each later one that is plausible
    is_plausible: bool  # whether the first one is
    next_expect: float  # of the best hit for one more component; NaN if none was sought


NOT_SEARCHED = Components((), False, np.nan)


@dataclass(frozen=True)
class SpotSearch:
    database: Database
    scorer: Scorer
    max_components: int
    most_expect: float  # of a plausible hit: one that a q-value could accept

    def __call__(self, peaks: PeakList, prepared: PreparedSpot) -> Components:
        ranked: list[list[Hit]] = []
        rows, calibration = np.flatnonzero(~prepared.is_background), prepared.calibration
        found: set[int] = set()
        while len(ranked) < self.max_components and len(rows) >= FEWEST_PEAKS:
            hits = self._rank(peaks, rows, calibration, found)
            expect = hits[0].expect if hits else NO_HIT_EXPECT
            if expect > self.most_expect and hits and not ranked:
                return Components([hits], False, np.nan)
            if expect > self.most_expect:
                return Components(ranked, bool(ranked), expect)
            ranked.append(hits)
            rows, calibration = np.setdiff1d(rows, hits[0].peak), hits[0].calibration
            found |= {hits[0].protein, *hits[0].group}
        return Components(ranked, bool(ranked), np.nan)

    def _rank(
        self, peaks: PeakList, rows: Ints, calibration: Calibration, found: set[int]
    ) -> list[Hit]:
        left = peaks[rows]
        shortlist, scores = self._search(
            left, calibration, np.append(0, DECOY_SHIFTS[:FIRST_DECOYS])
        )
        targets = [
            target
            for target in np.lexsort((shortlist.candidates.protein, -scores)).tolist()
            if shortlist.shift[target] == 0 and shortlist.candidates.protein[target] not in found
        ]
        if not targets:
            return []
        decoy_scores = scores[(shortlist.shift > 0) & _is_distinct(shortlist, scores)]
        expect = ChanceScores.fit(decoy_scores, FIRST_DECOYS).expect(scores)
        if DOUBTFUL[0] < expect[targets[0]] < DOUBTFUL[1]:
            more, more_scores = self._search(left, calibration, DECOY_SHIFTS[FIRST_DECOYS:])
            decoy_scores = np.append(decoy_scores, more_scores[_is_distinct(more, more_scores)])
            expect = ChanceScores.fit(decoy_scores, len(DECOY_SHIFTS)).expect(scores)

        matches, index = shortlist.candidates, self.database.index
        matches = matches.best_for_each_peak(matches.odds * matches.error_density)
        bounds = matches.candidate.searchsorted(np.arange(len(matches) + 1))
        hits: list[Hit] = []
        listed = set(found)
        for target in targets:
            protein, own = int(matches.protein[target]), slice(*bounds[target : target + 2])
            if protein in listed:
                continue
            form_mz = index.mz[matches.form[own]].astype(float)
            group = sorted(
                p
                for p in index.proteins_with_all(form_mz) - listed - {protein}
                if self.database.allowed[p]
            )
            fitted = calibration.refined(shortlist.lines[target])
            hit = (scores[target], expect[target], rows[matches.peak[own]], form_mz, fitted)
            hits.append(Hit(protein, *hit, tuple(group)))
            listed |= {protein, *group}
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


def _is_distinct(shortlist: Shortlist, scores: Floats) -> Bools:
    """False for a candidate that shares most of its matches with a better one.

    Homologues match by chance together, and count as one chance hit.
    """
    matches = shortlist.candidates
    mass_bits = matches.index.mz[matches.form].view(np.uint32).astype(np.int64)
    keys = shortlist.shift[matches.candidate] << 32 | mass_bits
    order = np.lexsort((-scores[matches.candidate], keys))
    is_repeat = np.zeros(len(keys))
    is_repeat[order[1:]] = np.diff(keys[order]) == 0
    return matches.sum_by_candidate(is_repeat - 0.75) <= 0

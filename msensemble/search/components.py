"""Searches one spot: its best protein, then others in the peaks that are left."""

from dataclasses import dataclass, replace

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats
from ..calibration.mass_error import Calibration
from ..errors import InputError
from ..hookspecs import Scorer
from ..spectra.spectrum import PeakList
from .contaminants import Suspicion, suspicion_of
from .database import N_CANDIDATES, NO_SHIFT, Database, Shortlist
from .evidence import Component, Hit, SpotEvidence
from .homologues import are_homologues, peaks_over_one_residue
from .query import Query
from .ranking import CLEARLY_WORSE, Ranking
from .statistics import DECOY_SHIFTS, NO_HIT_EXPECT, ChanceScores
from .waves import Steps

FEWEST_PEAKS = 3
MOST_CONTAMINANTS = 3  # in a spot, beside its real components
HOPELESS_EXPECT = 0.35
# A few decoys settle most hits. Their number grows to each of these while the hit lies between the
# two expect values, which leave room on both sides of any limit that a user would set.
FIRST_DECOYS = 4
FIRST_SHIFTS = np.append(0, DECOY_SHIFTS[:FIRST_DECOYS])
MORE_DECOYS = {12: (3e-5, HOPELESS_EXPECT), len(DECOY_SHIFTS): (2e-3, 0.1)}
HOMOLOGUE_SHARE = 0.75  # of its matches, that a candidate has in common with better ones
MOST_RELATIVES, WIDENING = 1000, 8  # a shortlist that is full of equals grows by this factor


@dataclass(frozen=True)
class SpotSearch:
    database: Database
    scorer: Scorer
    max_components: int
    most_expect: float  # of a plausible hit: one that a q-value could accept
    choice_cost: float = 1.0  # a factor on expect values, for a freedom that decoys did not have

    def __call__(self, spot: SpotEvidence) -> Steps[SpotEvidence]:
        """The spot with its components. It must have its background and prior calibration."""
        components: list[Component] = []
        is_left = ~spot.is_background
        rows, calibration = np.flatnonzero(is_left), spot.prior_calibration
        found: set[int] = set()
        room, proteins = self.max_components, self.database.index.proteins
        while calibration and len(components) < room and len(rows) >= FEWEST_PEAKS:
            ranking = yield from self._rank(spot.peaks[rows], calibration, found)
            expect = ranking.best_expect(found) if ranking else NO_HIT_EXPECT
            if not ranking or (expect > self.most_expect and components):
                return replace(spot, components=components, next_expect=expect)
            hits = ranking.hits(spot.peaks, rows, calibration, found)
            if any(are_homologues(proteins, c.best.protein, hits[0].protein) for c in components):
                variant = peaks_over_one_residue(hits[0], spot.peaks)
                rows = np.setdiff1d(rows, variant)
                expect = yield from self._expect_of(hits[0], spot.peaks[rows], calibration, found)
                if expect > self.most_expect:
                    is_left[variant] = False
                    continue
                hits = [replace(hit, expect=max(hit.expect, expect)) for hit in hits]
            if expect > self.most_expect:
                return replace(spot, components=[Component(hits, is_plausible=False)])
            components.append(Component(hits, is_plausible=True))
            best = hits[0]
            is_left[best.matches.peak] = False
            rows, calibration = np.flatnonzero(is_left), best.calibration
            found |= {best.protein, *best.group}
            if suspicion_of(proteins, best.protein) >= Suspicion.KERATIN:
                room = min(room + 1, self.max_components + MOST_CONTAMINANTS)
        return replace(spot, components=components)

    def _expect_of(
        self, hit: Hit, left: PeakList, calibration: Calibration, found: set[int]
    ) -> Steps[float]:
        """Of the hit's protein or its group, on other peaks."""
        if len(left) < FEWEST_PEAKS:
            return NO_HIT_EXPECT
        ranking = yield from self._rank(left, calibration, found)
        return ranking.expect_of({hit.protein, *hit.group}) if ranking else NO_HIT_EXPECT

    def _rank(
        self, left: PeakList, calibration: Calibration, found: set[int]
    ) -> Steps[Ranking | None]:
        """The candidates for these peaks, or None if all are among those already found."""
        query = self.database.query(left, calibration)
        shortlist, scores = yield from self._search(query, FIRST_SHIFTS)
        is_new = np.array([p not in found for p in shortlist.candidates.protein.tolist()], bool)
        targets = scores[(shortlist.shift == 0) & is_new]
        if not len(targets):
            return None
        decoy_scores = scores[(shortlist.shift > 0) & self._is_distinct(shortlist, scores)]
        chance = ChanceScores.fit(decoy_scores, FIRST_DECOYS)
        expect = chance.expect(targets.max(keepdims=True)).item()
        for n_decoys, (sure, hopeless) in MORE_DECOYS.items():
            if not sure < expect < hopeless:
                break
            shifts = DECOY_SHIFTS[chance.n_decoys : n_decoys]
            more, more_scores = yield from self._search(query, shifts)
            decoy_scores = np.append(
                decoy_scores, more_scores[self._is_distinct(more, more_scores)]
            )
            chance = ChanceScores.fit(decoy_scores, n_decoys)
            expect = chance.expect(targets.max(keepdims=True)).item()

        count = N_CANDIDATES
        while expect < HOPELESS_EXPECT and count < MOST_RELATIVES and _is_crowded(targets, count):
            count *= WIDENING
            shortlist, scores = yield from self._search(query, NO_SHIFT, count)
            targets = scores
        # A scorer may say which of its scores are no evidence at all.
        is_disfavoured = scores <= getattr(self.scorer, "least_score", -np.inf)
        expects = np.maximum(self.choice_cost * chance.expect(scores), is_disfavoured)
        return Ranking(self.database, shortlist, scores, expects, is_disfavoured)

    def _search(
        self, query: Query, shifts: Floats, count: int = N_CANDIDATES
    ) -> Steps[tuple[Shortlist, Floats]]:
        shortlist = yield from self.database.shortlist(query, shifts, count)
        n_candidates = len(shortlist.candidates)
        scores = np.asarray(self.scorer.score(shortlist.candidates) if n_candidates else [], float)
        if scores.shape != (n_candidates,) or not np.isfinite(scores).all():
            name = type(self.scorer).__name__
            raise InputError(f"the scorer {name} gave no finite score for each candidate")
        return shortlist, scores

    def _is_distinct(self, shortlist: Shortlist, scores: Floats) -> Bools:
        """False for a candidate that shares most of its matches with a better one.

        Homologues match by chance together, and count as one chance hit.
        """
        matches, order = shortlist.candidates, (-scores).argsort(kind="stable")
        shares = matching.repeated_shares(
            self.database.forms, matches.candidate, matches.form, shortlist.shift, order
        )
        return shares <= HOMOLOGUE_SHARE


def _is_crowded(scores: Floats, count: int) -> bool:
    """Whether as good a protein may have been left off a shortlist of this length."""
    return bool(np.sum(scores > scores.max() - 2 * CLEARLY_WORSE) > count / 2)

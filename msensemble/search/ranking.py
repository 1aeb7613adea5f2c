"""Turns scored candidates into hits, each with the proteins that are as good on the same peaks."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, Ints
from ..calibration.mass_error import Calibration
from ..spectra.spectrum import PeakList
from .candidates import Candidates
from .database import Database, Shortlist
from .evidence import Hit, Matches
from .statistics import NO_HIT_EXPECT

N_RANKS = 5
CLEARLY_WORSE = 3.0  # in score: a twentieth of the likelihood
SAME_PEAKS_SHARE = 0.5  # of the best hit's masses; with fewer, a protein is another answer
# A protein is part of a longer one that has this share of its peptides. It gives way to that one
# if it is called a part, or has at least the second share of its length.
PART_SHARE, LEAST_PART_LENGTH = 0.9, 0.6
_CALLED_A_PART = re.compile(r"(?i)\bisoform\b|\(fragments?\)|\bpartial\b|^\w+\|\w+-\d+\|")


@dataclass(frozen=True)
class Ranking:
    database: Database
    shortlist: Shortlist
    scores: Floats
    expects: Floats
    is_disfavoured: Bools

    @cached_property
    def _likeliest(self) -> tuple[Candidates, Floats]:
        """Each peak keeps its likeliest form and any of the same mass. Also that mass, by match."""
        candidates, index = self.shortlist.candidates, self.database.index
        targets = slice(candidates.candidate.searchsorted(self._n_targets))
        form = candidates.form[targets]
        merit = index.forms.odds[form] * candidates.error_density[targets]
        winner = matching.best_for_each_peak(
            candidates.candidate[targets], candidates.peak[targets], merit
        )
        kept, masses = matching.likeliest_masses(self.database.forms, form, winner)
        return candidates.with_matches(kept), masses

    @property
    def _n_targets(self) -> int:
        """They come before the decoys."""
        return int(self.shortlist.shift.searchsorted(1))

    @cached_property
    def _matches_of(self) -> dict[int, slice]:
        """For each target, the best first."""
        matches, n_targets = self._likeliest[0], self._n_targets
        first = matches.candidate.searchsorted(np.arange(n_targets + 1)).tolist()
        order = np.lexsort((matches.protein[:n_targets], -self.scores[:n_targets])).tolist()
        return {target: slice(first[target], first[target + 1]) for target in order}

    def best_expect(self, found: set[int]) -> float:
        """Of the targets that are not among those found."""
        return self.expect_of(self._expects_by_protein.keys() - found)

    def expect_of(self, proteins: set[int]) -> float:
        """The best of theirs."""
        expects = self._expects_by_protein
        return min([NO_HIT_EXPECT, *(expects[protein] for protein in proteins & expects.keys())])

    @property
    def _expects_by_protein(self) -> dict[int, float]:
        proteins = self.shortlist.candidates.protein[: self._n_targets]
        return dict(zip(proteins.tolist(), self.expects.tolist(), strict=False))

    def hits(
        self, peaks: PeakList, rows: Ints, calibration: Calibration, found: set[int]
    ) -> list[Hit]:
        """`rows` are the peaks that were searched, and `found` the proteins to leave out."""
        matches, masses = self._likeliest
        target_of = {int(matches.protein[target]): target for target in self._matches_of}
        hits: list[Hit] = []
        listed = set(found)
        for protein, target in target_of.items():
            if protein in listed:
                continue
            own = masses[self._matches_of[target]]
            having_all = matching.proteins_with_all(self.database.forms, own) - listed
            group = having_all | {protein}
            if not hits:
                group |= self._as_good(target) - listed
            named = self._whole_protein(protein, sorted(having_all & target_of.keys()))
            hits.append(
                self._hit(
                    target_of[named], target, sorted(group - {named}), peaks, rows, calibration
                )
            )
            listed |= group
            if len(hits) == N_RANKS:
                break
        return hits

    def _as_good(self, best: int) -> set[int]:
        matches, masses = self._likeliest
        own, proteins = set(masses[self._matches_of[best]].tolist()), set()
        for target, rows in self._matches_of.items():
            if self.scores[target] < self.scores[best] - CLEARLY_WORSE:
                break
            if len(own.intersection(masses[rows].tolist())) >= SAME_PEAKS_SHARE * len(own):
                proteins.add(int(matches.protein[target]))
        return proteins

    def _whole_protein(self, protein: int, others: list[int]) -> int:
        """A part scores higher only for lacking unseen peptides, which proves nothing."""
        if len(others) < 2:
            return protein
        index, proteins = self.database.index, self.database.index.proteins
        length = {p: proteins.borders[p + 1] - proteins.borders[p] for p in (protein, *others)}
        is_part = {p: bool(_CALLED_A_PART.search(proteins.header(p))) for p in length}
        for other in sorted(others, key=lambda p: (is_part[p], -length[p])):
            is_fuller = length[other] > length[protein] and is_part[other] <= is_part[protein]
            is_fuller &= is_part[protein] or length[protein] >= LEAST_PART_LENGTH * length[other]
            if is_fuller or is_part[other] < is_part[protein]:
                own, theirs = (index.forms_of(p).mz.round(4) for p in (protein, other))
                if np.isin(own, theirs).mean() >= PART_SHARE:
                    return other
        return protein

    def _hit(
        self,
        target: int,
        scored: int,
        group: list[int],
        peaks: PeakList,
        rows: Ints,
        calibration: Calibration,
    ) -> Hit:
        """With the score of the group's best member, `scored`."""
        (matches, masses), index = self._likeliest, self.database.index
        protein, own = int(matches.protein[target]), self._matches_of[target]
        fitted = calibration.refined(self.shortlist.lines[target])
        forms, peak = index.forms_of(protein), rows[matches.peak[own]]
        row = matches.form[own] - index.first_form[protein]
        error = 1e6 * (fitted.correct(peaks.mz[peak]) / forms.mz[row] - 1)
        return Hit(
            protein=protein,
            score=float(self.scores[scored]),
            expect=float(self.expects[scored]),
            calibration=fitted,
            forms=forms,
            matches=Matches(peak, row, forms[row], error),
            n_peptides=len(set(masses[own].tolist())),
            group=tuple(group),
            is_disfavoured=bool(self.is_disfavoured[scored]),
        )

"""The proteins that a peak list points to, with all that a scorer needs to rank them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .._core import matching
from ..arrays import Floats, Ints
from ..peptides.sequences import Peptides
from .forms import Forms
from .index import LOG_ODDS_GRID, PeptideIndex
from .response import Response

MOST_HEIGHT_SCORE = 3  # a saturated or barely picked peak says no more than this


class WeighedForms(NamedTuple):
    """What all forms of each candidate add up to, matched or not."""

    tally: Floats  # on LOG_ODDS_GRID
    satellite_odds: Floats
    satellite_density: Floats


def height_scores(intensity: Floats) -> Floats:
    if not (positive := intensity[intensity > 0]).size:
        return np.zeros(len(intensity))
    logs = np.log(np.maximum(intensity, positive.min()))
    logs -= logs.sum() / len(logs)
    # A few peaks say little about the spread, which is about 1 on most instruments.
    spread = (1 + (logs @ logs / len(logs)) ** 0.5) / 2
    return np.minimum(np.maximum(logs / spread, -MOST_HEIGHT_SCORE), MOST_HEIGHT_SCORE)


@dataclass(frozen=True)
class Candidates:
    """The candidate proteins of one peak list and their matches, as flat arrays.

    `len()` is the number of candidates. Matches are sorted by candidate, then peak, and a peak may
    match several forms of one candidate.

    Attributes:
        index: The database. `index.protein_mass[protein]` is each candidate's mass in Da.
        mz: For each peak, its calibrated m/z.
        intensity: For each peak, its height; None for a bare list of masses.
        noise: For each peak, the scale of its mass error in ppm.
        chance: For each peak, the probability for each ppm that an unrelated peak falls there.
        protein: For each candidate, its row in the database.
        calibration_cost: For each candidate, what the freedom to fit its own calibration line is
            worth, as a log likelihood. Subtract it from a score on that scale.
        candidate: For each match, which candidate it belongs to.
        peak: For each match, which peak it is.
        form: For each match, its row in `index.forms`.
        error: For each match, the mass error in ppm, after the candidate's own calibration.
        error_density: For each match, the probability of that error, for each ppm.
        response: How this batch departs from the model.
    """

    index: PeptideIndex
    mz: Floats
    intensity: Floats | None
    noise: Floats
    chance: Floats
    protein: Ints
    calibration_cost: Floats
    candidate: Ints
    peak: Ints
    form: Ints
    error: Floats
    error_density: Floats
    response: Response
    _weighed: WeighedForms

    def __len__(self) -> int:
        return len(self.protein)

    @property
    def height_scores(self) -> Floats:
        """Each peak's log intensity, centred and with a spread near 1. No unit changes it."""
        return np.zeros(len(self.mz)) if self.intensity is None else height_scores(self.intensity)

    @property
    def forms(self) -> Forms:
        """For each match, its form: start, end, missed cleavages, modifications and m/z."""
        return self.index.forms[self.form]

    @property
    def peptides(self) -> Peptides:
        """For each match, its peptide, as a feature extractor would get it."""
        return self.forms.peptides(self.index.proteins, self.protein[self.candidate])

    @property
    def odds(self) -> Floats:
        """For each match, the odds that its form is seen: the model's, adapted to this batch."""
        forms, rows = self.index.forms, self.form
        odds = forms.odds[rows].astype(float)
        return np.exp(self.response.log_odds(odds, self.index.kind[rows], forms.mz[rows]))

    @property
    def satellite_odds(self) -> Floats:
        """For each candidate, the summed odds of its peptides' salts and other side products."""
        return self._weighed.satellite_odds

    @property
    def satellite_density(self) -> Floats:
        """Shape (candidates, peaks): those odds times the density of their errors, for each ppm."""
        return self._weighed.satellite_density

    @property
    def expected_heights(self) -> Floats:
        """For each match, the height score to expect of its peak, give or take `height_sd`."""
        return self.response.heights(self.predicted, self.index.kind[self.form])

    @property
    def height_sd(self) -> float:
        """How far the height scores of true matches lie from the expected ones."""
        return self.response.height_sd

    @property
    def predicted(self) -> Floats:
        """For each match, the predicted log intensity."""
        return self.index.forms.log_intensity[self.form].astype(float)

    def sum_over_forms(self, function: Callable[[Floats], Floats]) -> Floats:
        """Adds up a function of the odds over all forms of each candidate, matched or not.

        Args:
            function: From an array of odds to as many values, or rows of values.

        Returns:
            One sum, or row of sums, for each candidate.
        """
        return self._weighed.tally @ function(np.exp(LOG_ODDS_GRID))

    def sum_by_candidate(self, values: Floats) -> Floats:
        """Adds up values over each candidate's matches.

        Args:
            values: One for each match.

        Returns:
            One sum for each candidate.
        """
        return np.bincount(self.candidate, values, len(self)).astype(float)

    def best_for_each_peak(self, merit: Floats) -> Self:
        """Keeps one of a candidate's matches to each peak.

        Args:
            merit: One value for each match. The highest wins.

        Returns:
            The same candidates with fewer matches.
        """
        merit = np.ascontiguousarray(merit, float).reshape(len(self.peak))
        winner = matching.best_for_each_peak(self.candidate, self.peak, merit)
        return self.with_matches(np.flatnonzero(winner == np.arange(len(winner))))

    def with_matches(self, kept: Ints) -> Self:
        """Selects matches.

        Args:
            kept: Their rows, rising.

        Returns:
            The same candidates with only those matches.
        """
        names = ("candidate", "peak", "form", "error", "error_density")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

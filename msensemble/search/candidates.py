"""The proteins that a peak list points to, with all that a scorer needs to rank them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Floats, Ints
from .index import LOG_ODDS_GRID, PeptideIndex


@dataclass(frozen=True)
class Candidates:
    """Flat arrays. Matches are sorted by candidate, then peak; a peak may match several forms."""

    index: PeptideIndex
    # One value for each peak:
    mz: Floats
    intensity: Floats | None
    noise: Floats  # the scale of its mass error, in ppm
    chance: Floats  # the probability for each ppm that an unrelated peak falls here
    # One value for each candidate:
    protein: Ints  # its row in the index
    calibration_cost: Floats  # what the freedom to fit its own line is worth, as a log likelihood
    # One value for each match:
    candidate: Ints
    peak: Ints
    form: Ints  # its row in the index
    error: Floats  # ppm, after the candidate's own calibration
    error_density: Floats  # the probability of that error, for each ppm

    def __len__(self) -> int:
        return len(self.protein)

    @property
    def height_scores(self) -> Floats:
        """Each peak's log intensity, centred and with a spread near 1. No unit changes it."""
        if self.intensity is None or not (positive := self.intensity[self.intensity > 0]).size:
            return np.zeros(len(self.mz))
        logs = np.log(np.maximum(self.intensity, positive.min()))
        # A few peaks say little about the spread, which is about 1 on most instruments.
        return np.clip((logs - logs.mean()) / (0.5 + 0.5 * logs.std()), -3, 3)

    @property
    def odds(self) -> Floats:
        """For each match, the predicted odds that its form is seen."""
        return self.index.odds[self.form].astype(float)

    @property
    def predicted(self) -> Floats:
        """For each match, the predicted log intensity."""
        return self.index.log_intensity[self.form].astype(float)

    def sum_over_forms(self, function: Callable[[Floats], Floats]) -> Floats:
        """Each candidate's sum of function(odds) over all its forms, matched or not."""
        return self.index.odds_tally[self.protein] @ function(np.exp(LOG_ODDS_GRID))

    def sum_by_candidate(self, values: Floats) -> Floats:
        """Adds up one value for each match."""
        return np.bincount(self.candidate, values, len(self)).astype(float)

    def best_for_each_peak(self, merit: Floats) -> Self:
        """Keeps, of a candidate's matches to one peak, that with the highest merit."""
        pair = self.candidate * len(self.mz) + self.peak
        order = np.lexsort((-merit, pair))
        return self.with_matches(order[np.diff(pair, prepend=-1) > 0])

    def with_matches(self, kept: Ints) -> Self:
        names = ("candidate", "peak", "form", "error", "error_density")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

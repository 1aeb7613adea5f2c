"""The likelihood of a candidate's mass errors, detectability, peak heights and absent peptides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core import matching
from ..arrays import Floats
from .candidates import Candidates
from .index import LOG_ODDS_GRID


@dataclass(frozen=True)
class Regimes:
    """Guesses at a sample: how abundant its protein is, and whether the predictions hold for it.

    Args:
        abundances: Factors on the odds that a form is seen, from a faint spot to a complete one.
        abundance_prior: The probability of each.
        distrust: The probability that the predictions do not hold.
        typical_odds: Of every form, in that case.
        usual_height: The height score of every matched peak, in that case.
        absence_weight: How much a form that is not seen counts, from 0 to 1.
        odd_height_share: Of the matches, those whose peak's height has another cause.
    """

    abundances: tuple[float, ...]
    abundance_prior: tuple[float, ...]
    distrust: float
    typical_odds: float
    usual_height: float
    absence_weight: float
    odd_height_share: float

    def __post_init__(self) -> None:
        if not 0 < len(self.abundances) == len(self.abundance_prior):
            raise ValueError("there must be abundances, and a probability for each")

    def log_likelihood_ratios(self, candidates: Candidates) -> Floats:
        """How much likelier the peaks are with each candidate than by chance.

        Args:
            candidates: As a scorer gets them.

        Returns:
            For each, the log of its ratio averaged over the regimes, before `calibration_cost`.
        """
        heights = candidates.height_scores
        return matching.log_likelihood_ratios(
            self,
            *self._tables,
            candidates,
            heights if heights.any() else None,
            candidates._weighed,
        )

    @cached_property
    def _tables(self) -> tuple[Floats, Floats, Floats]:
        """The abundances, each regime's log prior, and an absence's cost by regime and odds."""
        abundances = np.array(self.abundances, float)
        prior = np.outer([1 - self.distrust, self.distrust], self.abundance_prior).ravel()
        by_trust = np.exp(LOG_ODDS_GRID), np.full(len(LOG_ODDS_GRID), self.typical_odds)
        odds = np.vstack([np.outer(abundances, own) for own in by_trust])
        return abundances, np.log(prior), np.log1p(odds)

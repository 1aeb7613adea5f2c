"""How an instrument and a preparation depart from what the model predicts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..peptides.sequences import Peptides
from ..peptides.sites import count_residue

# The traits of a form that laboratories differ in. Its kind has one bit for each.
TRAITS = (
    "one missed cleavage",
    "more missed cleavages",
    "ends in R",
    "modified",
    "has cysteine",
    "has tryptophan",
    "starts with Q or E",
)
TRAITS_OF_KIND = (np.arange(1 << len(TRAITS))[:, None] >> np.arange(len(TRAITS))) & 1
RESPONSE_MZ = np.array([700, 900, 1100, 1400, 1800, 2300, 3000, 4000.0])  # straight in between
MZ_STEP = 25.0
TYPICAL_LOG_ODDS = np.log(0.3)  # predictions are drawn towards this


def form_kinds(peptides: Peptides, missed_cleavages: Ints) -> Ints:
    first, last = peptides.residues.take(peptides.starts), peptides.residues.take(peptides.ends - 1)
    traits = (
        missed_cleavages == 1,
        missed_cleavages > 1,
        last == ord("R"),
        sum(peptides.modifications.values(), np.zeros(len(peptides), np.int16)) > 0,
        count_residue(peptides, "C") > 0,
        count_residue(peptides, "W") > 0,
        (first == ord("Q")) | (first == ord("E")),
    )
    kinds = np.zeros(len(peptides), np.uint8)
    for bit, trait in enumerate(traits):
        kinds += trait.view(np.uint8) * (1 << bit)
    return kinds


class Satellites(NamedTuple):
    """The side products that a batch shows."""

    shifts: Floats  # Da
    rates: Floats  # by kind of form and shift: the odds, as a share of the peptide's
    shares: Floats  # of all peaks


NO_SATELLITES = Satellites(np.empty(0), np.empty((len(TRAITS_OF_KIND), 0)), np.empty(0))


@dataclass(frozen=True)
class Response:
    """The defaults hold until a batch shows its own; benchmarks/fit_scorer.py gives them.

    A form's log odds of being seen are `trust` times the model's, plus a term for its traits and
    one for its m/z. Its peak's height score is `height_slope` times the predicted log intensity,
    plus a term for its traits, give or take `height_sd`.
    """

    trust: float = 0.8
    level: float = 0.0
    by_trait: Floats = field(default_factory=lambda: np.zeros(len(TRAITS)))
    by_mz: Floats = field(default_factory=lambda: np.zeros(len(RESPONSE_MZ)))
    height_level: float = 0.41
    height_slope: float = 0.6
    height_by_trait: Floats = field(default_factory=lambda: np.zeros(len(TRAITS)))
    height_sd: float = 0.81
    satellites: Satellites = NO_SATELLITES

    @cached_property
    def odds_by_kind(self) -> Floats:
        return TRAITS_OF_KIND @ self.by_trait + self.level + (1 - self.trust) * TYPICAL_LOG_ODDS

    @cached_property
    def odds_by_step(self) -> Floats:
        """For each MZ_STEP up to the last of RESPONSE_MZ."""
        return np.interp(np.arange(MZ_STEP / 2, RESPONSE_MZ[-1], MZ_STEP), RESPONSE_MZ, self.by_mz)

    def log_odds(self, predicted_odds: Floats, kind: Ints, mz: Floats) -> Floats:
        by_mz = self.odds_by_step.take((mz / MZ_STEP).astype(int), mode="clip")
        return self.trust * np.log(predicted_odds) + self.odds_by_kind.take(kind) + by_mz

    @cached_property
    def _height_by_kind(self) -> Floats:
        return TRAITS_OF_KIND @ self.height_by_trait + self.height_level

    def heights(self, log_intensity: Floats, kind: Ints) -> Floats:
        return self.height_slope * log_intensity + self._height_by_kind.take(kind)


NO_PREDICTIONS = Response(trust=1.0, height_slope=0.0, height_sd=1.0)

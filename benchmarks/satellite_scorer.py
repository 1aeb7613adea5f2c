"""A trial: the `intensity` scorer, with the explanations of other peaks as further evidence.

A salt stands beside a peak whichever peptide matches it, so it favours no candidate. Only a shift
that needs a residue can: it counts for a candidate whose peptide has that residue, and against one
whose peptide lacks it. Decoys are among the candidates, and are treated alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from msensemble import plugin_registry
from msensemble.plugin import Candidates, Floats, hookimpl, letter_table, nearest


class Satellite(NamedTuple):
    shift: float  # Da
    residue: str
    share_with: float  # of peptides that have the residue, roughly as in R. baltica
    rate: float  # of those, how many show it; as on the plate, which flatters the trial
    is_n_terminal: bool = False


SATELLITES = (
    Satellite(-63.998, "M", 0.3, 0.2),
    Satellite(-56.0, "M", 0.3, 0.15),
    Satellite(-48.003, "M", 0.3, 0.15),
    Satellite(31.990, "W", 0.15, 0.35),
    Satellite(3.995, "W", 0.15, 0.3),
    Satellite(14.016, "E", 0.6, 0.12),
    Satellite(-17.027, "Q", 0.04, 0.3, is_n_terminal=True),
    Satellite(-18.011, "E", 0.06, 0.2, is_n_terminal=True),
)
RATE_WITHOUT = 0.01  # for a peptide that lacks the residue


@dataclass(frozen=True)
class SatelliteScorer:
    weight: float = 1.0
    uses_predictions = True
    least_score = 0.0

    def score(self, candidates: Candidates) -> Floats:
        plain = plugin_registry().create("scorer", "intensity").score(candidates)
        matches = candidates.best_for_each_peak(candidates.error_density * candidates.odds)
        mz, peptides, evidence = candidates.mz, matches.peptides, np.zeros(len(matches.peak))
        for satellite in SATELLITES:
            closest = nearest(mz, mz + satellite.shift)
            error = 1e6 * (mz[closest] - satellite.shift - mz) / mz
            scale = np.hypot(candidates.noise, candidates.noise[closest])
            density = np.exp(-0.5 * (error / scale) ** 2) / (scale * np.sqrt(2 * np.pi))
            excess = (density / (len(mz) * candidates.chance[closest]) - 1)[matches.peak]
            if satellite.is_n_terminal:
                has_residue = peptides.from_n_terminus() == ord(satellite.residue)
            else:
                has_residue = peptides.sum_residues(letter_table({satellite.residue: 1})) > 0
            own = np.where(has_residue, satellite.rate, RATE_WITHOUT)
            usual = RATE_WITHOUT + satellite.share_with * (satellite.rate - RATE_WITHOUT)
            evidence += np.log1p(own * excess) - np.log1p(usual * excess)
        # A match that is itself chance says nothing either way.
        ratio = matches.odds * matches.error_density / (len(mz) * matches.chance[matches.peak])
        return plain + self.weight * matches.sum_by_candidate(
            np.log((1 + ratio * np.exp(evidence)) / (1 + ratio))
        )


@hookimpl
def msensemble_scorers() -> dict[str, type[SatelliteScorer]]:
    return {"satellites": SatelliteScorer}

"""Scores for candidate proteins. docs/identification.md explains them."""

from dataclasses import dataclass

import numpy as np

from msensemble.plugin import Candidates, Floats, Ints, Regimes, Scorer, hookimpl

# A match is counted within so many scales of the noise, as suits `poisson` on the thinned plate.
COUNTED_SCALES = 2.0
N_SIZE_CLASSES, N_MASS_CLASSES = 30, 60  # of MOWSE's table, 10 kDa and 100 Da wide
# MOWSE compares with the commonest peptides, which are lighter than any that an index holds.
LIGHT_PEPTIDE_EXCESS = 2.0


def log_sum_exp(values: Floats) -> Floats:
    top = values.max(axis=1)
    return top + np.log(np.exp(values - top[:, None]).sum(axis=1))


# benchmarks/fit_scorer.py checks these.
REGIMES = Regimes(
    abundances=(0.04, 0.1, 0.25, 0.65, 1.8),
    abundance_prior=(0.1, 0.25, 0.3, 0.25, 0.1),
    distrust=0.15,
    typical_odds=0.3,
    usual_height=0.4,
    # Peptides go missing together, with a stretch of sequence or of m/z, so each absence says less.
    absence_weight=0.6,
    odd_height_share=0.1,  # as where two peaks overlap
)


@dataclass(frozen=True)
class IntensityScorer:
    """A likelihood ratio of mass errors, detectability, peak heights and absent peptides."""

    uses_predictions: bool = True
    least_score = 0.0  # at or below it, the peaks favour the protein's absence

    def score(self, candidates: Candidates) -> Floats:
        return REGIMES.log_likelihood_ratios(candidates) - candidates.calibration_cost


def within_tolerance(candidates: Candidates) -> Candidates:
    """One match for each peak, the closest, if it lies within the tolerance."""
    closest = candidates.best_for_each_peak(-np.abs(candidates.error))
    is_inside = np.abs(closest.error) <= COUNTED_SCALES * closest.noise[closest.peak]
    return closest.with_matches(np.flatnonzero(is_inside))


def chance_matches(candidates: Candidates) -> Floats:
    """How many forms of each candidate (rows) lie within the tolerance of each peak by chance."""
    n_forms = candidates.sum_over_forms(np.ones_like)
    return np.outer(n_forms, 2 * COUNTED_SCALES * candidates.noise * candidates.chance)


class PoissonScorer:
    """Minus the log of the Poisson chance of so many matched masses."""

    uses_predictions = False
    least_score = 0.0

    def score(self, candidates: Candidates) -> Floats:
        matches = within_tolerance(candidates)
        count = matches.sum_by_candidate(np.ones(len(matches.peak)))
        mean = chance_matches(candidates).sum(axis=1)
        # The tail is summed as logs, since it underflows for a strong hit.
        counts = count[:, None] + np.arange(int(2 * mean.max()) + 30)
        log_factorial = np.cumsum(np.log(np.maximum(np.arange(counts.max() + 1), 1)))
        log_terms = (
            counts * np.log(mean[:, None]) - mean[:, None] - log_factorial[counts.astype(int)]
        )
        return -log_sum_exp(log_terms) - candidates.calibration_cost


class MowseScorer:
    """Minus the log of the chance of so high a MOWSE score (Pappin, Hojrup and Bleasby 1993).

    A match counts for more the rarer its mass is among proteins of that size. The raw score grows
    with the protein, so that the largest ones win by chance; its probability does not.
    """

    uses_predictions = False
    least_score = 0.0

    def __init__(self) -> None:
        self._table: tuple[object, Floats] | None = None

    def score(self, candidates: Candidates) -> Floats:
        rarity, matches = self._rarity(candidates), within_tolerance(candidates)
        total = matches.sum_by_candidate(rarity[matches.candidate, matches.peak])
        tail = weighted_poisson_tail(total, rarity, chance_matches(candidates))
        return -tail - candidates.calibration_cost

    def _rarity(self, candidates: Candidates) -> Floats:
        """Minus the log of the frequency factor, for each candidate (rows) and peak."""
        index, table = candidates.index, self._table
        if table is None or table[0] is not index:
            cells = _size_class(index.protein_mass)[index.protein] * N_MASS_CLASSES
            cells += _mass_class(index.mz)
            counts = np.bincount(cells, minlength=N_SIZE_CLASSES * N_MASS_CLASSES)
            counts = 1 + counts.reshape(N_SIZE_CLASSES, N_MASS_CLASSES)
            commonest = LIGHT_PEPTIDE_EXCESS * counts.max(axis=1, keepdims=True)
            table = self._table = index, np.log(commonest / counts)
        size = _size_class(index.protein_mass[candidates.protein])
        return table[1][size[:, None], _mass_class(candidates.mz)]


def _size_class(protein_mass: Floats) -> Ints:
    return np.minimum(protein_mass // 10_000, N_SIZE_CLASSES - 1).astype(np.int32)


def _mass_class(mz: Floats) -> Ints:
    return np.minimum(mz // 100, N_MASS_CLASSES - 1).astype(np.int32)


def weighted_poisson_tail(total: Floats, weights: Floats, means: Floats) -> Floats:
    """For each row, the log chance that weighted Poisson counts reach the total (saddle point)."""
    total, tilt = np.maximum(total, (weights * means).sum(axis=1)), np.zeros(len(total))
    for _ in range(8):  # Newton's method, on the log of the tilted mean
        tilted = means * np.exp(tilt[:, None] * weights)
        mean, variance = (weights * tilted).sum(axis=1), (weights**2 * tilted).sum(axis=1)
        tilt += np.log(total / mean) * mean / variance
    exponent = (tilted - means).sum(axis=1) - tilt * total
    return exponent - np.log(2 + tilt * np.sqrt(2 * np.pi * variance))


@hookimpl
def msensemble_scorers() -> dict[str, type[Scorer]]:
    return {"intensity": IntensityScorer, "poisson": PoissonScorer, "mowse": MowseScorer}

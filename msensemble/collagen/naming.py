"""From the scores of all placements to the narrowest clade that the peaks support."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..taxonomy.lineages import is_within
from ..taxonomy.vertebrates import Lineage
from .tree import Tree

# One substitution changes up to three peptides, and a rich spectrum has more peaks that mimic a
# variant. So differences in score overstate their evidence: twofold at this score of the best, and
# threefold at twice as much. This and the margin were chosen on the spectra of docs/zooms.md.
TWICE_OVERSTATED = 100.0
LEAST_PROBABILITY = 0.9  # of the clade that is named
CLEAR_MARGIN = 2.5  # in score
NEGLIGIBLE = 1e-4  # a placement's probability


@dataclass(frozen=True)
class Naming:
    clade: Lineage  # empty if no known clade is likely enough
    probabilities: dict[Lineage, float]  # of each clade and species that has any to speak of
    unsequenced: float  # the probability of a species that the FASTA lacks
    ranking: list[int]  # the placements that are animals of the FASTA, the best first
    tied: list[int]  # those of them that the peaks cannot tell apart

    @property
    def runner_up(self) -> int | None:
        return next((placement for placement in self.ranking if placement not in self.tied), None)


def name_clade(tree: Tree, scores: Floats) -> Naming:
    overstatement = 1 + max(scores.max(), 0) / TWICE_OVERSTATED
    log_posterior = scores / overstatement + tree.log_prior
    posterior = np.exp(log_posterior - log_posterior.max())
    posterior = tree.look_alikes.shared_out(posterior / posterior.sum(), np.exp(tree.log_prior))
    probabilities: dict[Lineage, float] = defaultdict(float)
    for placement in np.flatnonzero(posterior > NEGLIGIBLE).tolist():
        lineage = tree.placements[placement].lineage
        for depth in range(1, len(lineage) + 1):
            probabilities[lineage[:depth]] += posterior[placement]
    likely = (clade for clade, own in probabilities.items() if own >= LEAST_PROBABILITY)

    ranking = tree.sequenced[np.argsort(-scores[tree.sequenced], kind="stable")].tolist()
    # If a relative with no sequence fits best, any member of its clade may be the nearest to it.
    # A look-alike does not count here: its nearest is the member that it passes for.
    best = tree.placements[int(log_posterior.argmax())]
    tied = [
        placement
        for placement in ranking
        if scores[placement] > scores[ranking[0]] - CLEAR_MARGIN
        or (best.animal is None and is_within(tree.placements[placement].lineage, best.lineage))
    ]
    unsequenced = max(1 - posterior[tree.sequenced].sum(), 0.0)
    return Naming(max(likely, key=len, default=()), dict(probabilities), unsequenced, ranking, tied)

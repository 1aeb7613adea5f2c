"""One boosting run: each round adds a local linear map, fitted by least squares to the residual.

Constants marked "tuned" were chosen by trial on the thesis's benchmarks, our peptide sets and
public tables of R; benchmarks/regression.py says which of its sets were among them.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .._core import maps
from ..arrays import Floats, Ints
from .ensemble import Members
from .resampling import draw_subspaces

LEVEL_RIDGE = 5.0  # in rows; tuned
SLOPE_RIDGE = 1.0  # in rows, at the distance that a node reaches; tuned
# To save time, a round's candidates compete on a sixteenth of the rows, or on this many
# times the effort. Tuned.
FEWEST_TRIAL_ROWS, ROWS_PER_TRIAL_ROW = 512, 16
# With more features, a good subspace is harder to find. The effort is their number over this.
FEATURES_PER_EFFORT, MOST_EFFORT = 10, 4  # tuned
# What a round keeps of the features' gains, so that they follow what the residual holds. Tuned.
GAIN_MEMORY = 0.99
FIRST_GAIN = 1e-9  # anything tiny: the prior relevance counts only until there is a real gain
# The rounds between two updates of the features' gains. Tuned.
SMALLEST_BATCH, LARGEST_BATCH = 4, 32


class MapSize(NamedTuple):
    nodes: int
    dims: int  # the features of its subspace


@dataclass(frozen=True)
class BaseLearner:
    """The kind of map that a round adds: the best of several random candidates."""

    sizes: tuple[MapSize, ...]  # to draw from
    softness: float  # relative to the squared distance between neighbouring prototypes
    n_candidates: int
    complexity_cost: float  # what a candidate pays for a degree of freedom, in residual variances
    exploration: float  # the share of draws that ignore which features have helped so far


@dataclass(frozen=True)
class Rows:
    """A training set in the units of a `Scaling`, in random order."""

    columns: Floats  # (features, rows)
    target: Floats
    weights: Floats  # with a mean of 1
    relevance: Floats  # of each feature before training, adding up to 1; 0 rules it out

    def __len__(self) -> int:
        return len(self.target)

    @property
    def effort(self) -> float:
        """A factor of 1 or more on the search for good members."""
        return float(
            np.clip(np.count_nonzero(self.relevance) / FEATURES_PER_EFFORT, 1, MOST_EFFORT)
        )


@dataclass(frozen=True)
class Split:
    """The numbers of the rows that a run learns from, and of those that judge it."""

    training: Ints
    held_out: Ints

    @classmethod
    def all_training(cls, n_rows: int) -> Self:
        return cls(training=np.arange(n_rows), held_out=np.arange(0))


class BoostingRun:
    """Least-squares boosting of one base learner at one learning rate."""

    def __init__(
        self,
        rows: Rows,
        split: Split,
        base_learner: BaseLearner,
        learning_rate: float,
        random: np.random.Generator,
    ) -> None:
        self.base_learner, self.learning_rate, self.random = base_learner, learning_rate, random
        # The kernel learns from the rows that have a weight, and only predicts those after them.
        order = np.concatenate([split.training, split.held_out])
        self.n_training = len(split.training)
        self.columns = maps.in_whole_groups(rows.columns.take(order, axis=1))
        self.residual = maps.in_whole_groups(rows.target[order])
        self.weights = maps.in_whole_groups(rows.weights[split.training])
        self.held_out_weights = rows.weights[split.held_out]
        wanted = max(FEWEST_TRIAL_ROWS * rows.effort, len(self.weights) / ROWS_PER_TRIAL_ROW)
        # The kernel takes rows in whole groups.
        self.n_trial_rows = min(len(self.weights), int(wanted) // maps.GROUP * maps.GROUP)

        self.prior = rows.relevance
        self.feature_gains = FIRST_GAIN * rows.relevance
        largest = MapSize(nodes=self.n_training, dims=int(np.count_nonzero(self.prior)))
        self.sizes = np.minimum(base_learner.sizes, largest).astype(np.int32)
        nodes, dims = self.sizes.T
        # The squared distance between neighbouring prototypes goes as dims · nodes^(−2 / dims).
        self.softness = (base_learner.softness * dims * nodes ** (-2 / dims)).astype(np.float32)
        self.batches: list[Members] = []
        self.n_rounds = 0

    def held_out_loss(self) -> float:
        """The weighted sum of squared errors."""
        errors = self.residual[self.n_training :][: len(self.held_out_weights)]
        return float(np.sum(self.held_out_weights * errors * errors, dtype=float))

    def members(self) -> Members:
        """One for each round, weighted by the learning rate."""
        return Members.join(self.batches)

    def grow_to(self, n_rounds: int) -> Self:
        while self.n_rounds < n_rounds:
            # Batches start small, because the features' gains change fastest at the start.
            batch_size = min(max(self.n_rounds // 2, SMALLEST_BATCH), LARGEST_BATCH)
            self._boost(min(batch_size, n_rounds - self.n_rounds))
        return self

    def _boost(self, n_rounds: int) -> None:
        """Draws every round's candidates; the kernel picks, fits and subtracts the best."""
        random, n_rows, n_trial_rows = self.random, len(self.weights), self.n_trial_rows
        n_candidates = self.base_learner.n_candidates
        most_nodes, most_dims = self.sizes.max(axis=0).tolist()
        drawn = random.integers(len(self.sizes), size=(n_rounds, n_candidates))
        sizes, softness = self.sizes[drawn], self.softness[drawn]
        subspaces = draw_subspaces(random, n_rounds * n_candidates, most_dims, self._relevance())
        subspaces = subspaces.reshape(n_rounds, n_candidates, most_dims)

        first_groups = random.integers((n_rows - n_trial_rows) // maps.GROUP + 1, size=n_rounds)
        prototype_rows = random.integers(
            self.n_training, size=(n_rounds, n_candidates, most_nodes), dtype=np.int32
        )
        variance = np.mean(self.weights * self.residual[:n_rows] ** 2, dtype=float)

        chosen, gains, prototypes, levels, slopes = maps.solve_members(
            columns=self.columns,
            residual=self.residual,
            weights=self.weights,
            trial_starts=(first_groups * maps.GROUP).astype(np.int32),
            n_trial_rows=n_trial_rows,
            subspaces=subspaces,
            sizes=sizes,
            seed_rows=prototype_rows,
            softness=softness,
            step=self.learning_rate,
            level_ridge=LEVEL_RIDGE,
            slope_ridge=SLOPE_RIDGE,
            freedom_cost=self.base_learner.complexity_cost * float(variance),
        )
        rounds = np.arange(n_rounds)
        batch = Members(
            subspaces=subspaces[rounds, chosen],
            sizes=sizes[rounds, chosen],
            prototypes=prototypes,
            levels=levels,
            slopes=slopes,
            softness=softness[rounds, chosen],
            weights=np.full(n_rounds, self.learning_rate, np.float32),
        )
        self._credit_features(batch, gains)
        self.batches.append(batch)
        self.n_rounds += n_rounds

    def _relevance(self) -> Floats:
        """Each feature's weight in the draw of subspaces."""
        learned = self.feature_gains / self.feature_gains.sum()
        return learned + self.base_learner.exploration * (self.prior - learned)

    def _credit_features(self, batch: Members, gains: Floats) -> None:
        """Shares each new member's gain evenly among the features that it uses."""
        _, dims = batch.sizes.T
        is_used = np.arange(batch.subspaces.shape[1]) < dims[:, None]
        shares = np.repeat(np.maximum(gains, 0) / dims, dims)
        credit = np.bincount(batch.subspaces[is_used], weights=shares, minlength=len(self.prior))
        self.feature_gains = self.feature_gains * GAIN_MEMORY ** len(batch) + credit

"""A chain of members, each solved by least squares on what the ones before it left."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import maps
from ..arrays import Floats, Ints
from .ensemble import Members
from .resampling import draw_subspaces
from .scaling import padded

LEVEL_RIDGE = 5.0  # in rows
SLOPE_RIDGE = 1.0  # in rows, at the distance that a node reaches
FEWEST_TRIAL_ROWS = 2048
GAIN_MEMORY = 0.99  # for each member; relevance follows what the residual still holds


@dataclass(frozen=True)
class Recipe:
    """How a chain draws the candidates for each member."""

    shapes: tuple[tuple[int, int], ...]  # (nodes, dims) to draw from
    softness: float  # relative to the squared distance between neighbouring prototypes
    n_candidates: int
    freedom_cost: float  # what a candidate pays for a degree of freedom, in residual variances
    exploration: float  # the share of draws that ignore what the chain has learned


@dataclass(frozen=True)
class Rows:
    """A training set in the units of a `Scaling`, in random order."""

    columns: Floats  # (features, rows)
    target: Floats
    weights: Floats  # with a mean of 1
    relevance: Floats  # of each feature before training, adding up to 1; 0 rules it out

    def __len__(self) -> int:
        return len(self.target)


class Chain:
    """Learns from the first `n_training` rows of `order`, and is judged on the rest."""

    def __init__(
        self,
        rows: Rows,
        order: Ints,
        n_training: int,
        recipe: Recipe,
        step: float,
        random: np.random.Generator,
    ) -> None:
        self.recipe, self.step, self.random = recipe, step, random
        self.n_training, self.prior = n_training, rows.relevance
        self.columns = padded(rows.columns.take(order, axis=1))
        self.residual = padded(rows.target[order])
        self.weights = padded(rows.weights[order[:n_training]])
        self.held_out_weights = rows.weights[order[n_training:]]
        self.gains = 1e-9 * rows.relevance
        most = n_training, int(np.count_nonzero(self.prior))
        self.shapes = np.minimum(recipe.shapes, most).astype(np.int32)
        nodes, dims = self.shapes.T
        self.softness = (recipe.softness * dims * nodes ** (-2 / dims)).astype(np.float32)
        self.parts: list[Members] = []
        self.length = 0

    def held_out_loss(self) -> float:
        errors = self.residual[self.n_training :][: len(self.held_out_weights)]
        return float(np.sum(self.held_out_weights * errors * errors, dtype=float))

    def members(self) -> Members:
        return Members.join(self.parts)

    def grow_to(self, length: int) -> Self:
        while self.length < length:
            # Relevance changes fastest at the start.
            self._add(min(max(self.length // 2, 4), 32, length - self.length))
        return self

    def _add(self, n_members: int) -> None:
        recipe, random, n_rows = self.recipe, self.random, len(self.weights)
        draws = (n_members, recipe.n_candidates)
        drawn = random.integers(len(self.shapes), size=draws)
        sizes, softness = self.shapes[drawn], self.softness[drawn]
        most_nodes, most_dims = map(max, zip(*self.shapes.tolist(), strict=True))
        learned = self.gains / self.gains.sum()
        relevance = learned + recipe.exploration * (self.prior - learned)
        subspaces = draw_subspaces(random, draws[0] * draws[1], most_dims, relevance)
        subspaces = subspaces.reshape(*draws, most_dims)
        n_trial_rows = min(n_rows, max(FEWEST_TRIAL_ROWS, n_rows // 256 * maps.GROUP))
        starts = random.integers((n_rows - n_trial_rows) // maps.GROUP + 1, size=n_members)
        variance = np.mean(self.weights * self.residual[:n_rows] ** 2, dtype=float)

        chosen, gains, prototypes, levels, slopes = maps.solve_members(
            self.columns,
            self.residual,
            self.weights,
            (starts * maps.GROUP).astype(np.int32),
            n_trial_rows,
            subspaces,
            sizes,
            random.integers(self.n_training, size=(*draws, most_nodes), dtype=np.int32),
            softness,
            self.step,
            LEVEL_RIDGE,
            SLOPE_RIDGE,
            recipe.freedom_cost * float(variance),
        )
        best = np.arange(n_members), chosen
        steps = np.full(n_members, self.step, np.float32)
        part = Members(
            subspaces[best], sizes[best], prototypes, levels, slopes, softness[best], steps
        )
        dims = part.sizes[:, 1]
        used = part.subspaces[np.arange(most_dims) < dims[:, None]]
        credit = np.repeat(np.maximum(gains, 0) / dims, dims)
        self.gains = self.gains * GAIN_MEMORY**n_members + np.bincount(
            used, credit, len(self.prior)
        )
        self.parts.append(part)
        self.length += n_members

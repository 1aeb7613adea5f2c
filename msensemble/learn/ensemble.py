"""A fitted ensemble of local linear maps: plain arrays that predict without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._core import maps
from ..arrays import Floats, Ints, as_rows
from ..errors import InputError
from ..state import State
from ..threads import chunks, thread_map
from .scaling import Scaling

ROWS_PER_TASK = 4096


@dataclass(frozen=True)
class Members:
    """A node answers level + slope·(x − prototype), in the units of a `Scaling`."""

    subspaces: Ints  # (members, dims): the columns that each member sees
    sizes: Ints  # (members, 2): how many of its nodes and of its dims a member uses
    prototypes: Floats  # (members, nodes, dims)
    levels: Floats  # (members, nodes)
    slopes: Floats  # (members, nodes, dims)
    # At 0 the nearest node answers; else all do, weighted by (1 + distance² / softness)^-4.
    softness: Floats  # (members,)
    weights: Floats  # (members,): the ensemble's output is the weighted sum

    @classmethod
    def winner_takes_all(
        cls, subspaces: Ints, prototypes: Floats, levels: Floats, slopes: Floats
    ) -> Self:
        n = len(subspaces)
        sizes = np.tile(np.array(prototypes.shape[1:], np.int32), (n, 1))
        softness, weights = np.zeros(n, np.float32), np.full(n, 1 / n, np.float32)
        return cls(subspaces, sizes, prototypes, levels, slopes, softness, weights)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Their outputs add up."""
        joined = {}
        for field in fields(cls):
            arrays = [getattr(part, field.name) for part in parts]
            shape = np.max([array.shape for array in arrays], axis=0)[1:]
            joined[field.name] = whole = np.zeros((sum(map(len, arrays)), *shape), arrays[0].dtype)
            for start, array in zip(np.cumsum([0, *map(len, arrays)]), arrays, strict=False):
                whole[start:][tuple(map(slice, array.shape))] = array
        return cls(**joined)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def intercepts(self) -> Floats:
        """Each node's output at the origin."""
        return self.levels - np.sum(self.slopes * self.prototypes, axis=2)

    def weighted(self, weights: Floats | float) -> Self:
        return replace(self, weights=np.full(len(self), weights, np.float32))

    def as_mean(self) -> Self:
        """The same function, with the weights folded into the nodes so that each is 1 / M."""
        factor = self.weights[:, None] * np.float32(len(self))
        scaled = replace(self, levels=self.levels * factor, slopes=self.slopes * factor[..., None])
        return scaled.weighted(1 / len(self))

    def compiled(self) -> maps.Members:
        return maps.Members(*vars(self).values())


@dataclass(frozen=True)
class MapEnsemble:
    """A fitted ensemble of local linear maps, which takes and gives the user's units.

    Args:
        scaling: From the user's units to those of the maps.
        members: The maps, and their weights in the ensemble's sum.
        line: A slope for each feature, in the user's units, of a linear term that `predict` adds.
            `to_state` leaves it out.
    """

    scaling: Scaling
    members: Members
    line: Floats | None = None

    @cached_property
    def _kernel(self) -> maps.Ensemble:
        scaling = self.scaling
        line = np.zeros_like(scaling.feature_mean)
        if self.line is not None:
            line += self.checked(self.line[None])[0]
        units = scaling.target_scale.item(), scaling.target_mean.item()
        return maps.Ensemble(self.members.compiled(), scaling.space(), *units, line)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scaling, self.members, self.line)

    def checked(self, X: Floats) -> Floats:
        """Raises an `InputError` unless the rows have the features of the training set.

        Args:
            X: Shape (rows, features).

        Returns:
            X itself.
        """
        if X.shape[1:] != (needed := self.scaling.feature_mean.shape):
            raise InputError(f"the model needs {needed[0]} features, not shape {X.shape}")
        return X

    def predict(self, X: Floats, n_jobs: int | None = None) -> Floats:
        """The weighted sum of the members' outputs.

        Args:
            X: Shape (rows, features).
            n_jobs: Threads; -1 is every core.

        Returns:
            Shape (rows,).
        """
        predict = self._kernel.predict
        if len(self.checked(X)) <= ROWS_PER_TASK:
            return predict(as_rows(X))
        tasks = chunks(len(X), ROWS_PER_TASK)
        return np.concatenate([*thread_map(lambda rows: predict(as_rows(X[rows])), tasks, n_jobs)])

    def member_outputs(self, X: Floats) -> Floats:
        """Each member's own prediction.

        Args:
            X: Shape (rows, features).

        Returns:
            Shape (members, rows).
        """
        outputs = self.members.compiled().outputs(self.scaling.columns(self.checked(X)))
        return outputs[:, : len(X)] * self.scaling.target_scale + self.scaling.target_mean

    def winners(self, X: Floats) -> Ints:
        """Each member's nearest node for each row.

        Args:
            X: Shape (rows, features).

        Returns:
            Node numbers, shape (members, rows).
        """
        members = self.members
        numbers = np.indices(members.levels.shape, np.float32)[1]
        numbered = replace(
            members, levels=numbers, slopes=0 * members.slopes, softness=0 * members.softness
        )
        outputs = numbered.compiled().outputs(self.scaling.columns(self.checked(X)))
        return outputs[:, : len(X)].astype(np.intp)

    def to_state(self) -> State:
        """What a model file keeps of the ensemble.

        Returns:
            The arrays of the scaling and of the members.
        """
        return State(arrays={**vars(self.scaling), **vars(self.members)})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Checks what the kernel takes on trust, since a state comes from a file.

        Args:
            state: From `to_state`.

        Returns:
            The ensemble.
        """
        state.require_version(1)
        n_members, nodes, dims = state.arrays["prototypes"].shape
        n_features, n_knots = state.arrays["knots"].shape
        scaling = Scaling(
            **state.checked_arrays(
                feature_mean=(np.float64, n_features),
                feature_scale=(np.float64, n_features),
                knots=(np.float32, n_features, n_knots),
                knot_values=(np.float32, n_features, n_knots),
                target_mean=(np.float64, 1),
                target_scale=(np.float64, 1),
            )
        )
        members = Members(
            **state.checked_arrays(
                subspaces=(np.int32, n_members, dims),
                sizes=(np.int32, n_members, 2),
                prototypes=(np.float32, n_members, nodes, dims),
                levels=(np.float32, n_members, nodes),
                slopes=(np.float32, n_members, nodes, dims),
                softness=(np.float32, n_members),
                weights=(np.float32, n_members),
            )
        )
        if members.subspaces.min() < 0 or members.subspaces.max() >= n_features:
            raise InputError("the ensemble uses a feature that it does not have")
        if members.sizes.min() < 1 or (members.sizes > (nodes, dims)).any():
            raise InputError("the ensemble uses a node that it does not have")
        if members.softness.any() and members.softness.min() <= 0:
            raise InputError("the ensemble mixes hard and soft members")
        return cls(scaling, members)

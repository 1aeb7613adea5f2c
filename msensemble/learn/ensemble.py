"""A fitted ensemble of local linear maps: plain arrays that predict without scikit-learn."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from .._core import maps
from ..arrays import Floats, Ints
from ..errors import InputError
from ..state import State
from ..threads import chunks, thread_map

ROWS_PER_TASK = 4096


def standardise(X: Floats, mean: Floats, scale: Floats) -> Floats:
    return np.ascontiguousarray((X - mean) / scale, dtype=np.float32)


@dataclass(frozen=True)
class MapEnsemble:
    """A member answers level + slope·(x − prototype) of its nearest node, in standard units."""

    feature_mean: Floats  # (features,)
    feature_scale: Floats  # (features,)
    target_mean: Floats  # (1,)
    target_scale: Floats  # (1,)
    subspaces: Ints  # (members, dims): the columns that each member sees
    prototypes: Floats  # (members, nodes, dims)
    levels: Floats  # (members, nodes)
    slopes: Floats  # (members, nodes, dims)
    member_weights: Floats  # (members,), adding up to 1

    def predict(self, X: Floats, n_jobs: int | None = None) -> Floats:
        if X.shape[1:] != self.feature_mean.shape:
            raise InputError(f"the model needs {len(self.feature_mean)} features, not {X.shape[1]}")

        def predict_rows(rows: slice) -> Floats:
            return maps.predict(
                standardise(X[rows], self.feature_mean, self.feature_scale),
                self.subspaces,
                self.prototypes,
                self.levels,
                self.slopes,
                self.member_weights,
            )

        parts = thread_map(predict_rows, chunks(len(X), ROWS_PER_TASK), n_jobs)
        return np.concatenate(list(parts)) * self.target_scale + self.target_mean

    def member(self, index: int) -> Self:
        """One member as an ensemble of its own."""
        return replace(
            self,
            subspaces=self.subspaces[[index]],
            prototypes=self.prototypes[[index]],
            levels=self.levels[[index]],
            slopes=self.slopes[[index]],
            member_weights=np.ones(1, np.float32),
        )

    def to_state(self) -> State:
        return State(arrays={field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Checks what the kernel takes on trust, since a state comes from a file."""
        state.require_version(1)
        members, nodes, dims = state.arrays["prototypes"].shape
        n_features = len(state.arrays["feature_mean"])
        layout = {
            "feature_mean": (np.float64, (n_features,)),
            "feature_scale": (np.float64, (n_features,)),
            "target_mean": (np.float64, (1,)),
            "target_scale": (np.float64, (1,)),
            "subspaces": (np.int32, (members, dims)),
            "prototypes": (np.float32, (members, nodes, dims)),
            "levels": (np.float32, (members, nodes)),
            "slopes": (np.float32, (members, nodes, dims)),
            "member_weights": (np.float32, (members,)),
        }
        for name, (dtype, shape) in layout.items():
            array = state.arrays[name]
            if array.dtype != dtype or array.shape != shape or not array.size:
                raise InputError(f"the ensemble's {name} has the wrong type or shape")
            if not np.isfinite(array).all():
                raise InputError(f"the ensemble's {name} is not finite")
        ensemble = cls(**{name: np.ascontiguousarray(state.arrays[name]) for name in layout})
        if ensemble.subspaces.min() < 0 or ensemble.subspaces.max() >= n_features:
            raise InputError("the ensemble uses a feature that it does not have")
        return ensemble

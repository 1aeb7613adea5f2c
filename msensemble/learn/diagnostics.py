"""How the members of an ensemble do on a data set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .ensemble import MapEnsemble


@dataclass(frozen=True)
class MemberDiagnostics:
    """Figures are computed when first asked for."""

    ensemble: MapEnsemble
    X: Floats
    y: Floats

    @property
    def n_members(self) -> int:
        return len(self.ensemble.subspaces)

    @cached_property
    def outputs(self) -> Floats:
        """Shape (members, rows)."""
        return np.array([self.ensemble.member(m).predict(self.X) for m in range(self.n_members)])

    @cached_property
    def mse_map(self) -> Floats:
        """Each member's mean squared error."""
        return np.mean((self.outputs - self.y) ** 2, axis=1)

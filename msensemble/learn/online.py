"""The supervised phase as the thesis has it: gradient descent, one row at a time."""

from dataclasses import dataclass, replace

import numpy as np

from .._core import maps
from ..arrays import Floats, Ints
from ..errors import InputError
from ..hookspecs import Penalty
from .ensemble import Members
from .quantization import Codebooks, MemberData

# A slope's update divides by the squared distance to the prototype, which can be zero.
LEAST_SQUARED_DISTANCE = 1.0
ROWS_CHECKED = 64


@dataclass(frozen=True)
class OnlineMaps:
    """An ensemble that training can go on with."""

    members: Members
    steps: Ints  # (members, nodes, nodes)

    @classmethod
    def untrained(cls, data: MemberData, codebooks: Codebooks) -> "OnlineMaps":
        prototypes, steps = codebooks.kernel_arrays(data)
        levels, slopes = np.zeros(prototypes.shape[:2], np.float32), np.zeros_like(prototypes)
        return cls(Members.winner_takes_all(data.subspaces, prototypes, levels, slopes), steps)

    def trained(
        self,
        data: MemberData,
        y: Floats,
        penalty: Penalty,
        strength: float,
        step_sizes: Floats,
        sigmas: Floats,
    ) -> "OnlineMaps":
        """After one more epoch for each step size, with the prototypes held still."""
        codebooks = Codebooks(self.members.prototypes, self.steps)
        own_weight, ensemble_weight = penalty.coefficients(strength, data, codebooks)
        levels, slopes = maps.train_outputs(
            data.X,
            y,
            data.subspaces,
            data.rates,
            self.members.prototypes,
            self.steps,
            self.members.levels,
            self.members.slopes,
            own_weight,
            np.broadcast_to(np.asarray(ensemble_weight, np.float32), data.rates.shape),
            LEAST_SQUARED_DISTANCE,
            data.shuffles(len(sigmas)),
            step_sizes,
            2 * sigmas**2,
        )
        members = replace(self.members, levels=levels, slopes=slopes)
        if not _is_sane(members, data.X[:ROWS_CHECKED], y):
            raise InputError(
                f"training diverged with ncl_strength={strength}; lower it or the step size"
            )
        return OnlineMaps(members, self.steps)

    def smoothed(self, sigma: float) -> Members:
        """Each winner answers for its neighbours too (thesis, 7.1). That is again a linear map."""
        if not sigma:
            return self.members
        prototypes, slopes = self.members.prototypes, self.members.slopes
        shares = np.exp(self.steps / (-2 * sigma**2))
        shares = (shares / shares.sum(axis=2, keepdims=True)).astype(np.float32)
        intercepts = self.members.intercepts
        slopes = np.einsum("mwn,mnk->mwk", shares, slopes)
        levels = np.einsum("mwn,mn->mw", shares, intercepts) + np.sum(slopes * prototypes, axis=2)
        return replace(self.members, levels=levels, slopes=slopes)


def _is_sane(members: Members, X: Floats, y: Floats) -> bool:
    """Finite, and typically not far outside the range of the targets."""
    if not np.abs(members.levels).max() + np.abs(members.slopes).max() < 1e15:
        return False
    outputs = members.compiled().outputs(maps.in_whole_groups(X.T))[:, : len(X)].mean(axis=0)
    return bool(np.abs(outputs).mean() < 10 * (1 + np.abs(y).max()))

"""Penalties of negative correlation learning."""

from dataclasses import dataclass

import numpy as np

from msensemble.plugin import Codebooks, Floats, InputError, MemberData, Penalty, hookimpl


@dataclass(frozen=True)
class UpsilonPenalty:
    """The thesis's family (equation 3.15): upsilon is a number, "M" or "1/M"; 1 is usual."""

    upsilon: float | str = 1.0

    def coefficients(
        self, strength: float, data: MemberData, codebooks: Codebooks
    ) -> tuple[float, float | Floats]:
        n_members = len(data.subspaces)
        named: dict[float | str, float] = {"M": n_members, "1/M": 1 / n_members}
        upsilon = named.get(self.upsilon, self.upsilon)
        if isinstance(upsilon, str) or not 0 <= upsilon <= n_members:
            raise InputError(f"upsilon is M, 1/M or from 0 to {n_members}, not {self.upsilon}")
        # Equation 3.16: from this bound on, a member's error has no minimum.
        if strength * (n_members - upsilon) >= n_members:
            bound = n_members / (n_members - upsilon)
            raise InputError(f"ncl_strength must be below {bound:.6g} for {n_members} members")
        return 1 - strength, strength * upsilon


class LocalPenalty(UpsilonPenalty):
    """The same, but a member answers for the ensemble mostly on rows near its nodes (6.2)."""

    def coefficients(
        self, strength: float, data: MemberData, codebooks: Codebooks
    ) -> tuple[float, float | Floats]:
        own, shared = super().coefficients(strength, data, codebooks)
        distances = np.empty(data.rates.shape)
        for member, nodes in enumerate(codebooks.prototypes):
            rows = data.X[:, data.subspaces[member]]
            offsets = np.min(np.sum(nodes**2, axis=1) - 2 * rows @ nodes.T, axis=1)
            distances[member] = offsets + np.sum(rows**2, axis=1)
        # The thesis leaves s undefined. Here M − s is the member's rank by distance to the row.
        ranks = distances.argsort(axis=0, kind="stable").argsort(axis=0)
        return own, shared * np.exp(-3 * ranks / len(ranks))


@hookimpl
def msensemble_penalties() -> dict[str, type[Penalty]]:
    return {"upsilon": UpsilonPenalty, "local": LocalPenalty}

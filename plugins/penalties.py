"""Penalties of negative correlation learning."""

from dataclasses import dataclass

from msensemble import Codebooks, InputError, MemberData, Penalty, hookimpl


@dataclass(frozen=True)
class UpsilonPenalty:
    """The thesis's family of penalties (equation 3.15); upsilon=1 is the usual one."""

    upsilon: float = 1.0

    def coefficients(
        self, strength: float, data: MemberData, codebooks: Codebooks
    ) -> tuple[float, float]:
        n_members = len(data.subspaces)
        # Equation 3.16: from this bound on, a member's error has no minimum.
        if strength * (n_members - self.upsilon) >= n_members:
            bound = n_members / (n_members - self.upsilon)
            raise InputError(f"ncl_strength must be below {bound:.6g} for {n_members} members")
        return 1 - strength, strength * self.upsilon


@hookimpl
def msensemble_penalties() -> dict[str, type[Penalty]]:
    return {"upsilon": UpsilonPenalty}

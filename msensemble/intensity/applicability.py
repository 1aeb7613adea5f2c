"""What a model remembers of its training data, to say how far it can be trusted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import sequences as kernels
from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..peptides.sequences import Peptides
from ..state import State

ERROR_QUANTILES = np.linspace(0, 1, 201)
ROUNDING = 1e-6  # of a feature in single precision, which may differ from machine to machine
USUALLY_FIXED = "Carbamidomethyl (C)"  # and so left unwritten
TRYPTIC_SHARE = "share ending in K or R"  # of its training peptides, in a model's notes


def checksums(peptides: Peptides) -> Ints:
    """The CRC-32 of each sequence."""
    return kernels.checksums(peptides.residues, peptides.starts, peptides.ends)


def ends_in_k_or_r(peptides: Peptides) -> Bools:
    return np.isin(peptides.from_c_terminus(), [ord("K"), ord("R")])


@dataclass(frozen=True)
class ApplicabilityDomain:
    """The peptides that a model was trained on, and its errors on others like them."""

    lowest: Floats  # of each feature
    highest: Floats
    errors: Floats  # measured less predicted on held-out proteins, at ERROR_QUANTILES
    sequences: Ints  # the checksums of the peptides trained on, ascending
    modifications: tuple[str, ...]

    def error_range(self, level: float) -> tuple[float, float]:
        if not 0 < level < 1:
            raise InputError(f"an interval's level is between 0 and 1, not {level}")
        below, above = np.interp([(1 - level) / 2, (1 + level) / 2], ERROR_QUANTILES, self.errors)
        return float(below), float(above)

    def is_unfamiliar(self, peptides: Peptides, features: Floats) -> Bools:
        lowest = (self.lowest - ROUNDING * np.abs(self.lowest)).astype(np.float32)
        highest = (self.highest + ROUNDING * np.abs(self.highest)).astype(np.float32)
        flags = np.any((features < lowest) | (features > highest), axis=1)
        for name, counts in peptides.modifications.items():
            if name not in (*self.modifications, USUALLY_FIXED):
                flags |= counts > 0
        return flags

    def knows_group(self, peptides: Peptides, group: Ints) -> Bools:
        """For each peptide, whether any peptide of its group was trained on."""
        return np.isin(group, group[np.isin(checksums(peptides), self.sequences)])

    def to_state(self) -> State:
        arrays = {name: value for name, value in vars(self).items() if name != "modifications"}
        return State(values={"modifications": list(self.modifications)}, arrays=arrays)

    @classmethod
    def from_state(cls, state: State, n_features: int) -> Self:
        state.require_version(1)
        arrays = state.checked_arrays(
            lowest=(np.float64, n_features),
            highest=(np.float64, n_features),
            errors=(np.float64, len(ERROR_QUANTILES)),
            sequences=(np.uint32, len(state.arrays["sequences"])),
        )
        return cls(**arrays, modifications=tuple(map(str, state.values["modifications"])))

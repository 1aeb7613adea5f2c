"""The build of maps.pyx that suits this processor."""

import os
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from ..errors import InputError

# NumPy has asked the processor already. It renamed the features in 2.4.
_FEATURE_NAMES = {"avx512": {"X86_V4", "AVX512F", "AVX512_SKX"}, "avx2": {"X86_V3", "AVX2"}}


def usable_instruction_sets() -> list[str]:
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    present = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    supported = [name for name, features in _FEATURE_NAMES.items() if features & present]
    return [name for name in [*supported, "portable"] if find_spec(f"{__name__}_{name}")]


_usable = usable_instruction_sets()
INSTRUCTION_SET = os.environ.get("MSENSEMBLE_SIMD") or _usable[0]
if INSTRUCTION_SET not in _usable:
    raise InputError(f"MSENSEMBLE_SIMD is '{INSTRUCTION_SET}'; here it can be {', '.join(_usable)}")

_build = import_module(f"{__name__}_{INSTRUCTION_SET}")
GROUP = 16  # arrays of rows are padded to a multiple of this, the widest vector
OPERATIONS = _build.OPERATIONS
BondFeatures = _build.BondFeatures
EndFeatures = _build.EndFeatures
Ensemble = _build.Ensemble
FeatureSpace = _build.FeatureSpace
Members = _build.Members
in_whole_groups = _build.in_whole_groups
permutation_losses = _build.permutation_losses
solve_members = _build.solve_members
train_outputs = _build.train_outputs
train_prototypes = _build.train_prototypes

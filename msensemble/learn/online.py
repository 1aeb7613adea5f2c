"""The supervised phase as the thesis has it: gradient descent, one row at a time."""

import numpy as np

from .._core import maps
from ..arrays import Floats
from ..errors import InputError
from ..hookspecs import Penalty
from .quantization import Codebooks, MemberData, decay

STEP_SIZE = (0.3, 0.01)
SIGMA = (2.0, 0.4)
# A slope's update divides by the squared distance to the prototype, which can be zero.
LEAST_SQUARED_DISTANCE = 0.1


def train_online(
    data: MemberData,
    y: Floats,
    codebooks: Codebooks,
    penalty: Penalty,
    strength: float,
    n_epochs: int,
) -> tuple[Floats, Floats]:
    """Each node's level and slopes for the standardised y, with the prototypes held still."""
    prototypes, steps = codebooks.kernel_arrays(data)
    own_weight, ensemble_weight = penalty.coefficients(strength, data, codebooks)
    levels, slopes = maps.train_outputs(
        data.X,
        y.astype(np.float32),
        data.subspaces,
        data.rates,
        prototypes,
        steps,
        np.zeros(prototypes.shape[:2], np.float32),
        np.zeros_like(prototypes),
        own_weight,
        np.broadcast_to(np.asarray(ensemble_weight, np.float32), data.rates.shape),
        LEAST_SQUARED_DISTANCE,
        data.shuffles(n_epochs),
        decay(*STEP_SIZE, n_epochs),
        decay(*SIGMA, n_epochs),
    )
    if not (np.isfinite(levels).all() and np.isfinite(slopes).all()):
        raise InputError(f"training diverged with ncl_strength={strength}; lower it")
    return levels, slopes

"""Quick statistics of a long signal, taken block by block."""

from statistics import median as median_of_list

import numpy as np

from msensemble.plugin import Floats

# The quantiles of a normal distribution, to two places.
ONE_SD_BELOW = 0.16
MEDIAN = 0.5
ONE_SD_ABOVE = 0.84
TWO_SD_ABOVE = 0.98


def as_blocks(values: Floats, size: int) -> Floats:
    """Rows of at least `size` values, or one row. A few values at the end are left out."""
    n_blocks = max(len(values) // size, 1)
    return values[: len(values) // n_blocks * n_blocks].reshape(n_blocks, -1)


def block_centres(blocks: Floats) -> Floats:
    return (np.arange(len(blocks)) + 0.5) * blocks.shape[1]


def quantiles(rows: Floats, *shares: float) -> Floats:
    """For each share, that quantile of every row. Several times as fast as np.quantile."""
    return np.sort(rows, axis=1)[:, [int(share * rows.shape[1]) for share in shares]].T


def median(values: Floats) -> float:
    """Of a few values, for which np.median takes ten times as long."""
    return median_of_list(values.tolist())

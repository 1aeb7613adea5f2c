"""Quick statistics of a long signal, taken block by block."""

import numpy as np

from msensemble.plugin import Floats

# The quantiles of a normal distribution, to two places.
ONE_SD_BELOW = 0.16
MEDIAN = 0.5
ONE_SD_ABOVE = 0.84
TWO_SD_ABOVE = 0.98

INTERPOLATION_STEP = 32  # points; as good as interpolating at each, and much quicker


def as_blocks(values: Floats, size: int) -> Floats:
    """Rows of at least `size` values, or one row. A few values at the end are left out."""
    n_blocks = max(len(values) // size, 1)
    return values[: len(values) // n_blocks * n_blocks].reshape(n_blocks, -1)


def block_means(values: Floats, size: int) -> Floats:
    """Of each `size` values. A few at the end are left out."""
    return np.einsum("ij->i", values[: len(values) // size * size].reshape(-1, size)) / size


def block_centres(blocks: Floats) -> Floats:
    return (np.arange(len(blocks)) + 0.5) * blocks.shape[1]


def quantiles(rows: Floats, *shares: float) -> Floats:
    """For each share, that quantile of every row. Several times as fast as np.quantile."""
    return np.sort(rows, axis=1)[:, [int(share * rows.shape[1]) for share in shares]].T


def running_quantile(values: Floats, window: int, share: float = MEDIAN) -> Floats:
    """The values are mirrored at both ends."""
    last = max(len(values) - 1, 1)
    near = np.abs(np.arange(len(values))[:, None] + np.arange(window) - window // 2)
    mirrored = np.minimum(near, 2 * last - near).clip(0, len(values) - 1)
    (quantile,) = quantiles(values[mirrored], share)
    return quantile


def at_each_point(of_blocks: Floats, n_points: int) -> Floats:
    """From one value for each block, by interpolation."""
    step = INTERPOLATION_STEP
    centres = (np.arange(len(of_blocks)) + 0.5) * (n_points // len(of_blocks))
    coarse = np.interp(np.arange(step // 2, n_points + step, step), centres, of_blocks)
    return np.repeat(coarse.astype(np.float32), step)[:n_points]

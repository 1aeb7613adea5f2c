"""The level and the noise of the signal between peaks.

The factors and window lengths are rules of thumb, not fitted values.
"""

from typing import NamedTuple

import numpy as np

from msensemble.plugin import Floats

from ._profiles import at_each_point, least_rise, running_quantile
from .profile_blocks import (
    MEDIAN,
    ONE_SD_ABOVE,
    ONE_SD_BELOW,
    TWO_SD_ABOVE,
    as_blocks,
    quantiles,
)

MOST_SKEW = 3  # upper over lower spread; counted ions lengthen the upper tail, but peaks do more
SPREAD_WINDOW = 3  # blocks
TAIL_WINDOW = 7  # blocks
TAIL_QUANTILE = 0.25  # of those blocks; low, since peaks raise the tail of many
MOST_IONS_IN_SPIKE = 4
TOP_QUANTILE = 0.999  # stands for the tallest peak of a block

# Floors under the noise, for a signal that has next to none.
FLOOR_PER_TOP = 1e-4  # or ripples beside a tall peak would count as peaks
FLOOR_PER_ION = 0.4  # or a single ion would
SINGLE_PRECISION = 1e-7  # what a float32 resolves in a signal that is scaled to 1

N_SAMPLED_POINTS = 4000  # to find the height of one ion


class Background(NamedTuple):
    level: Floats  # the median
    noise: Floats  # the standard deviation


def measure_background(signal: Floats, *, one_ion: float, block: int) -> Background:
    """At each point of a signal that is scaled to 1, from blocks of `block` points."""
    low, level, high, tail, top = quantiles(
        as_blocks(signal, block), ONE_SD_BELOW, MEDIAN, ONE_SD_ABOVE, TWO_SD_ABOVE, TOP_QUANTILE
    )
    lower_spread, upper_spread = level - low, high - level
    widest_spread = MOST_SKEW * lower_spread
    noise = running_quantile(upper_spread.clip(lower_spread, widest_spread), SPREAD_WINDOW)
    # Where ions arrive one by one, most points are empty and only the tail shows the noise.
    is_sparse = running_quantile(widest_spread - upper_spread, SPREAD_WINDOW) <= 0
    two_sd = running_quantile(tail - level, TAIL_WINDOW, TAIL_QUANTILE)
    spikes = np.minimum(two_sd / 2, MOST_IONS_IN_SPIKE * one_ion)
    for floor in (
        is_sparse * spikes,
        FLOOR_PER_TOP * top,
        FLOOR_PER_ION * one_ion,
        SINGLE_PRECISION,
    ):
        noise = np.maximum(noise, floor)
    return Background(*at_each_point(np.array([level, noise], float), len(signal)))


def height_of_one_ion(intensity: Floats) -> float:
    """The least step between intensities. Next to nothing, unless ions were counted."""
    return least_rise(np.sort(intensity[:: len(intensity) // N_SAMPLED_POINTS + 1]))

"""Tells a profile from a list of centroids by its m/z steps, and fills in left-out points.

The thresholds are rules of thumb, not fitted values.
"""

import numpy as np

from msensemble.plugin import Floats

from ._profiles import count_odd_steps, fill_gaps, share_of_even_steps
from .profile_blocks import as_blocks, block_centres, quantiles

TINY_STEP = 1e-9  # Da; only guards a division

FEWEST_PROFILE_POINTS = 30
LONG_SPECTRUM = 2000  # points, from which steps are measured over a stride
STRIDE = 100  # points; over so many, rounding the m/z does not upset the step
STRIDE_CHANGE = 0.04  # the most that one stride differs from the next in a profile, as a share
STEP_CHANGE = 0.25  # the same for single steps, which rounding upsets more
EVEN_SHARE = 0.9  # of a profile's steps
LADDER_STEP = 0.9  # Da; centroids an isotope or a monomer apart are evenly spaced too

N_WINDOWS = 500  # in which the shortest step is sought
WINDOW_STEPS = 16
SAME_STEP = 1.03  # the ratio up to which two steps count as equal
LONGEST_SAMPLING_STEP = 0.3  # Da
# The share of windows in which that step must recur, by whether the file claims to be a profile.
RECURRING_SHARE = {True: 0.3, None: 0.6, False: 0.95}

N_TALL_POINTS = 20
TALL_EVEN_SHARE = 0.6  # of those, with two even steps to either side

GAP_RATIO = 2.5  # a step so much longer than the one before spans left-out points
POINTS_PER_GAP = 2000  # with rarer gaps, a spectrum counts as complete
STEP_BLOCK = 200  # steps
USUAL_STEP_QUANTILE = 0.2  # low, since gaps only lengthen steps
LONGEST_FILLED_GAP = 30  # points


def is_too_sparse(mz: Floats, declared: bool | None) -> bool:
    """Most peak lists are. The two tests below are for the others."""
    if len(mz) < FEWEST_PROFILE_POINTS:
        return True
    return not declared and len(mz) <= LONG_SPECTRUM and (mz[1:] - mz[:-1]).min() >= LADDER_STEP


def looks_like_profile(mz: Floats, declared: bool | None) -> bool:
    """A profile is sampled at steps that hardly change. What the file says only tips the scale."""
    return _is_evenly_sampled(mz) or _shortest_step_recurs(mz, declared)


def is_cut_off_profile(mz: Floats, intensity: Floats) -> bool:
    """With only the points above a threshold, a profile still shows on its tallest peaks."""
    tall = np.argpartition(intensity[2:-2], -N_TALL_POINTS)[-N_TALL_POINTS:] + 2
    steps = np.diff(mz[tall[:, None] + np.arange(-2, 3)])
    shortest, longest = steps.min(axis=1), steps.max(axis=1)
    is_even = (longest < (1 + STEP_CHANGE) * shortest) & (longest < LONGEST_SAMPLING_STEP)
    return bool(is_even.mean() > TALL_EVEN_SHARE)


def _is_evenly_sampled(mz: Floats) -> bool:
    if len(mz) > LONG_SPECTRUM:
        return share_of_even_steps(mz[::STRIDE], STRIDE_CHANGE) > EVEN_SHARE
    return share_of_even_steps(mz, STEP_CHANGE) > EVEN_SHARE


def _shortest_step_recurs(mz: Floats, declared: bool | None) -> bool:
    """It does even where the points with no signal were left out."""
    starts = np.arange(0, len(mz) - WINDOW_STEPS, len(mz) // N_WINDOWS + 1)
    steps = np.diff(mz[starts[:, None] + np.arange(WINDOW_STEPS + 1)])
    shortest, second_shortest = quantiles(steps, 0, 1 / WINDOW_STEPS)
    recurs = (second_shortest < SAME_STEP * shortest) & (shortest < LONGEST_SAMPLING_STEP)
    return bool(recurs.mean() > RECURRING_SHARE[declared])


def restore_zeros(mz: Floats, intensity: Floats) -> tuple[Floats, Floats]:
    """Many exports leave out the points with no signal, which brings distant peaks together."""
    n_repeats, n_gaps = count_odd_steps(mz, GAP_RATIO)
    if n_repeats:  # rounded to fewer decimals than the sampling needs
        values, first, repeats = np.unique(mz, return_index=True, return_counts=True)
        mz = np.interp(np.arange(len(mz)), first + (repeats - 1) / 2, values)
        _, n_gaps = count_odd_steps(mz, GAP_RATIO)
    if n_gaps < max(len(mz) // POINTS_PER_GAP, 2):
        return mz, intensity
    blocks = as_blocks(np.diff(mz), STEP_BLOCK)
    ordered = np.sort(blocks, axis=1)
    rank, share = divmod(USUAL_STEP_QUANTILE * (blocks.shape[1] - 1), 1)
    below, above = ordered[:, int(rank)], ordered[:, int(rank) + 1]
    usual = np.interp(
        np.arange(len(mz) - 1), block_centres(blocks), below + share * (above - below)
    )
    return fill_gaps(mz, intensity, usual, min(intensity.min(), 0.0), LONGEST_FILLED_GAP)

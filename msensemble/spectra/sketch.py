"""A raw profile, reduced to some 12 kB so that the report can show it under the picked peaks.

The m/z range is cut into equal cells, each of which keeps its lowest and highest point. The cells
around picked peaks, and the most prominent other ones, also keep a trace that resolves isotopes.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .spectrum import Spectrum

N_CELLS = 1600  # of 2 Da, over the usual mass range
TRACE_POINTS = 32  # in a cell
MOST_TRACED = 320  # cells; with so many, 384 sketches are 7 MB of text
MOST_UNPICKED = 60  # cells that are traced although no peak was picked there
ENVELOPE = (-1.2, 0.0, 1.5, 3.0)  # Da from a picked peak: an isotope too low, and the first four
NOISE_CELLS = 40  # neighbours, whose median tells what is prominent
TOP_LEVEL = 255  # a height is one byte, on a square-root scale

FEWEST_POINTS = 200
STEPS_CHECKED = 1000
STEP_CHANGE = 0.25  # typically, the steps of a profile change by less and those of centroids more


@dataclass(frozen=True)
class Sketch:
    """Heights are levels from 0 to `TOP_LEVEL`, one byte each."""

    low_mz: float
    high_mz: float
    outline: bytes  # the lowest and highest level of each cell
    traced: bytes  # the numbers of the traced cells, rising, as little-endian 16-bit integers
    traces: bytes  # their levels, cell after cell


def sketch_of(spectrum: Spectrum, picked: Floats, mass_range: tuple[float, float]) -> Sketch | None:
    """None unless the cleaned spectrum is a profile within that range."""
    if len(spectrum.mz) < FEWEST_POINTS:
        return None
    within = slice(*spectrum.mz.searchsorted(mass_range))
    mz = spectrum.mz[within]
    if spectrum.intensity is None or spectrum.mass_type or not _is_profile(mz):
        return None
    height = spectrum.intensity[within]
    edges, width = np.linspace(mz[0], mz[-1], N_CELLS + 1, retstep=True)
    lowest, highest = (_extremes(how, mz, height, edges) for how in (np.minimum, np.maximum))
    floor, span = lowest.min(), highest.max() - lowest.min()
    if not span > 0:
        return None

    def levels(heights: Floats) -> bytes:
        shares = ((heights - floor) / span).clip(0, 1)
        return np.rint(TOP_LEVEL * np.sqrt(shares)).astype(np.uint8).tobytes()

    picked_cells = (np.add.outer(picked, ENVELOPE).ravel() - mz[0]) // width
    traced = _cells_to_trace((highest - lowest) / span, picked_cells)
    fine_edges = edges[traced, None] + np.linspace(0, width, TRACE_POINTS + 1)
    return Sketch(
        float(mz[0]),
        float(mz[-1]),
        outline=levels(np.column_stack([lowest, highest])),
        traced=traced.astype("<u2").tobytes(),
        traces=levels(_extremes(np.maximum, mz, height, fine_edges)),
    )


def _is_profile(mz: Floats) -> bool:
    """What a file says of that is often wrong."""
    if len(mz) < FEWEST_POINTS:
        return False
    steps = np.diff(mz[len(mz) // 2 :][:STEPS_CHECKED])
    return bool(np.median(np.abs(np.diff(steps)) - STEP_CHANGE * steps[1:]) < 0)


def _extremes(how: np.ufunc, mz: Floats, height: Floats, edges: Floats) -> Floats:
    """Between neighbours on the last axis of the rising `edges`. Where no point lies, the line."""
    first = mz.searchsorted(edges).clip(max=len(mz) - 1)
    extremes = how.reduceat(height, first.ravel()).reshape(edges.shape)[..., :-1]
    is_empty = np.diff(first) <= 0
    centres = (edges[..., :-1] + edges[..., 1:]) / 2
    extremes[is_empty] = np.interp(centres[is_empty], mz, height)
    return extremes


def _cells_to_trace(relief: Floats, picked_cells: Floats) -> Ints:
    noise = np.median(relief.reshape(-1, NOISE_CELLS), axis=1).repeat(NOISE_CELLS)
    is_picked = np.isin(np.arange(N_CELLS), picked_cells)
    by_prominence = np.argsort(-relief / np.maximum(noise, TOP_LEVEL**-2), kind="stable")
    unpicked = by_prominence[~is_picked[by_prominence]][:MOST_UNPICKED]
    picked = by_prominence[is_picked[by_prominence]][: MOST_TRACED - len(unpicked)]
    return np.sort(np.concatenate([picked, unpicked]))

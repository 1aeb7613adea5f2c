"""Signs that a table holds several spectra, although no name, heading or gap says so.

None of them is proof, so each leads to a refusal that says how to mark the table either way.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .mass_likeness import PEPTIDE_SPACING, is_ordered

_FEWEST_IN_RUN = 4  # on average, where a shuffled list has 2
_SHORTEST_LIST = 3  # peaks; in a shuffled list, a quarter of the runs are as long
_LONGEST_SHORT_LIST = 5  # peaks; such lists may overlap by less than _FAR
_SHARE_OF_LISTS = 0.8  # of the runs, if they are short
_FAR = 0.1  # of the range; two neighbours that changed places are no new start

_SAME_MASS = 150e-6  # relative; spots differ so in calibration, and one hardly has peaks so close
_FEWEST_RECURRING = 3  # masses
_CHANCE_SHIFTS = PEPTIDE_SPACING * np.array([6, 7, 8, 9])  # Da; beyond an isotope envelope
_OVER_CHANCE = 5  # times

# How another spot's heights differ from a peak's S/N, area or resolution, in natural logarithms.
# Set on 173 lists of flexAnalysis, and on real spots of three other laboratories side by side.
_SAME_LEVEL = np.log(10)  # an S/N is lower
_NARROW, _NARROWER = 0.5, 0.75  # a resolution's spread, and that over the spread of the heights
_FOLLOWS = 0.2  # the scatter around the heights, up to which a column is derived from them
_PROPORTIONAL = 0.05  # the same, where several columns are like the heights
_AREA_SLOPE, _AREA_SCATTER = 0.9, 0.5  # area over height is a width, which grows with m/z
_FEWEST_ROWS = 3


def _runs(steps: Floats) -> tuple[Ints, Ints]:
    """The rows at which the values fall, and the lengths of the runs between them."""
    turns = np.flatnonzero(steps < 0) + 1
    return turns, np.diff([0, *turns, len(steps) + 1])


def _first_far(values: Floats, turns: Ints) -> int | None:
    far = turns[np.abs(values[turns] - values[turns - 1]) > _FAR * np.ptp(values)]
    return int(far[0]) if len(far) else None


def restart(values: Floats) -> int | None:
    """The row where a second list begins, if these are rising or falling lists end to end."""
    steps = np.diff(values)
    turns, lengths = _runs(-steps if (steps < 0).sum() > (steps > 0).sum() else steps)
    if not len(turns) or lengths.mean() < _FEWEST_IN_RUN or np.sort(lengths)[-2] < _FEWEST_IN_RUN:
        return None
    return _first_far(values, turns)


def short_restart(mz: Floats, intensity: Floats | None) -> int | None:
    """The same for lists of a few peaks, in rising m/z or falling height.

    A shuffled list of six peaks looks so once in twenty, and a longer one more rarely.
    """
    if is_ordered(mz) or _is_sorted_by_height(intensity):
        return None
    for values in (mz, *(() if intensity is None else (-intensity,))):
        turns, lengths = _runs(np.diff(values))
        if len(turns) and (lengths >= _SHORTEST_LIST).mean() >= _SHARE_OF_LISTS:
            if lengths.max() <= _LONGEST_SHORT_LIST and not _are_only_swapped(values):
                return int(turns[0])
            return _first_far(values, turns)
    return None


def _are_only_swapped(values: Floats) -> bool:
    """Whether each is at most one row from its place in rising order."""
    return bool((np.abs(values.argsort(kind="stable") - np.arange(len(values))) <= 1).all())


def _is_sorted_by_height(intensity: Floats | None) -> bool:
    return intensity is not None and intensity[0] != intensity[-1] and is_ordered(intensity)


def recurrence(mz: Floats, intensity: Floats | None) -> int | None:
    """The first row that repeats a mass, if several do, as in unordered lists end to end."""
    if is_ordered(mz) or _is_sorted_by_height(intensity):
        return None
    # A row that is there twice is a slip, and no second measurement.
    _, rows = np.unique(mz if intensity is None else mz + 1j * intensity, return_index=True)
    masses = mz[rows]
    is_repeat = np.diff(masses) < _SAME_MASS * masses[1:]
    shifted = masses[:, None] + _CHANCE_SHIFTS
    by_chance = masses.searchsorted(shifted * (1 + _SAME_MASS)) > masses.searchsorted(shifted)
    if is_repeat.sum() < max(_FEWEST_RECURRING, _OVER_CHANCE * by_chance.sum(axis=0).mean()):
        return None
    return int(np.maximum(rows[1:], rows[:-1])[is_repeat].min())


def other_heights(mz: Floats, heights: Floats, columns: Sequence[Floats]) -> int | None:
    """The first of the further columns that may be another spot's heights.

    A table of spots has little else, while an export has several other measures of each peak.
    """
    scatters = [_own_scatter(mz, heights, values) for values in columns]
    alike = {at: scatter for at, scatter in enumerate(scatters) if scatter is not None}
    if 2 * len(alike) < len(columns):
        return None
    if 2 * len(alike) == len(columns):
        least = _AREA_SCATTER
    else:
        least = _FOLLOWS if len(alike) == 1 else _PROPORTIONAL
    return next((at for at, scatter in alike.items() if scatter > least), None)


def _own_scatter(mz: Floats, heights: Floats, values: Floats) -> float | None:
    """How far the values stray from the heights. None unless they are as large and as varied."""
    rows = np.array([mz, heights, values])
    rows = rows[:, ((rows > 0) & (rows < np.inf)).all(axis=0)]
    if rows.shape[1] < _FEWEST_ROWS:
        return None
    mass, own, other = np.log(rows)
    is_narrow = other.std() <= min(_NARROW, _NARROWER * own.std())
    if is_narrow or abs(other.mean() - own.mean()) > _SAME_LEVEL:
        return None
    trend = np.column_stack([np.ones(len(mass)), mass - mass.mean()])
    line = np.linalg.lstsq(trend, other - own)[0]
    scatter = float(np.std(other - own - trend @ line, ddof=2))
    return 0.0 if line[1] > _AREA_SLOPE and scatter < _AREA_SCATTER else scatter

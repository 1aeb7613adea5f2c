"""Applies the calibrations of many peak lists in one step, since a call costs more than a peak."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, cast

import numpy as np

from ..arrays import Floats, Ints, joined
from .mass_error import Calibration, Curve


class _Curves:
    """Stands in for a `Curve`. Neighbouring lists mostly share theirs, as those of a plate do."""

    def __init__(self, curves: Sequence[Curve], counts: Ints) -> None:
        runs = [list(run) for _, run in groupby(curves, id)]
        self._curves = [run[0] for run in runs]
        self._stops = np.cumsum(counts)[np.cumsum([len(run) for run in runs], dtype=int) - 1]

    def at(self, mz: Floats) -> Floats:
        parts = map(Curve.at, self._curves, np.split(mz, self._stops))
        return joined(parts, float)


def stacked_calibration(
    calibrations: Sequence[Calibration], counts: Sequence[int] | Ints
) -> Calibration:
    """One calibration for several peak lists that are laid end to end.

    Args:
        calibrations: One for each list.
        counts: The length of each list.

    Returns:
        A calibration that has an array in place of each number. Its `correct`, `noise_at` and
        `spread` take the m/z of all the lists together.
    """
    lengths = np.asarray(counts, int)

    def by_peak(numbers: Any) -> Any:
        values = np.asarray(numbers, float)
        return values[0] if len(values) and not np.ptp(values) else np.repeat(values, lengths)

    lines = np.reshape([own.line for own in calibrations], (-1, 2))
    matrices = np.reshape([own.covariance for own in calibrations], (-1, 2, 2))
    line, covariance = np.empty(2, object), np.empty((2, 2), object)
    for row in range(2):
        line[row] = by_peak(lines[:, row])
        for column in range(row, 2):
            covariance[row, column] = covariance[column, row] = by_peak(matrices[:, row, column])
    return Calibration(
        line,
        covariance,
        noise=by_peak([own.noise for own in calibrations]),
        curve=cast(Curve, _Curves([own.curve for own in calibrations], lengths)),
        noise_growth=by_peak([own.noise_growth for own in calibrations]),
        ion_shift=by_peak([own.ion_shift for own in calibrations]),
    )

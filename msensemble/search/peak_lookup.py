"""Looks m/z up among the peaks of a whole batch."""

import numpy as np

from .._core.lookup import PeakCells
from ..arrays import Bools, Floats, Ints


class PeakLookup:
    """The peaks of many spots, laid out so that those near any m/z are found at once.

    Args:
        spot: For each peak, the number of its spot, from 0.
        mz: For each peak, in any order.

    Example:
        >>> import numpy as np
        >>> from msensemble.plugin import PeakLookup
        >>> lookup = PeakLookup(np.array([0, 0, 1]), np.array([900.0, 1200.0, 1200.0]))
        >>> lookup.near(np.array([1, 0]), np.array([1200.01, 950.0]), np.array([20.0, 20.0]))
        (array([0]), array([2]))
    """

    def __init__(self, spot: Ints, mz: Floats) -> None:
        spot, mz = _columns(spot, mz)
        if spot.min(initial=0) < 0 or not np.isfinite(mz).all():
            raise ValueError("each peak needs a spot's number and a finite m/z")
        self._cells = PeakCells(spot, mz, int(spot.max(initial=0)) + 1)

    def near(
        self, spot: Ints, mz: Floats, ppm: Floats, where: Bools | None = None
    ) -> tuple[Ints, Ints]:
        """Pairs each m/z with every peak of its spot that lies near it.

        Args:
            spot: For each m/z, the number of the spot in which it is sought.
            mz: Those that are sought.
            ppm: For each spot, how far a peak may lie from an m/z.
            where: For each m/z, whether to seek it at all.

        Returns:
            For each pair the row of the m/z, in rising order, and the row of the peak.
        """
        spot, mz = _columns(spot, mz)
        is_sought = np.broadcast_to(True if where is None else where, len(mz))
        is_sought = np.ascontiguousarray(is_sought, bool).view(np.uint8)
        sought, peak = self._cells.near(spot, mz, is_sought, np.ascontiguousarray(ppm, float)).T
        return sought.copy(), peak.copy()


def _columns(spot: Ints, mz: Floats) -> tuple[Ints, Floats]:
    if len(spot) != len(mz):
        raise ValueError("each m/z needs a spot")
    return np.ascontiguousarray(spot, np.int64), np.ascontiguousarray(mz, float)

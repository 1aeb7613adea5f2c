"""Whether the peaks point to a relative of an identified entry, and not to the entry itself."""

import numpy as np
import pandas as pd

from msensemble.plugin import Bools

from .batch import Batch

LEAST_EXPLAINED = 0.3


def are_relatives(batch: Batch, explained: pd.DataFrame) -> Bools:
    """For each of `batch.identified`."""
    peaks = batch.peaks
    is_left = batch.is_open.copy()
    is_left[explained.peak[explained.kind != "substitution"]] = False
    total = np.bincount(peaks.spot, peaks.intensity * ~peaks.is_background)
    left = np.bincount(peaks.spot, peaks.intensity * is_left)
    return (left > (1 - LEAST_EXPLAINED) * total)[batch.spot_of_protein]

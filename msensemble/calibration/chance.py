"""Where peaks fall that have nothing to do with the protein being tried.

The model and its constants are in cython_core/chance.pxi.
"""

import numpy as np

from .._core import matching
from ..arrays import Floats

CLUSTER_SPACING = matching.CLUSTER_SPACING  # Da between the clusters of peptide masses


def chance_density(
    mz: Floats, spread: Floats, average_masses: bool, envelope: Floats | None = None
) -> Floats:
    """The probability for each ppm that an unrelated peak falls at each of a list's peaks.

    Args:
        mz: The calibrated peaks of one list.
        spread: The scale of each one's error, in ppm.
        average_masses: If so, peptide masses form no clusters.
        envelope: The broad density there, for each Da, of the database's likely peptides.

    Returns:
        One density for each peak.
    """

    def by_peak(values: Floats) -> Floats:
        is_whole = np.shape(values) == (len(mz),)
        return np.ascontiguousarray(values if is_whole else np.broadcast_to(values, len(mz)), float)

    return matching.chance_density(
        by_peak(mz),
        by_peak(spread),
        average_masses,
        None if envelope is None else by_peak(envelope),
    )

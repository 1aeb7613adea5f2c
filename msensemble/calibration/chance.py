"""Where peaks fall that have nothing to do with the protein being tried."""

from collections.abc import Sequence

import numpy as np

from .._core import matching
from ..arrays import Floats, nearest

CLUSTER_SPACING = 1.000495  # Da between the clusters of peptide masses
OFF_CLUSTER_SHARE = 0.12
OWN_SHARE, OWN_WIDTH = 0.2, 200.0  # how far a list's own peaks shape the envelope; Da
SATELLITE_SHARE = 0.06  # of peaks that are a modified form of another


def comb_density(mz: Floats, uncertainty: Floats) -> Floats:
    """How much denser than on average peptides are at each m/z, known to so many ppm."""
    variance = (0.028 + 2.4e-5 * mz) ** 2 + (1e-6 * uncertainty * mz) ** 2
    off_centre = mz - CLUSTER_SPACING * np.rint(mz / CLUSTER_SPACING)
    bell = np.exp(-0.5 * off_centre**2 / variance) / np.sqrt(2 * np.pi * variance)
    return OFF_CLUSTER_SHARE + (1 - OFF_CLUSTER_SHARE) * np.where(variance < 0.1, bell, 1)


def chance_density(
    mz: Floats, spread: Floats, average_masses: bool, envelope: Floats | None = None
) -> Floats:
    """The probability for each ppm that an unrelated peak falls at each of a list's peaks.

    `envelope` is the broad density there, for each Da, of the database's likely peptides.
    """
    sample = mz[:: len(mz) // 64 + 1]
    own = np.exp(-0.5 * ((mz[:, None] - sample) / OWN_WIDTH) ** 2).mean(axis=1)
    density = np.maximum(own / (OWN_WIDTH * np.sqrt(2 * np.pi)), 1e-5)
    if envelope is not None:
        density = OWN_SHARE * density + (1 - OWN_SHARE) * envelope
    return 1e-6 * mz * density * (1 if average_masses else comb_density(mz, spread))


def satellite_density(mz: Floats, noise: Floats, shifts: Sequence[float]) -> Floats:
    """The same for peaks one modification above another: such a pair is not two coincidences."""
    density = np.zeros(len(mz))
    for shift in shifts:
        parent = mz[nearest(mz, mz - shift)]
        density += matching.error_density(1e6 * (parent + shift - mz) / mz, noise)
    return SATELLITE_SHARE * density / len(mz)

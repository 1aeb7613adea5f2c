"""Where peaks fall that have nothing to do with the protein being tried.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

import numpy as np

from .._core import matching
from ..arrays import Floats, nearest

CLUSTER_SPACING = 1.000495  # Da between the clusters of peptide masses
CLUSTER_WIDTH, CLUSTER_WIDENING = 0.028, 2.4e-5  # a cluster's deviation in Da, and more for each Da
BLURRED_VARIANCE = 0.1  # Da²; from here on neighbouring clusters overlap, and the comb is flat
OFF_CLUSTER_SHARE = 0.12  # of peaks that are no peptides, or salts of them
OWN_SHARE, OWN_WIDTH = 0.2, 200.0  # how far a list's own peaks shape the envelope; Da
MOST_SAMPLED_PEAKS = 64  # are enough for an envelope that broad
LEAST_DENSITY = 1e-5  # for each Da, so that a lone peak's match is not worth everything
SATELLITE_SHARE = 0.06  # of peaks that are a modified form of another


def comb_density(mz: Floats, uncertainty: Floats) -> Floats:
    """How much denser than on average peptides are at each m/z, known to so many ppm."""
    variance = (CLUSTER_WIDTH + CLUSTER_WIDENING * mz) ** 2 + (1e-6 * uncertainty * mz) ** 2
    off_centre = mz - CLUSTER_SPACING * np.rint(mz / CLUSTER_SPACING)
    bell = np.exp(-0.5 * off_centre**2 / variance) / np.sqrt(2 * np.pi * variance)
    return OFF_CLUSTER_SHARE + (1 - OFF_CLUSTER_SHARE) * np.where(
        variance < BLURRED_VARIANCE, bell, 1
    )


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
    sample = mz[:: len(mz) // MOST_SAMPLED_PEAKS + 1]
    own = np.exp(-0.5 * ((mz[:, None] - sample) / OWN_WIDTH) ** 2).mean(axis=1)
    density = np.maximum(own / (OWN_WIDTH * np.sqrt(2 * np.pi)), LEAST_DENSITY)
    if envelope is not None:
        density = OWN_SHARE * density + (1 - OWN_SHARE) * envelope
    return 1e-6 * mz * density * (1 if average_masses else comb_density(mz, spread))


def satellite_density(mz: Floats, noise: Floats, shifts: Floats, shares: Floats) -> Floats:
    """The same for peaks one modification from another: such a pair is not two coincidences.

    `shares` are those of all peaks that are such a form of another, for each of the shifts.
    """
    wanted = mz - shifts[:, None]
    errors = 1e6 * (mz[nearest(mz, wanted)] - wanted) / mz
    density = matching.error_density(errors.ravel(), np.tile(noise, len(shifts)))
    return shares @ density.reshape(errors.shape) / len(mz)

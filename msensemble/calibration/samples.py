"""Which spots of a batch are one sample. Replicates are not independent evidence of anything."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .chance import CLUSTER_SPACING

MASS_RANGE_IN_CLUSTERS = 1500  # over which a digest's peaks are effectively spread
# Of their peaks, beyond chance. Two spots of one gel band share most; unrelated ones a few percent.
LEAST_SHARED = 0.35
FEWEST_SHARED = 3


def same_samples(spots: Sequence[Floats]) -> Ints:
    """For each list of calibrated masses, the first list of its sample; often itself.

    A list joins the sample of the earlier list that it shares most with, if that is enough.
    """
    clusters = [np.unique(np.rint(mz / CLUSTER_SPACING).astype(int)) for mz in spots]
    sizes = np.array([len(own) for own in clusters])
    has_cluster = np.zeros((max(own.max(initial=0) for own in clusters) + 1, len(spots)), np.uint8)
    sample = np.arange(len(spots))
    for number, own in enumerate(clusters):
        others = sizes[:number]
        by_chance = np.minimum(len(own) * others / MASS_RANGE_IN_CLUSTERS, len(own) / 2)
        shared = has_cluster[own, :number].sum(axis=0, dtype=np.int16) - by_chance
        likeness = shared / np.maximum(np.sqrt(len(own) * others) - by_chance, 1)
        likeness[shared < FEWEST_SHARED - 0.5] = 0
        if number and likeness.max() >= LEAST_SHARED:
            sample[number] = sample[likeness.argmax()]
        has_cluster[own, number] = 1
    return sample

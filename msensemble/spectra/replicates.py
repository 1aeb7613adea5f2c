"""Merges the peak lists of replicate spots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, nearest
from ..errors import InputError
from .batch import Spot
from .spectrum import Declared, PeakList

# Rules of thumb, not fitted values.
WIDEST_SHIFT = 400e-6  # between the calibrations of two spots
TOLERANCE = 50e-6  # after alignment
AVERAGE_MASS_FACTOR = 6  # by which both are wider in linear mode
WIDEST_GAP = 0.6  # Da between peaks that are merged, so that a deamidated form stays apart
VOTING_RATIO = 3  # a list so many times shorter than the longest hardly gave a signal
FEWEST_PAIRS_FOR_SHIFT = 3
FEWEST_PAIRS_FOR_SLOPE = 8


def merge_replicates(spots: Iterable[Spot], pattern: str) -> Iterator[Spot]:
    """Spots whose names are the same without `pattern` become one. Failed ones stay apart."""
    try:
        mark = re.compile(pattern)
    except re.error as error:
        raise InputError(f"replicates: '{pattern}' is no regular expression ({error})") from None
    groups: dict[str, list[Spot]] = defaultdict(list)
    failed = []
    for spot in spots:
        if spot.failure:
            failed.append(spot)
        else:
            groups[mark.sub("", spot.name) or "merged"].append(spot)
    if groups and not any(mark.search(spot.name) for group in groups.values() for spot in group):
        raise InputError(f"replicates: '{pattern}' matches no name, such as '{next(iter(groups))}'")
    for name, group in groups.items():
        fullest = max(group, key=lambda spot: len(spot.peaks))  # the merged list has its m/z scale
        try:
            peaks = merge([spot.peaks for spot in group])
            yield replace(group[0], name=name, peaks=peaks, sketch=fullest.sketch)
        except InputError as error:
            yield Spot(name, failure=f"{name}: {error}")
    yield from failed


def merge(lists: Sequence[PeakList]) -> PeakList:
    """The peaks of at least half the lists, with mean m/z and intensity on the longest's scale."""
    reference = max(lists, key=len)
    lists = [peaks for peaks in lists if VOTING_RATIO * len(peaks) > len(reference)]
    if len(lists) < 2:
        return reference
    if len({peaks.mass_type for peaks in lists}) > 1:
        raise InputError("its replicates mix monoisotopic and average masses")
    declared = _declared_by_all([peaks.declared for peaks in lists])
    factor = AVERAGE_MASS_FACTOR if reference.average_masses else 1
    aligned = [_aligned(peaks, reference, factor) for peaks in lists]
    mz, height = map(np.concatenate, zip(*aligned, strict=True))
    source = np.repeat(np.arange(len(lists)), [len(peaks) for peaks in lists])
    order = np.argsort(mz)
    mz, height, source = mz[order], height[order], source[order]
    tolerance = np.minimum(factor * TOLERANCE * mz, WIDEST_GAP)
    cluster = np.cumsum(np.diff(mz, prepend=mz[0]) > tolerance)
    voted_for, _ = np.unique([cluster, source], axis=1)  # a list has one vote for a cluster
    votes = np.bincount(voted_for)
    kept = 2 * votes >= len(lists)
    has_heights = all(peaks.intensity is not None for peaks in lists)
    return PeakList(
        (np.bincount(cluster, mz) / np.bincount(cluster))[kept],
        (np.bincount(cluster, height) / votes)[kept] if has_heights else None,
        reference.average_masses,
        declared,
    )


def _declared_by_all(each: Sequence[Declared]) -> Declared:
    ions = {declared.ion for declared in each if declared.ion}
    if len(ions) > 1:
        raise InputError(f"its replicates mix the ions {' and '.join(sorted(ions))}")
    mass_type = next((declared.mass_type for declared in each if declared.mass_type), None)
    resolutions = [declared.resolution for declared in each]
    return Declared.checked(next(iter(ions), None), mass_type, resolutions)


def _aligned(peaks: PeakList, reference: PeakList, factor: int) -> tuple[Floats, Floats]:
    """The m/z and heights of `peaks` on the scales of `reference`."""
    height = np.ones(len(peaks)) if peaks.intensity is None else peaks.intensity
    partner = nearest(reference.mz, peaks.mz)
    shift = reference.mz[partner] / np.maximum(peaks.mz, 1) - 1
    is_pair = np.abs(shift) < factor * WIDEST_SHIFT
    if is_pair.sum() < FEWEST_PAIRS_FOR_SHIFT:
        return peaks.mz, height
    # A resistant line, since some pairs are chance: medians of the lighter and the heavier half.
    at, seen = peaks.mz[is_pair], shift[is_pair]
    light_mz, heavy_mz = map(np.median, np.array_split(at, 2))
    light_shift, heavy_shift = map(np.median, np.array_split(seen, 2))
    has_slope = len(at) >= FEWEST_PAIRS_FOR_SLOPE and heavy_mz > light_mz
    slope = (heavy_shift - light_shift) / (heavy_mz - light_mz) if has_slope else 0
    line = slope * peaks.mz + np.median(seen - slope * at)
    if reference.intensity is not None:
        is_pair &= (height > 0) & (reference.intensity[partner] > 0)
        if is_pair.any():
            height = height * np.median(reference.intensity[partner[is_pair]] / height[is_pair])
    return peaks.mz * (1 + line), height

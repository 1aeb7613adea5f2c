"""Finds the mass shifts from matched peptides to other peaks that recur more than by chance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyopenms

from msensemble.plugin import (
    AMINO_ACIDS,
    AVERAGE_PER_MONOISOTOPIC,
    CLUSTER_SPACING,
    Evidence,
    Floats,
    Ints,
    expand_counts,
)

from .batch import SPOT_STRIDE, Batch, Rows, batches
from .columns import table_of

LARGEST_SHIFT = 350.0  # Da; holds the usual tags and labels
HALF_WIDTH = 1.5  # of a shift, in scales of the mass error
MOST_HALF_WIDTH = 0.3  # Da, so that neighbouring clusters stay apart in linear mode
NEIGHBOURS = np.array([*range(-21, -1), *range(2, 22)])  # the clusters that show what chance gives
MOST_EXPECT = 0.05  # shifts in one search; and likewise residues for one shift
MOST_NAMES, NAMING_REACH = 3, 0.7  # the mean of a shift is surer than one peak, but can be biased


class Shift(NamedTuple):
    """A row of shifts.tsv."""

    shift: float
    peptides: int
    by_chance: float
    expect: float
    residue: str
    unimod: str


class Feature(NamedTuple):
    residue: str = ""
    is_n_terminal: bool = False

    def __str__(self) -> str:
        return "N-terminal " * self.is_n_terminal + self.residue


@dataclass(frozen=True)
class Differences(Rows):
    """In rising `shift`."""

    shift: Floats  # Da
    match: Ints  # the row of `Batch.matches`


def shift_table(evidence: Evidence) -> pd.DataFrame:
    rows = [row for batch in batches(evidence) if batch.is_open.any() for row in _shifts(batch)]
    return table_of(sorted(rows, key=lambda row: (row.expect, row.shift)), Shift.__annotations__)


def _shifts(batch: Batch) -> Iterator[Shift]:
    differences, peaks = _differences(batch), batch.peaks[batch.is_open]
    half_width = min(HALF_WIDTH * float(np.median(1e-6 * peaks.spread * peaks.mz)), MOST_HALF_WIDTH)
    shift = differences.shift

    def count_at(centres: Floats) -> Ints:
        return shift.searchsorted(centres + half_width) - shift.searchsorted(centres - half_width)

    by_count = np.argsort(-count_at(shift), kind="stable")
    centres = shift[by_count[np.unique(_cluster(shift[by_count]), return_index=True)[1]]]
    counts = count_at(centres)
    neighbours = centres[:, None] + CLUSTER_SPACING * NEIGHBOURS
    n_neighbours = (np.abs(neighbours) < LARGEST_SHIFT).sum(axis=1)
    chance = (1 + count_at(neighbours).sum(axis=1)) / n_neighbours
    surprise = _surprise(counts, chance) - (counts - chance) * (counts > chance)
    expect = LARGEST_SHIFT / half_width * np.exp(-surprise * (counts > chance))

    features = _features(batch)
    has_feature = np.column_stack(list(features.values()))
    n_differences = np.bincount(differences.match, minlength=len(has_feature))
    usual = n_differences @ has_feature / max(len(shift), 1)
    for row in np.flatnonzero(expect <= MOST_EXPECT):
        own = differences[np.abs(shift - centres[row]) <= half_width]
        n, n_with = len(own.shift), has_feature[own.match].sum(axis=0)
        tie = (_surprise(n_with, n * usual) + _surprise(n - n_with, n - n * usual)) * (
            n_with > n * usual
        )
        is_tied = len(features) * np.exp(-tie.max()) <= MOST_EXPECT
        feature = list(features)[tie.argmax()] if is_tied else Feature()
        names = _unimod_titles(batch, own.shift.mean(), NAMING_REACH * half_width, feature)
        yield Shift(own.shift.mean(), n, chance[row], expect[row], str(feature), names)


def _differences(batch: Batch) -> Differences:
    """A form counts once for each shift, since replicates repeat a coincidence too."""
    peaks, matches = batch.peaks[batch.is_open], batch.matches
    keys = peaks.spot * SPOT_STRIDE + peaks.mz
    centre = batch.spot_of_protein[matches.protein] * SPOT_STRIDE + matches.mz
    first = keys.searchsorted(centre - LARGEST_SHIFT)
    match, step = expand_counts(keys.searchsorted(centre + LARGEST_SHIFT) - first)
    shift = peaks.mz[first[match] + step] - matches.mz[match]
    form = np.unique(matches.mz.round(4), return_inverse=True)[1][match]
    once = np.unique(_cluster(shift) * len(matches.mz) + form, return_index=True)[1]
    once = once[_cluster(shift[once]) != 0]
    return Differences(shift, match)[once[np.argsort(shift[once], kind="stable")]]


def _cluster(shift: Floats) -> Ints:
    return np.rint(shift / CLUSTER_SPACING).astype(np.int64)


def _surprise(count: Ints, expected: Floats) -> Floats:
    """The term of a count in Chernoff's bound on the log chance of so great an excess."""
    return np.log(np.maximum(count, 1) / np.maximum(expected, 1e-9)) * count.astype(float)


def _features(batch: Batch) -> dict[Feature, Floats]:
    matches = batch.matches
    # The last residue is left out: peptides that end in R are tall, and so show every shift.
    inner = replace(matches, stop=matches.stop - 1)
    anywhere = {Feature(r): 1.0 * (batch.count(inner, r) > 0) for r in AMINO_ACIDS}
    first = {Feature(r, True): 1.0 * batch.is_one_of(matches.start, r) for r in AMINO_ACIDS}
    return anywhere | first


def _unimod_titles(batch: Batch, shift: float, tolerance: float, feature: Feature) -> str:
    """Those that fit the mass; on the residue, if any is. Unimod numbered the common ones first."""
    database = pyopenms.ModificationsDB()
    shift /= AVERAGE_PER_MONOISOTOPIC if batch.digestion.average_masses else 1
    found = map(
        database.getModification, database.searchModificationsByDiffMonoMass(shift, tolerance)
    )
    entries = [entry for entry in found if entry.getUniModRecordId() > 0 and not _is_rare(entry)]
    entries = [entry for entry in entries if entry.getOrigin() == feature.residue] or entries
    entries.sort(key=lambda entry: entry.getUniModRecordId())
    return "; ".join(list(dict.fromkeys(entry.getId() for entry in entries))[:MOST_NAMES])


def _is_rare(entry: pyopenms.ResidueModification) -> bool:
    """Substitutions and cross-links, of which there is one for nearly any mass."""
    title = entry.getId()
    return title.startswith("Xlink") or (len(title) == len("Ala->Gly") and title[3:5] == "->")

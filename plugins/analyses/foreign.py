"""Peaks that are no part of the protein: contaminants, calibrants, matrix and polymers."""

from collections.abc import Iterator

import numpy as np

from msensemble.plugin import (
    AVERAGE_PER_MONOISOTOPIC,
    Bools,
    Floats,
    Ints,
    contaminant_table,
    nearest,
)

from .artefacts import SMALL_LOSSES, apparent_mz, common_shifts
from .batch import SPOT_STRIDE, Batch
from .hypotheses import Cause, Hypotheses

MATRIX = Cause("matrix", "matrix", 0.05, blur=30.0)  # clusters lie off the line of the peptides
CALIBRANT = Cause("calibrant", "contaminant", 0.9)
CONTAMINANT = Cause("contaminant", "contaminant", 1.0, blur=10.0)  # weighted by the list's own odds
POLYMERS = {
    "polyethylene glycol": "C2H4O1",
    "polypropylene glycol": "C3H6O1",
    "silicone": "C2H6O1Si1",
}
POLYMER_RATE = 0.1  # a guess, for a rung that three others point to
# From a peak, in repeat units: where two more rungs stand, and the fourth that they point to.
LADDERS = (((1, 2), 3), ((1, 2), -1), ((1, 3), 2), ((2, 3), 1))
SAME_MASS = 2.5  # scales of the mass error


def listed_masses(batch: Batch) -> Iterator[Hypotheses]:
    table = contaminant_table()
    names = table["name"].tolist()
    mz = table["mz"] * (AVERAGE_PER_MONOISOTOPIC if batch.digestion.average_masses else 1)
    share, is_matrix = table["odds"] / (1 + table["odds"]), table["odds"] == 0
    yield _in_every_spot(batch, MATRIX, mz, 1.0 * is_matrix, [f"matrix {name}" for name in names])
    # The peptides of one source come together, so each source has a rate of its own.
    sources = np.array([name.rpartition(" ")[0] for name in names])
    for source in np.unique(sources[~is_matrix]):
        rows = np.flatnonzero(sources == source)
        yield _in_every_spot(
            batch, CONTAMINANT, mz[rows], share[rows], [names[row] for row in rows]
        )
    n_calibrants = len(batch.calibrants)
    yield _in_every_spot(
        batch, CALIBRANT, batch.calibrants, np.ones(n_calibrants), ["calibrant"] * n_calibrants
    )


def background_satellites(batch: Batch) -> Iterator[Hypotheses]:
    """Background peptides react as the sample's do, and the rarer forms are not masked."""
    rows = np.flatnonzero(batch.peaks.is_background)
    parents, weight = batch.peaks[rows], batch.prominence_of(rows)
    for shift in common_shifts(batch):
        mz = parents.mz + batch.mass(shift.formula)
        yield Hypotheses(_of_background(shift.cause), parents.spot, mz, weight, parent=rows)
    for formula, loss in SMALL_LOSSES.items():
        mz = apparent_mz(parents.mz, batch.mass(formula))
        yield Hypotheses(_of_background(loss), parents.spot, mz, weight, parent=rows)


def _of_background(cause: Cause) -> Cause:
    return Cause(f"background peak: {cause.words}", "contaminant", cause.rate, cause.blur)


def polymer_ladders(batch: Batch) -> Iterator[Hypotheses]:
    peaks = batch.peaks
    for name, formula in POLYMERS.items():
        unit = batch.mass(formula)
        has_rung = {
            step: _has_peak(batch, peaks.spot, peaks.mz + step * unit) for step in (1, 2, 3)
        }
        starts = [np.flatnonzero(has_rung[one] & has_rung[other]) for (one, other), _ in LADDERS]
        row = np.concatenate(starts)
        step = np.repeat([fourth for _, fourth in LADDERS], [len(rows) for rows in starts])
        cause = Cause(f"{name} ladder", "polymer", POLYMER_RATE)
        yield Hypotheses(cause, peaks.spot[row], peaks.mz[row] + step * unit, np.ones(len(row)))


def _all_pairs(batch: Batch, rows: Ints) -> tuple[Ints, Ints]:
    return np.repeat(np.arange(len(batch.spots)), len(rows)), np.tile(rows, len(batch.spots))


def _in_every_spot(
    batch: Batch, cause: Cause, mz: Floats, weight: Floats, names: list[str]
) -> Hypotheses:
    return _named(cause, *_all_pairs(batch, np.flatnonzero(weight)), mz, weight, names)


def _named(
    cause: Cause, spot: Ints, listed: Ints, mz: Floats, weight: Floats, names: list[str]
) -> Hypotheses:
    return Hypotheses(
        cause,
        spot,
        mz[listed],
        weight[listed],
        describe=lambda shown: [names[row] for row in listed[shown].tolist()],
    )


def _has_peak(batch: Batch, spot: Ints, mz: Floats) -> Bools:
    peaks = batch.peaks
    keys, wanted = peaks.spot * SPOT_STRIDE + peaks.mz, spot * SPOT_STRIDE + mz
    closest = nearest(keys, wanted)
    return np.abs(keys[closest] - wanted) < 1e-6 * SAME_MASS * peaks.spread[closest] * mz

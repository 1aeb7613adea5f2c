"""What the spots of a batch tell about each other: noise, a common error curve, background.

A first search without decoys finds the proteins that are beyond doubt. No other hit is allowed
to change how its own spot is searched, since its decoys would not get the same favour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..calibration.chance import comb_density
from ..calibration.known_masses import KnownMasses, known_masses
from ..calibration.mass_error import Calibration, by_calibrants, by_mass_rule, uncalibrated
from ..progress import Progress
from ..spectra.spectrum import PeakList
from ..threads import thread_map
from .database import WINDOW, Database
from .settings import Settings

FIRST_NOISE = {False: 14.0, True: 150.0}  # ppm, by whether masses are average
LEAST_NOISE = 1.0
SCALES_PER_TOLERANCE = 2.5
CERTAIN_EVIDENCE = 6.0  # above the log of the database's size
FEWEST_PROTEINS_WITH_BACKGROUND, LEAST_SHARE_WITH_BACKGROUND = 6, 0.035
CURVE_WIDTH = 80.0  # Da


@dataclass(frozen=True)
class PreparedSpot:
    calibration: Calibration
    is_background: Bools


@dataclass(frozen=True)
class FirstLook:
    """A spot's best protein, before anything is masked."""

    calibration: Calibration  # with the protein's own line, if it is certain
    protein: int  # -1 if there is none
    is_certain: bool
    peak: Ints  # of each match
    error: Floats


def prepare_spots(
    spots: Sequence[PeakList], database: Database, settings: Settings, progress: Progress
) -> list[PreparedSpot]:
    average = settings.average_masses
    known = listed = known_masses(settings.calibrants, settings.contaminants, average)
    stated_noise = settings.tolerance / SCALES_PER_TOLERANCE
    start = uncalibrated(stated_noise or FIRST_NOISE[average], average)

    def calibrate(peaks: PeakList, start: Calibration, known: KnownMasses) -> Calibration:
        rough = start if average else by_mass_rule(peaks.mz, start)
        return by_calibrants(peaks.mz, rough, known.mz, known.odds, average)

    def first_look(peaks: PeakList) -> FirstLook:
        return _first_look(peaks, calibrate(peaks, start, known), database)

    looks = list(
        progress(thread_map(first_look, spots, settings.threads), len(spots), "Calibrating")
    )
    curve, noises = _error_model(spots, looks, start.noise)
    looks = [replace(look, calibration=replace(look.calibration, curve=curve)) for look in looks]
    noise = float(np.median(noises))
    if settings.plate_background:
        background = _recurring_masses(spots, looks, noise, average)
        new = ~known.near(background.mz, noise)
        known = known.plus(background.mz[new], background.odds[new])

    prepared = []
    for peaks, look, own_noise in zip(spots, looks, noises, strict=True):
        calibration = calibrate(
            peaks, replace(start, curve=curve, noise=stated_noise or own_noise), known
        )
        best = look.calibration if look.is_certain else calibration
        reach = SCALES_PER_TOLERANCE * np.minimum(best.spread(peaks.mz), 1.5 * best.noise)
        corrected = best.correct(peaks.mz)
        is_background = known.near(corrected, reach) | listed.explain(corrected, reach)
        if look.is_certain:  # the sample may really be a keratin
            is_background[look.peak] = False
        prepared.append(PreparedSpot(calibration, is_background))
    return prepared


def _first_look(peaks: PeakList, calibration: Calibration, database: Database) -> FirstLook:
    found = database.shortlist(peaks, calibration, np.zeros(1))
    if not len(found.evidence):
        return FirstLook(calibration, -1, False, np.empty(0, int), np.empty(0))
    best = found.evidence.argmax()
    is_certain = found.evidence[best] > np.log(max(database.size, 1000)) + CERTAIN_EVIDENCE
    own = found.candidates.with_matches(np.flatnonzero(found.candidates.candidate == best))
    own = own.best_for_each_peak(own.odds * own.error_density)
    if is_certain:
        calibration = calibration.refined(found.lines[best])
    return FirstLook(calibration, int(own.protein[best]), bool(is_certain), own.peak, own.error)


def _error_model(
    spots: Sequence[PeakList], looks: Sequence[FirstLook], first_noise: float
) -> tuple[tuple[Floats, Floats], Floats]:
    """The curve that the certain matches' errors share, and each spot's noise about it."""
    certain = [number for number, look in enumerate(looks) if look.is_certain]
    noises = np.full(len(spots), first_noise)
    if not certain:
        return Calibration.curve, noises
    mz = np.concatenate([spots[i].mz[looks[i].peak] for i in certain])
    error = np.concatenate([looks[i].error for i in certain])
    spot = np.repeat(certain, [len(looks[i].peak) for i in certain])

    knots = np.linspace(mz.min(), mz.max(), 60)
    weights = np.exp(-0.5 * ((knots[:, None] - mz) / CURVE_WIDTH) ** 2)
    curve = np.zeros(len(knots))
    # Each round takes up what smoothing flattened. Where matches are few, it stays near zero.
    for _ in range(3 if len(certain) >= 5 else 0):
        curve += weights @ (error - np.interp(mz, knots, curve)) / (weights.sum(axis=1) + 15)
    deviation = np.abs(error - np.interp(mz, knots, curve))

    # Student's t with five degrees of freedom has a mean deviation of 0.95 scales, and each
    # spot's line has taken up two of its matches.
    counts = np.bincount(spot, minlength=len(spots))
    inflation = np.sqrt(counts / np.maximum(counts - 2, 1)) / 0.95
    sums = inflation * np.bincount(spot, deviation, len(spots))
    common = (sums.sum() + 2 * first_noise) / (counts.sum() + 2)
    return (knots, curve), np.maximum((sums + 20 * common) / (counts + 20), LEAST_NOISE)


def _recurring_masses(
    spots: Sequence[PeakList], looks: Sequence[FirstLook], noise: float, average_masses: bool
) -> KnownMasses:
    """Masses that come with many different proteins. Replicates of one protein give none."""
    needed = max(FEWEST_PROTEINS_WITH_BACKGROUND, LEAST_SHARE_WITH_BACKGROUND * len(spots))
    columns = []
    for number, (peaks, look) in enumerate(zip(spots, looks, strict=True)):
        mz, calibration = peaks.mz, look.calibration
        is_own = look.is_certain & np.isin(np.arange(len(mz)), look.peak)
        protein = look.protein if look.protein >= 0 else -1 - number
        about_spot = np.outer([protein, look.is_certain], np.ones(len(mz)))
        columns.append([calibration.correct(mz), calibration.spread(mz), *about_spot, is_own])
    table = np.concatenate(columns, axis=1)
    table = table[:, np.argsort(table[0])]
    explained = table[0, table[4] == 1]
    mz, spread, protein, is_certain, _ = table[:, table[4] == 0]

    first, last = mz.searchsorted(mz * (1 + np.array([[-2e-6], [2e-6]]) * noise))
    # Long peak lists share masses by chance alone.
    density = (mz.searchsorted(mz + 50) - mz.searchsorted(mz - 50)) / 100
    by_chance = 4e-6 * noise * mz * density * (1 if average_masses else comb_density(mz, spread))
    is_common = last - first >= np.maximum(needed, 2 * by_chance + 4 * np.sqrt(by_chance))
    is_taken = np.zeros(len(mz), bool)
    masses, shares = [], []
    by_count = np.argsort(first - last, kind="stable")
    for centre in by_count[is_common[by_count]]:
        members = slice(first[centre], last[centre])
        if is_taken[members].any() or len(set(protein[members])) < needed:
            continue
        mass = np.average(mz[members], weights=spread[members] ** -2)
        # In a dilution series, the faint spots' best proteins differ only because they are wrong.
        n_explained = np.ptp(explained.searchsorted(mass * (1 + np.array([-2e-6, 2e-6]) * noise)))
        if n_explained > len(set(protein[members][is_certain[members] == 1])):
            continue
        is_taken[slice(*mz.searchsorted(mass * (1 + np.array([-1e-6, 1e-6]) * WINDOW * noise)))] = (
            True
        )
        masses.append(mass)
        shares.append(min((members.stop - members.start) / len(spots), 0.9))
    order = np.argsort(masses)
    return KnownMasses(np.array(masses)[order], np.array([s / (1 - s) for s in shares])[order])

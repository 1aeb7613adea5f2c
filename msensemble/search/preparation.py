"""Learns what a batch has to tell before its spots are searched: calibration and background."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..calibration.background import Recurring, SpotPeaks, recurring_masses
from ..calibration.error_model import fit_error_model
from ..calibration.known_masses import KnownMasses
from ..calibration.mass_error import SCALES_PER_TOLERANCE, Calibration
from ..calibration.plate import SHARP_NOISE, Calibrator
from ..progress import Progress
from ..spectra.spectrum import PeakList
from .contaminants import Suspicion, suspicion_of
from .database import Database
from .first_look import FEWEST_MATCHES, FirstLook, families, first_look
from .waves import Steps, finished, map_in_waves

MOST_ROUNDS = 3
# Another round is worth its time if the noise changed by this factor, or the curve by this many
# times the noise.
NOISE_CHANGE, CURVE_CHANGE = 2.0, 0.7
# The other spots' peaks are weaker than the certain ones', and their errors larger by this factor.
# Chosen on the thinned linear-mode lists, and checked on the thinned reflector plate.
FAINT_NOISE = 1.3
MOST_REFERENCE_PEAKS = 30
OWN_LINE_DOUBT = 4  # on the variance of a certain protein's line, when its spot starts from it
WIDEST_MASK = 1.5  # in noise scales: a poor calibration must not mask the sample's peaks
# With wide masks, a peak near a rare contaminant is likelier the sample's. Trypsin's are above it.
LEAST_ODDS_IN_LINEAR_MODE = 0.2
MOST_SHARED_PROTEINS = 5


@dataclass(frozen=True)
class Calibrated:
    """A batch after its first looks."""

    looks: list[FirstLook]  # a certain one has its protein's line
    starts: list[Calibration]  # what the batch says of each spot


def calibrate_batch(
    spots: Sequence[PeakList],
    starts: Sequence[Calibration],
    calibrator: Calibrator,
    database: Database,
    n_jobs: int,
    progress: Progress,
) -> Calibrated:
    """Looks for the certain proteins, learns the mass error from them, and looks again."""
    first = replace(starts[0], line=np.median([start.line for start in starts], axis=0))
    is_stray = [abs(start.line[0] - first.line[0]) > 2 * first.offset_sd for start in starts]
    current, shared = list(starts), first
    rows = range(len(spots))

    def look_at(row: int) -> Steps[FirstLook]:
        return first_look(spots[row], calibrator(spots[row], current[row]), database)

    looks = list(progress(map_in_waves(look_at, rows, n_jobs), len(rows), "Calibrating"))
    for round_number in range(1, MOST_ROUNDS + 1):
        sure = {row: look.matches for row, look in enumerate(looks) if look.is_certain}
        for row in set(rows) - set(sure):
            is_short = len(spots[row]) <= MOST_REFERENCE_PEAKS
            if is_short and (standards := calibrator.standards_in(spots[row], current[row])):
                sure[row] = standards
        if not sure:
            break
        model, before = fit_error_model(list(sure.values()), first), shared
        shared = replace(model.start, noise=FAINT_NOISE * model.start.noise)
        current = [
            replace(shared, line=start.line, covariance=start.covariance) if stray else shared
            for start, stray in zip(starts, is_stray, strict=True)
        ]
        for row, line, noise in zip(sure, model.lines, model.noises, strict=True):
            current[row] = replace(shared, line=line, noise=noise)
            found = looks[row].calibration
            own = replace(
                current[row],
                covariance=found.covariance,
                method=found.method,
                n_calibrants=found.n_calibrants,
            )
            looks[row] = looks[row].recalibrated(own)
        if round_number == MOST_ROUNDS or _is_settled(before, shared):
            break
        doubtful = [row for row in rows if not looks[row].is_certain]
        for row, look in zip(doubtful, map_in_waves(look_at, doubtful, n_jobs), strict=True):
            looks[row] = look
    return Calibrated(looks, current)


def _is_settled(before: Calibration, after: Calibration) -> bool:
    bend = np.std(after.curve.ppm - before.curve.at(after.curve.mz))
    moved = abs(after.line[0] - before.line[0]) / before.offset_sd
    change = abs(np.log(after.noise / before.noise))
    return bool(change < np.log(NOISE_CHANGE) and bend < CURVE_CHANGE * before.noise and moved < 1)


@dataclass(frozen=True)
class PreparedSpot:
    calibration: Calibration
    is_background: Bools


def prepare_spots(
    batch: Calibrated, calibrator: Calibrator, database: Database, seeks_background: bool
) -> list[PreparedSpot]:
    listed = calibrator.known
    if batch.starts[0].noise > SHARP_NOISE:
        listed = listed.common(LEAST_ODDS_IN_LINEAR_MODE)
        calibrator = replace(calibrator, known=listed)
    if seeks_background:
        background = _background(batch, calibrator, database)
        calibrator = replace(calibrator, known=listed.plus(background.mz, background.odds))

    prepared = []
    for look, start in zip(batch.looks, batch.starts, strict=True):
        peaks = look.peaks
        if look.is_certain:
            best = look.calibration
            calibration = replace(best, covariance=OWN_LINE_DOUBT * best.covariance)
        else:
            calibration = best = calibrator(peaks, start)
        spread = np.minimum(best.spread(peaks.mz), WIDEST_MASK * best.noise_at(peaks.mz))
        mz, reach = best.correct(peaks.mz), SCALES_PER_TOLERANCE * spread
        is_background = calibrator.known.near(mz, reach) | listed.explain(mz, reach)
        if look.is_certain:  # the sample may really be a keratin
            is_background[look.peak] = False
        prepared.append(PreparedSpot(calibration, is_background))
    return prepared


def _background(batch: Calibrated, calibrator: Calibrator, database: Database) -> KnownMasses:
    family = families(batch.looks)
    seen = []
    for look, start, own_family in zip(batch.looks, batch.starts, family, strict=True):
        mz = look.peaks.mz
        best = look.calibration if look.is_certain else calibrator(look.peaks, start)
        is_explained = look.is_certain & (np.bincount(look.peak, minlength=len(mz)) > 0)
        seen.append(SpotPeaks(best.correct(mz), best.spread(mz), is_explained, own_family))
    noise = float(np.median([start.noise for start in batch.starts]))
    recurring = recurring_masses(seen, noise, calibrator.average_masses)
    is_new = recurring.is_foreign & ~calibrator.known.near(recurring.mz, noise)
    return recurring.as_known(
        is_new & ~_of_shared_proteins(recurring, is_new, batch, noise, database)
    )


def _of_shared_proteins(
    recurring: Recurring, is_new: Bools, batch: Calibrated, noise: float, database: Database
) -> Bools:
    """The recurring masses that are a protein's, such as a bait's or a carrier's."""
    is_released = np.zeros(len(recurring.mz), bool)

    def release(protein: int, masses: Floats) -> None:
        if suspicion_of(database.index.proteins, protein) < Suspicion.KERATIN:
            own = KnownMasses(np.sort(masses), np.ones(len(masses)))
            is_released[own.near(recurring.mz, SCALES_PER_TOLERANCE * noise)] = True

    # One that is beyond doubt in some spots may be the second protein of others.
    certain = [look for look in batch.looks if look.is_certain]
    foreign = recurring.as_known(is_new)
    n_spots = Counter(look.protein for look in certain)
    for look in certain:
        n_recurring = foreign.near(look.form_mz, noise).sum()
        if n_spots[look.protein] > 1 and n_recurring >= FEWEST_MATCHES:
            release(look.protein, look.form_mz)

    # Any other shows when the recurring masses are searched as one spectrum.
    exact = Calibration(np.zeros(2), np.eye(2) * (noise / 2) ** 2, noise)
    for _ in range(MOST_SHARED_PROTEINS):
        rows = np.flatnonzero(is_new & ~is_released)
        if len(rows) < FEWEST_MATCHES:
            break
        look = finished(first_look(PeakList(recurring.mz[rows]), exact, database))
        if not look.is_likely:
            break
        release(look.protein, recurring.mz[rows[look.peak]])
        is_new = is_new & ~np.isin(np.arange(len(is_new)), rows[look.peak])
    return is_released

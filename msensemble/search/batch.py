"""Searches a batch of peak lists, and gives its `Evidence`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..calibration.mass_error import SCALES_PER_TOLERANCE
from ..calibration.samples import same_samples
from ..hookspecs import Scorer
from ..io.files import as_paths
from ..peptides.digestion import Digestion
from ..progress import Progress, silent
from ..spectra.batch import NO_PEAKS, Spot
from .components import FEWEST_PEAKS, SpotSearch
from .conditions import Conditions, Inquiry
from .database import Database
from .evidence import Evidence, SpotEvidence
from .forms import FormModel
from .index_cache import load_index
from .preparation import prepare_spots
from .response_fit import fit_response
from .settings import Settings
from .statistics import most_acceptable_expect
from .survey import Reading
from .verdicts import with_verdicts
from .waves import map_in_waves

MOST_PEAKS = 1000  # the tallest are searched


def search_batch(
    picked: Sequence[Spot],
    settings: Settings,
    scorer: Scorer,
    model: FormModel | None,
    progress: Progress = silent,
) -> Evidence:
    """Spots of different kinds, such as linear and reflector mode, are searched apart."""

    @cache
    def database_for(digestion: Digestion) -> Database:
        index = load_index(as_paths(settings.fasta), digestion, model, settings.threads, progress)
        return Database(index, replace(settings, average_masses=digestion.average_masses))

    inquiry = Inquiry(settings, lambda own: database_for(own.digestion), progress)
    spots = {spot.name: _within_range(spot, inquiry) for spot in picked}
    usable = [spot for spot in spots.values() if len(spot.peaks) >= FEWEST_PEAKS]
    remarks: list[str] = []
    for alike, reading in _kinds(usable, inquiry):
        conditions = inquiry([spot.peaks for spot in alike], reading)
        remarks += conditions.remarks
        searched = _search(alike, conditions, scorer, model is not None, progress)
        spots |= {spot.name: spot for spot in searched}

    index = database_for((usable or list(spots.values()))[0].digestion).index
    return Evidence(
        with_verdicts(list(spots.values()), index.proteins, settings.fdr),
        index.proteins,
        settings,
        has_predictions=model is not None,
        database_checksum=index.checksum.item(),
        remarks=tuple(dict.fromkeys(remarks)),
    )


def _within_range(spot: Spot, inquiry: Inquiry) -> SpotEvidence:
    peaks, failure, guess = spot.peaks, spot.failure, inquiry.first_guess(spot.peaks)
    low, high = guess.mass_range
    rows = np.flatnonzero((peaks.mz >= low) & (peaks.mz <= high))
    if len(rows) > MOST_PEAKS and peaks.intensity is not None:
        rows = np.sort(rows[np.argsort(-peaks.intensity[rows], kind="stable")[:MOST_PEAKS]])
    elif len(rows) > MOST_PEAKS:
        failure = f"{spot.path or spot.name}: more than {MOST_PEAKS} masses with no intensities"
        peaks, rows = NO_PEAKS, rows[:0]
    return SpotEvidence(
        name=spot.name,
        peaks=peaks[rows],
        is_background=np.zeros(len(rows), bool),
        digestion=guess.digestion,
        n_picked=len(peaks),
        file=spot.path,
        failure=failure,
        ion=str(guess.ion),
        sample=spot.name,
        native_id=spot.native_id,
        id_format=spot.id_format,
    )


def _kinds(
    spots: Sequence[SpotEvidence], inquiry: Inquiry
) -> Iterator[tuple[list[SpotEvidence], Reading]]:
    """The spots that are to be read alike: by what they declare, then by how they look."""
    declaring: dict[object, list[SpotEvidence]] = {}
    for spot in spots:
        declaring.setdefault((spot.digestion, spot.ion), []).append(spot)
    for alike in declaring.values():
        for rows, reading in inquiry.survey([spot.peaks for spot in alike]).kinds():
            yield [alike[row] for row in rows], reading


def _search(
    spots: Sequence[SpotEvidence],
    conditions: Conditions,
    scorer: Scorer,
    has_predictions: bool,
    progress: Progress,
) -> list[SpotEvidence]:
    settings, database, batch = conditions.settings, conditions.database, conditions.batch
    prepared = prepare_spots(batch, conditions.calibrator, database, settings.plate_background)
    searched = [~own.is_background for own in prepared]
    database = database.responding(
        fit_response(batch.looks, searched, database.index, has_predictions)
    )
    sample = same_samples(
        [
            own.calibration.correct(spot.peaks.mz[~own.is_background])
            for spot, own in zip(spots, prepared, strict=True)
        ]
    )
    noise = settings.tolerance / SCALES_PER_TOLERANCE
    stated = {"noise": noise, "noise_growth": 0.0} if noise else {}
    ready = [
        replace(
            spot,
            peaks=replace(spot.peaks, average_masses=settings.digestion.average_masses),
            digestion=settings.digestion,
            ion=str(settings.ion),
            sample=spots[first].name,
            prior_calibration=replace(own.calibration, **stated),  # type: ignore[arg-type]
            is_background=own.is_background,
        )
        for spot, own, first in zip(spots, prepared, sample, strict=True)
    ]
    search = SpotSearch(
        database.within(settings.tolerance),
        scorer,
        settings.max_components,
        most_acceptable_expect(settings.fdr),
        conditions.choice_cost,
    )
    return list(progress(map_in_waves(search, ready, settings.threads), len(spots), "Searching"))

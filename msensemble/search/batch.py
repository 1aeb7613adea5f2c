"""Searches a batch of peak lists, and gives its `Evidence`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..calibration.plate import prepare_spots
from ..hookspecs import Scorer
from ..io.files import as_paths
from ..progress import Progress, silent
from ..spectra.batch import NO_PEAKS, Spot
from ..threads import thread_map
from .components import FEWEST_PEAKS, SpotSearch
from .database import Database
from .evidence import Evidence, SpotEvidence
from .first_look import first_looks
from .forms import FormModel
from .index_cache import load_index
from .settings import Settings
from .statistics import component_q_values, most_acceptable_expect

MOST_PEAKS = 1000  # the tallest are searched


def search_batch(
    picked: Sequence[Spot],
    settings: Settings,
    scorer: Scorer,
    model: FormModel | None,
    progress: Progress = silent,
) -> Evidence:
    """Spots with average masses need an index of their own, and are searched apart."""
    if {spot.peaks.average_masses for spot in picked if len(spot.peaks)} == {True}:
        settings = replace(settings, average_masses=True)
    spots = {spot.name: _within_range(spot, settings) for spot in picked}
    by_kind: dict[bool, list[SpotEvidence]] = {}
    for spot in spots.values():
        by_kind.setdefault(spot.peaks.average_masses, []).append(spot)

    for is_average, alike in by_kind.items():
        own = replace(settings, average_masses=is_average)
        index = load_index(as_paths(own.fasta), own.digestion, model, own.threads, progress)
        usable = [
            replace(spot, digestion=own.digestion)
            for spot in alike
            if len(spot.peaks) >= FEWEST_PEAKS
        ]
        if usable:
            searched = _search(usable, Database(index, own), own, scorer, progress)
            spots |= {spot.name: spot for spot in searched}
    judged = _with_q_values(list(spots.values()), settings.fdr)
    return Evidence(judged, index.proteins, settings, model is not None, index.checksum.item())


def _within_range(spot: Spot, settings: Settings) -> SpotEvidence:
    peaks, failure, (low, high) = spot.peaks, spot.failure, settings.mass_range
    rows = np.flatnonzero((peaks.mz >= low) & (peaks.mz <= high))
    if len(rows) > MOST_PEAKS and peaks.intensity is not None:
        rows = np.sort(rows[np.argsort(-peaks.intensity[rows], kind="stable")[:MOST_PEAKS]])
    elif len(rows) > MOST_PEAKS:
        failure = f"{spot.path or spot.name}: more than {MOST_PEAKS} masses with no intensities"
        peaks, rows = NO_PEAKS, rows[:0]
    is_average = settings.average_masses or peaks.average_masses
    kept = replace(peaks[rows], average_masses=is_average)
    unmasked = np.zeros(len(rows), bool)
    return SpotEvidence(
        spot.name,
        kept,
        unmasked,
        settings.digestion,
        len(peaks),
        spot.path,
        failure,
        native_id=spot.native_id,
        id_format=spot.id_format,
    )


def _search(
    spots: Sequence[SpotEvidence],
    database: Database,
    settings: Settings,
    scorer: Scorer,
    progress: Progress,
) -> list[SpotEvidence]:
    peak_lists, prior = [spot.peaks for spot in spots], settings.prior_knowledge
    looks = first_looks(peak_lists, prior, database, settings.threads, progress)
    prepared = [
        replace(spot, prior_calibration=own.calibration, is_background=own.is_background)
        for spot, own in zip(spots, prepare_spots(peak_lists, looks, prior), strict=True)
    ]
    most_expect = most_acceptable_expect(settings.fdr)
    search = SpotSearch(database, scorer, settings.max_components, most_expect)
    return list(progress(thread_map(search, prepared, settings.threads), len(spots), "Searching"))


def _with_q_values(spots: Sequence[SpotEvidence], fdr: float) -> list[SpotEvidence]:
    expect = np.full((len(spots), max(len(spot.expects) for spot in spots)), np.nan)
    for row, spot in zip(expect, spots, strict=True):
        row[: len(spot.expects)] = spot.expects
    judged = []
    for spot, q_values in zip(spots, component_q_values(expect).tolist(), strict=True):
        components = [
            replace(component, q_value=q, is_identified=q <= fdr)
            for component, q in zip(spot.components, q_values, strict=False)
        ]
        judged.append(replace(spot, components=components))
    return judged

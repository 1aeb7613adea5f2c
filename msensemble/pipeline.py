"""The whole search, from spectra and FASTA files to the three tables."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .calibration.known_masses import calibrant_masses
from .hookspecs import Scorer
from .intensity.model import PeptideModel
from .intensity.predictor import PeakIntensityPredictor, as_model, shipped_models
from .io.files import PathLike, as_paths
from .plugin.registry import resolve
from .progress import Progress, silent
from .results.identification import Identification, combine
from .results.tables import HitTables, SearchedSpot, peak_table, spectrum_table
from .search.components import FEWEST_PEAKS, SpotSearch
from .search.database import Database
from .search.index_cache import load_index
from .search.plate import prepare_spots
from .search.settings import Settings, read_run_file
from .search.statistics import most_acceptable_expect
from .spectra.picking import Spot, as_sources, pick_batch
from .threads import thread_map

MOST_PEAKS = 1000  # the tallest are searched


def identify(
    spectra: Any = None,
    fasta: PathLike | Iterable[PathLike] | None = None,
    *,
    config: PathLike | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Identification:
    """Identifies the proteins in a batch of spectra by their peptide masses.

    Args:
        spectra: Files, folders, or `Spectrum` and `PeakList` objects.
        fasta: One or more protein databases.
        config: A run.toml whose settings apply where no other is given.
        progress: Called as `progress(items, total, step)` to wrap each long loop.
        settings: As in run.toml. `model` may also be a `PeakIntensityPredictor`.
    """
    options = {**(read_run_file(Path(config)) if config else {}), **settings}
    sources = as_sources(options.get("spectra", ()) if spectra is None else spectra)
    options["spectra"] = _absolute(s for s in sources if isinstance(s, str | os.PathLike))
    databases = as_paths(options.get("fasta", ()) if fasta is None else fasta)
    options["fasta"] = _absolute(databases)
    model_choice = options.get("model", Settings.model)
    options["model"] = _model_name(model_choice)
    options["calibrants"] = calibrant_masses(options.get("calibrants", ()))
    resolved = Settings.from_options(options)

    scorer = resolve("scorer", resolved.scorer)
    model = as_model(model_choice) if scorer.uses_predictions else None
    batch = pick_batch(
        sources, resolved.picker, resolved.threads, progress, replicates=resolved.replicates
    )
    # Linear-mode spectra need an index of average masses, so a mixed batch is two searches.
    if {spot.peaks.average_masses for spot in batch.spots if len(spot.peaks)} == {True}:
        resolved = replace(resolved, average_masses=True)
    by_kind: dict[bool, list[Spot]] = {}
    for spot in batch.spots:
        by_kind.setdefault(resolved.average_masses or spot.peaks.average_masses, []).append(spot)
    result = combine(
        _search(spots, replace(resolved, average_masses=is_average), scorer, model, progress)
        for is_average, spots in by_kind.items()
    )
    return replace(
        result.in_order([spot.name for spot in batch.spots]),
        settings=resolved,
        skipped=batch.skipped,
        inputs=[*batch.paths, *databases],
    )


def _search(
    picked: Sequence[Spot],
    settings: Settings,
    scorer: Scorer,
    model: PeptideModel | None,
    progress: Progress,
) -> Identification:
    """All but the q-values."""
    fasta = as_paths(settings.fasta)
    index = load_index(fasta, settings.digestion, model, settings.threads, progress)
    database = Database(index, settings)

    spots = [_within_range(spot, settings) for spot in picked]
    usable = [number for number, spot in enumerate(spots) if len(spot.spot.peaks) >= FEWEST_PEAKS]
    peak_lists = [spots[number].spot.peaks for number in usable]
    prepared = prepare_spots(peak_lists, database, settings, progress) if usable else []
    search = SpotSearch(
        database, scorer, settings.max_components, most_acceptable_expect(settings.fdr)
    )
    found = thread_map(
        lambda pair: search(*pair), zip(peak_lists, prepared, strict=True), settings.threads
    )
    for components, number, ready in zip(
        progress(found, len(usable), "Searching"), usable, prepared, strict=True
    ):
        spots[number] = replace(spots[number], prepared=ready, components=components)

    tables = HitTables(spots, index, settings.digestion)
    return Identification(
        tables.proteins(),
        tables.peptides(model),
        spectrum_table(spots, settings.average_masses),
        peak_table(spots),
        tables.sequences(),
        settings,
        Counter(),
        [],
    )


def _absolute(paths: Iterable[PathLike]) -> list[str]:
    return [str(Path(path).absolute()) for path in paths]


def _model_name(choice: PathLike | PeakIntensityPredictor) -> str:
    if isinstance(choice, PeakIntensityPredictor):
        return "a predictor in memory"
    return (
        str(choice).lower() if str(choice).lower() in shipped_models() else _absolute([choice])[0]
    )


def _within_range(spot: Spot, settings: Settings) -> SearchedSpot:
    peaks, (low, high) = spot.peaks, settings.mass_range
    rows = np.flatnonzero((peaks.mz >= low) & (peaks.mz <= high))
    if len(rows) > MOST_PEAKS and peaks.intensity is not None:
        rows = np.sort(rows[np.argsort(-peaks.intensity[rows], kind="stable")[:MOST_PEAKS]])
    elif len(rows) > MOST_PEAKS:
        failure = f"{spot.path or spot.name}: more than {MOST_PEAKS} masses with no intensities"
        return SearchedSpot(Spot(spot.name, failure=failure, path=spot.path))
    return SearchedSpot(replace(spot, peaks=peaks[rows]), len(peaks))

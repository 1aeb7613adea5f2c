"""Lays out `Evidence` as the tables that every result has."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, expand_counts, joined
from ..calibration.mass_error import SCALES_PER_TOLERANCE, Calibration
from ..calibration.stacking import stacked_calibration
from ..search.chemistry import cysteine_of
from ..search.components import FEWEST_PEAKS
from ..search.evidence import Evidence, ListedHit, SpotEvidence
from ..spectra.batch import Spot, peak_frame
from .joining import lengths_of, owners
from .peptide_table import peptide_tables
from .protein_table import protein_table
from .significance import with_best_hits
from .types import text_column

AS_MEASURED = Calibration(np.zeros(2), np.zeros((2, 2)), noise=0.0)

_cysteine_of = lru_cache(16)(cysteine_of)


def own_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    spots, database, hits = evidence.spots, evidence.proteins, list(evidence.hits())
    n_peaks = lengths_of(spot.peaks.mz for spot in spots)
    n_hits = [sum(len(component.hits) for component in spot.components) for spot in spots]
    first_peak = np.repeat(np.cumsum(n_peaks) - n_peaks, n_hits)  # of each hit's spot
    is_best = np.array([listed.rank == 1 for listed in hits], bool)
    best = list(compress(hits, is_best.tolist()))

    calibration = stacked_calibration([spot.calibration or AS_MEASURED for spot in spots], n_peaks)
    peaks = _peak_table(spots, n_peaks, calibration)
    peaks["component"] = _components(len(peaks), best, first_peak[is_best])
    spreads = _mean_by_spot(calibration.spread(peaks.mz.to_numpy()), n_peaks).tolist()
    tolerances = [evidence.settings.tolerance or SCALES_PER_TOLERANCE * own for own in spreads]
    proteins = protein_table(database, hits, peaks, first_peak)
    peptides, modifications = peptide_tables(evidence, best, peaks, first_peak[is_best])
    found = dict.fromkeys(listed.hit.protein for listed in best)
    sequences = {database.accession(row): database.sequence(row) for row in found}
    return {
        "proteins": proteins,
        "peptides": peptides,
        "spectra": with_best_hits(pd.DataFrame(map(_describe, spots, tolerances)), proteins),
        "peaks": peaks,
        "sequences": pd.DataFrame(
            {"protein": text_column(sequences), "sequence": text_column(sequences.values())}
        ),
        "modifications": modifications,
    }


def _peak_table(
    spots: Sequence[SpotEvidence], n_peaks: Ints, calibration: Calibration
) -> pd.DataFrame:
    table = peak_frame([Spot(spot.name, spot.peaks) for spot in spots])
    table.insert(1, "peak", expand_counts(n_peaks)[1])
    table["calibrated_mz"] = calibration.correct(table.mz.to_numpy())
    table["background"] = joined([spot.is_background for spot in spots], bool)
    return table


def _components(n_peaks: int, best: Sequence[ListedHit], first_peak: Ints) -> Ints:
    """For each peak, the component of the rank-1 protein that matches it: the last, or 0."""
    matched = [listed.hit.matches.peak for listed in best]
    hit, components = owners(matched), np.zeros(n_peaks, int)
    numbers = np.array([listed.component for listed in best], int)
    np.maximum.at(components, first_peak[hit] + joined(matched, int), numbers[hit])
    return components


def _mean_by_spot(values: Floats, n_peaks: Ints) -> Floats:
    return np.bincount(expand_counts(n_peaks)[0], values, len(n_peaks)) / np.maximum(n_peaks, 1)


def _describe(spot: SpotEvidence, tolerance: float) -> dict[str, object]:
    n_background = int(np.count_nonzero(spot.is_background))
    n_searched = len(spot.peaks) - n_background
    about: dict[str, object] = {
        "spectrum": spot.name,
        "status": "failed" if spot.failure else "not identified",
        "protein": "",
        "description": "",
        "expect": np.nan,
        "coverage": np.nan,
        "sample": spot.sample,
        "peaks": spot.n_picked,
        "background_peaks": n_background,
        "searched_peaks": n_searched,
        "masses": "average" if spot.digestion.average_masses else "monoisotopic",
        "ion": spot.ion,
        "cysteine": _cysteine_of(spot.digestion),
        "missed_cleavages": spot.digestion.missed_cleavages,
        "calibration": "none",
        "calibrants": 0,
        **dict.fromkeys(["offset_ppm", "slope_ppm_per_kda", "tolerance_ppm"], np.nan),
        "next_expect": spot.next_expect,
        "message": spot.failure or f"no protein matches two of the {n_searched} peaks searched",
        "file": str(spot.file or ""),
        "native_id": spot.native_id,
        "id_format": spot.id_format,
    }
    if n_searched < FEWEST_PEAKS and not spot.failure:
        few = {0: "no peak is", 1: "only 1 peak is"}.get(n_searched, f"only {n_searched} peaks are")
        about["message"] = f"{few} in the mass range and not background"
    if (calibration := spot.calibration) is None:
        return about
    method = calibration.method + ", then the protein" * spot.has_plausible_hit
    offset, slope = calibration.line
    return about | {
        "calibration": method.removeprefix("none, then "),
        "calibrants": calibration.n_calibrants,
        "offset_ppm": offset,
        "slope_ppm_per_kda": slope,
        "tolerance_ppm": tolerance,
    }

"""Packs the tables of a result for the page's script, which draws a spot when it is chosen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..results.findings import COLUMNS, DOUBTFUL, ION_WORDS, reading_in_words
from ..results.identification import Identification
from ..search.survey import ION_SHIFTS

LEAST_DETECTABILITY_SHOWN = 0.3  # for a peptide that no peak matches
MOST_UNSEEN = 100  # of those, for one protein; a collagen has a thousand likely forms

# The columns that the page uses, with the decimals that it gets. A figure that it rounds comes
# whole, or as the files have it, so that it is rounded once.
Columns = Mapping[str, int | None]
_whole = dict.fromkeys
SPOT: Columns = _whole(
    [
        *("spectrum", "sample_name", "sample_notes", "status", "message", "masses", "ion"),
        *("searched_as", "calibration", "offset_ppm", "tolerance_ppm"),
    ]
)
HIT: Columns = _whole(
    [
        *("component", "rank", "protein", "description", "group", "identified", "contaminant"),
        *("relative", "taxon", "taxon_rank", "collagen", "matched_peptides", "coverage"),
        *("expect", "q_value", "error_probability"),
    ]
) | {"score": 2, "intensity_explained": 6, "mass": 0, "pI": 1}
FORM: Columns = _whole(["component", "start", "end", "modifications"]) | {
    "mz": 5,
    "predicted_log_intensity": 2,
}
MATCH: Columns = {**FORM, "peak": None, "missed_cleavages": None, "error_ppm": 1}
PEAK: Columns = _whole(
    ["intensity", "background", "component", "explanation", "kind", "protein", "start", "end"]
) | {"mz": 5, "error_ppm": 1}
CHAIN: Columns = _whole(
    [
        *("component", "start", "end", "n_terminus", "c_terminus", "coverage"),
        *("glycans", "disulfides", "substitutions"),
    ]
)
PROFILE: Columns = _whole(["low_mz", "high_mz", "outline", "traced", "traces"])


def page_data(result: Identification, names: pd.Index) -> dict[str, Any]:
    """`names` are those of the spots, in the order of the page."""
    peptides = result.peptides
    is_unseen = ~peptides.matched & ~peptides.hidden
    is_unseen &= peptides.detectability >= LEAST_DETECTABILITY_SHOWN
    unseen = peptides[is_unseen].sort_values("detectability", ascending=False, kind="stable")
    unseen = unseen.groupby(["spectrum", "component"]).head(MOST_UNSEEN)
    peaks = result.peaks.assign(intensity=_as_in_files(result.peaks.intensity.to_numpy(float)))
    readings = result.spectra[list(COLUMNS.values())].to_numpy()
    spectra = result.spectra.assign(searched_as=[reading_in_words(*row) for row in readings])
    return {
        "fdr": result.settings.fdr,
        "doubtful": DOUBTFUL,
        "has_replicates": bool(result.settings.replicates),
        "ions": {ion: {"words": ION_WORDS[ion], "shift": ION_SHIFTS[ion]} for ion in ION_WORDS},
        "sequences": list(result.sequences.items()),
        "spots": _by_spot(spectra, names, SPOT),
        "hits": _by_spot(result.proteins, names, HIT),
        "peaks": _by_spot(peaks, names, PEAK),
        "matches": _by_spot(peptides[peptides.matched], names, MATCH),
        "unseen": _by_spot(unseen, names, FORM),
        "chains": _by_spot(_optional(result, "chains", CHAIN), names, CHAIN),
        "profiles": _by_spot(_optional(result, "profiles", PROFILE), names, PROFILE),
    }


def _as_in_files(values: np.ndarray) -> np.ndarray:
    """With six digits, where a picked height has seventeen."""
    scale = 10 ** (5 - np.floor(np.log10(np.abs(values).clip(1e-15, 1e5))))
    return np.rint(values * scale) / scale


def _optional(result: Identification, name: str, columns: Columns) -> pd.DataFrame:
    table = result.tables.get(name, pd.DataFrame())
    return table if {"spectrum", *columns} <= set(table) else pd.DataFrame({"spectrum": []})


def _by_spot(table: pd.DataFrame, names: pd.Index, columns: Columns) -> dict[str, Any]:
    """Those columns that it has, in the order of the spots, and the row at which each starts."""
    spot = names.get_indexer(table.spectrum)
    order = np.argsort(spot, kind="stable")
    return {
        "starts": spot[order].searchsorted(np.arange(len(names) + 1)).tolist(),
        "columns": {
            name: _packed(table[name], order, decimals)
            for name, decimals in columns.items()
            if name in table
        },
    }


def _packed(column: pd.Series, order: np.ndarray, decimals: int | None) -> dict[str, Any]:
    """Text is written once, and whole numbers where they will do: they are shorter and quicker."""
    if column.dtype.kind not in "fiub":
        places, words = pd.factorize(column, use_na_sentinel=False)
        return {"cells": places[order].tolist(), "words": words.fillna("").tolist()}
    scale = 10 ** (decimals or 0)
    values = column.to_numpy(float, na_value=np.nan)[order] * scale
    is_known = np.isfinite(values)
    if decimals is not None or column.dtype.kind != "f":
        values = np.rint(np.where(is_known, values, 0)).astype(np.int64)
    cells = values if is_known.all() else np.where(is_known, values, np.array(None))
    return {"cells": cells.tolist(), "scale": scale}

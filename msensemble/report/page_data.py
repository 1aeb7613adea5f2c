"""Packs the tables of a result for the page's script, which draws a spot when it is chosen."""

from collections.abc import Mapping
from functools import cache
from json import JSONEncoder

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from pandas.api.extensions import ExtensionArray

from .._core.cells import Column, ExactReals, Integers, join_rows
from ..arrays import Bools, Ints
from ..results.findings import DOUBTFUL, ION_WORDS, Reading, readings
from ..results.identification import Identification
from ..results.types import rows_of
from ..search.survey import ION_SHIFTS

ENCODER = JSONEncoder(separators=(",", ":"), allow_nan=False)
NULL = "null"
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


def page_data(result: Identification, names: list[str], **more: object) -> str:
    """As JSON that is safe in a script. `names` are those of the spots, in the page's order."""
    peptides = result.peptides
    peaks = result.peaks.assign(intensity=_as_in_files(result.peaks.intensity.to_numpy(float)))
    in_words = cache(Reading.in_words)
    spectra = result.spectra.assign(searched_as=list(map(in_words, readings(result))))
    peptide_spot = rows_of(peptides.spectrum, names)

    def by_spot(table: pd.DataFrame, columns: Columns) -> str:
        spot = rows_of(table.spectrum, names)
        return _by_spot(table, np.arange(len(table)), spot, len(names), columns)

    ions = {ion: {"words": ION_WORDS[ion], "shift": ION_SHIFTS[ion]} for ion in ION_WORDS}
    matched, unseen = np.flatnonzero(peptides.matched), _unseen(peptides, peptide_spot)
    members = {
        "fdr": _json(result.settings.fdr),
        "doubtful": _json(DOUBTFUL),
        "has_replicates": _json(bool(result.settings.replicates)),
        "ions": _json(ions),
        "sequences": _json(list(result.sequences.items())),
        "spots": by_spot(spectra, SPOT),
        "hits": by_spot(result.proteins, HIT),
        "peaks": by_spot(peaks, PEAK),
        "matches": _by_spot(peptides, matched, peptide_spot, len(names), MATCH),
        "unseen": _by_spot(peptides, unseen, peptide_spot, len(names), FORM),
        "chains": by_spot(_optional(result, "chains", CHAIN), CHAIN),
        "profiles": by_spot(_optional(result, "profiles", PROFILE), PROFILE),
    }
    return _object(members | {name: _json(value) for name, value in more.items()})


def _unseen(peptides: pd.DataFrame, spot: Ints) -> Ints:
    """The rows of the likeliest peptides of each protein that no peak matches, in that order."""
    detectability = peptides.detectability.to_numpy(float)
    is_unseen = ~peptides.matched.to_numpy(bool) & ~peptides.hidden.to_numpy(bool)
    rows = np.flatnonzero(is_unseen & (detectability >= LEAST_DETECTABILITY_SHOWN))
    rows = rows[np.argsort(-detectability[rows], kind="stable")]
    component = peptides.component.to_numpy()[rows]
    protein = spot[rows] * (component.max(initial=0) + 1) + component
    order = np.argsort(protein, kind="stable")
    rank = np.arange(len(rows)) - protein[order].searchsorted(protein[order])
    return rows[np.sort(order[rank < MOST_UNSEEN])]


def _as_in_files(values: np.ndarray) -> np.ndarray:
    """With six digits, where a picked height has seventeen."""
    scale = 10 ** (5 - np.floor(np.log10(np.abs(values).clip(1e-15, 1e5))))
    return np.rint(values * scale) / scale


def _optional(result: Identification, name: str, columns: Columns) -> pd.DataFrame:
    table = result.tables.get(name, pd.DataFrame())
    return table if {"spectrum", *columns} <= set(table) else pd.DataFrame({"spectrum": []})


def _by_spot(table: pd.DataFrame, rows: Ints, spot: Ints, n_spots: int, columns: Columns) -> str:
    """These rows in the order of the spots, and where each spot starts. `spot` is of every row."""
    order = np.argsort(spot[rows], kind="stable")
    packed = {
        name: _packed(table[name].array, rows, order, decimals)
        for name, decimals in columns.items()
        if name in table
    }
    starts = spot[rows[order]].searchsorted(np.arange(n_spots + 1))
    return _object({"starts": _integers(starts), "columns": _object(packed)})


def _packed(column: ExtensionArray, rows: Ints, order: Ints, decimals: int | None) -> str:
    """Text is written once, and whole numbers where they will do: they are shorter and quicker."""
    if column.dtype.kind not in "fiub":
        shown = column if len(rows) == len(column) and (np.diff(rows) > 0).all() else column[rows]
        places, distinct = shown.factorize(use_na_sentinel=False)
        words = distinct.to_numpy(object, na_value="").tolist()
        return _object({"cells": _integers(places[order]), "words": _json(words)})
    scale = 10 ** (decimals or 0)
    values = column.to_numpy(float, na_value=np.nan)[rows[order]] * scale
    is_known = np.isfinite(values)
    if decimals is not None or column.dtype.kind != "f":
        cells = _integers(np.rint(np.where(is_known, values, 0)).astype(np.int64), ~is_known)
    else:
        cells = _listed(ExactReals(np.where(is_known, values, np.nan), NULL))
    return _object({"cells": cells, "scale": _json(scale)})


def _json(value: object) -> str:
    """Nothing in it can end the script that holds it."""
    return str(htmlsafe_json_dumps(value, ENCODER.encode))


def _object(members: Mapping[str, str]) -> str:
    """Of values that are JSON already, under names of ours."""
    return "{" + ",".join(f'"{name}":{value}' for name, value in members.items()) + "}"


def _integers(values: Ints, is_missing: Bools | None = None) -> str:
    is_missing = np.zeros(len(values), bool) if is_missing is None else is_missing
    return _listed(Integers(values, is_missing, NULL))


def _listed(cells: Column) -> str:
    return f"[{join_rows([cells], 0, cells.length, 0, ord(',')).removesuffix(b',').decode()}]"

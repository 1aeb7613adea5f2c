"""The tables that follow from explaining every peak."""

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from msensemble.plugin import Bools, Evidence, Ints, side_by_side

from . import chains, chemistry
from .batch import NONE, Batch, batches, useful_threads
from .columns import HIT_KEY, table_of, texts
from .memory import once_for_each_search
from .peak_table import Explained, explained_peaks
from .relatives import are_relatives

PEAK_COLUMNS = {
    **{"spectrum": str, "peak": int, "explanation": str, "kind": str},
    **{"protein": str, "sequence": str, "start": "Int64", "end": "Int64", "parent_peak": "Int64"},
    **{"error_ppm": float, "q_value": float},
}


class Findings(NamedTuple):
    """Those of one batch."""

    peaks: pd.DataFrame
    chains: list[tuple[object, ...]]
    chemistry: list[chemistry.Count]


def explanation_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    explained = _explained(evidence)
    tasks: list[Callable[[], Any]] = [partial(relatives, evidence)]
    tasks += [partial(_findings, batch, peaks) for batch, peaks in explained]
    marked, *parts = side_by_side(tasks, useful_threads(evidence, evidence.spots))
    hits = [
        (spot.name, number, rank, rank == 1 and (spot.name, number) in marked)
        for spot in evidence.spots
        for number, component in enumerate(spot.components, 1)
        for rank in range(1, len(component.hits) + 1)
    ]
    return {
        "peaks": pd.concat([own.peaks for own in parts]) if parts else table_of([], PEAK_COLUMNS),
        "proteins": table_of(hits, HIT_KEY | {"relative": bool}),
        "chains": table_of([row for own in parts for row in own.chains], chains.COLUMNS),
        "chemistry": chemistry.chemistry_table(row for own in parts for row in own.chemistry),
    }


@once_for_each_search
def relatives(evidence: Evidence) -> set[tuple[str, int]]:
    """The spectrum and component of each hit whose peaks point to a relative of its entry."""
    return {
        (batch.spots[found.spot].name, found.component)
        for batch, explained in _explained(evidence)
        if batch.identified
        for found in compress(batch.identified, are_relatives(batch, explained))
    }


@once_for_each_search
def _explained(evidence: Evidence) -> list[tuple[Batch, Explained]]:
    return [(batch, explained_peaks(batch)) for batch in batches(evidence)]


def _findings(batch: Batch, explained: Explained) -> Findings:
    if not batch.identified:
        return Findings(_peak_columns(batch, explained), [], [])
    return Findings(
        _peak_columns(batch, explained),
        list(chains.chain_rows(batch, explained)),
        list(chemistry.chemistry_rows(batch, explained.sure_of_protein())),
    )


def _peak_columns(batch: Batch, explained: Explained) -> pd.DataFrame:
    """With the names and places that users know, in place of the batch's rows."""
    protein, is_foreign = explained.protein, explained.protein == NONE
    own = explained[~is_foreign]
    sequences = np.full(len(protein), "", object)
    sequences[~is_foreign] = batch.peptides(own).sequences()

    def unless(is_missing: Bools, numbers: Ints) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(numbers.astype(np.int64), is_missing.copy())

    columns = {
        "spectrum": texts([spot.name for spot in batch.spots])[batch.peaks.spot[explained.peak]],
        "peak": batch.peaks.number[explained.peak],
        "explanation": texts(explained.explanation),
        "kind": texts(explained.kind.categories)[explained.kind.codes],
        "protein": texts([*batch.accessions, ""])[protein],  # NONE is the last
        "sequence": texts(sequences),
        "start": unless(is_foreign, explained.start - batch.borders[protein]),
        "end": unless(is_foreign, explained.stop - batch.borders[protein] - 1),
        "parent_peak": unless(explained.parent == NONE, batch.peaks.number[explained.parent]),
        "error_ppm": explained.error_ppm,
        "q_value": explained.q_value,
    }
    return pd.DataFrame(columns, copy=False)

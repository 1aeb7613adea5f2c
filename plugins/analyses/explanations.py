"""The tables that follow from explaining every peak."""

import weakref
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from msensemble.plugin import Evidence, Peptides

from . import chains, chemistry
from .batch import NONE, Batch, batches
from .peak_table import explained_peaks
from .relatives import are_relatives

PEAK_COLUMNS = {
    **{"spectrum": str, "peak": int, "explanation": str, "kind": str},
    **{"protein": str, "sequence": str, "start": "Int64", "end": "Int64", "parent_peak": "Int64"},
    **{"error_ppm": float, "q_value": float},
}


_made: dict[int, dict[str, pd.DataFrame]] = {}


def explanation_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    """They are kept while the evidence lives, since the taxon analysis needs `relative` too."""
    if id(evidence) not in _made:
        _made[id(evidence)] = _tables(evidence)
        weakref.finalize(evidence, _made.pop, id(evidence))
    return dict(_made[id(evidence)])


def _tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    peak_tables, chain_rows, chemistry_rows, relatives = [], [], [], set()
    for batch in batches(evidence):
        explained = explained_peaks(batch)
        peak_tables.append(_peak_columns(batch, explained))
        if batch.identified:
            chain_rows += list(chains.chain_rows(batch, explained))
            chemistry_rows += list(chemistry.chemistry_rows(batch, explained))
            for found, is_relative in zip(
                batch.identified, are_relatives(batch, explained), strict=True
            ):
                if is_relative:
                    relatives.add((batch.spots[found.spot].name, found.component, 1))
    hits = [(listed.spot.name, listed.component, listed.rank) for listed in evidence.hits()]
    proteins = pd.DataFrame(hits, columns=["spectrum", "component", "rank"])
    return {
        "peaks": pd.concat(peak_tables) if peak_tables else _table([], PEAK_COLUMNS),
        "proteins": proteins.assign(relative=np.array([hit in relatives for hit in hits], bool)),
        "chains": _table(chain_rows, chains.COLUMNS),
        "chemistry": chemistry.with_shares(_table(chemistry_rows, chemistry.COLUMNS)),
    }


def _table(rows: Sequence[Mapping[str, object]], columns: Mapping[str, object]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _peak_columns(batch: Batch, explained: pd.DataFrame) -> pd.DataFrame:
    """With the names and places that users know, in place of the batch's rows."""
    peaks = batch.peaks[explained.peak.to_numpy()]
    own = explained[explained.protein != NONE]
    accessions = np.array(
        [batch.proteins.accession(row) for row in range(len(batch.proteins))], str
    )
    peptides = Peptides(batch.residues, own.start.to_numpy(), own.stop.to_numpy())
    parent = own.parent[own.parent != NONE]
    table = explained.assign(
        spectrum=np.array([spot.name for spot in batch.spots], object)[peaks.spot],
        peak=peaks.number,
        protein=pd.Series(accessions[own.protein], own.index, object),
        sequence=pd.Series(peptides.sequences(), own.index, object),
        start=own.start - batch.borders[own.protein],
        end=own.stop - batch.borders[own.protein] - 1,
        parent_peak=pd.Series(batch.peaks.number[parent], parent.index),
    )
    return table[list(PEAK_COLUMNS)].fillna({"protein": "", "sequence": ""}).astype(PEAK_COLUMNS)

"""Sums up a sample's chemistry: of the peptides that could show each feature, how many do."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .batch import ALKYLATED_C, Batch, Spans
from .cleavages import IRREGULARLY_CUT
from .peak_table import spans_of, sure_of_protein

COLUMNS = {"chemistry": str, "peptides": int, "possible": int}


def chemistry_rows(batch: Batch, explained: pd.DataFrame) -> Iterator[dict[str, object]]:
    """A peptide counts once in each spot, however many of its forms are there."""
    peaks = sure_of_protein(explained)
    spans = spans_of(batch, peaks)
    key, matches = batch.key(spans), batch.matches
    every, is_alkylated = np.ones(len(key), bool), ALKYLATED_C in batch.digestion.fixed
    could_show = {
        "oxidised M": batch.count(spans, "M") > 0,
        "oxidised W": batch.count(spans, "W") > 0,
        "methylated": batch.count(spans, "DE") > 0,
        "overalkylated": every & is_alkylated,
        "C not carbamidomethylated": (batch.count(spans, "C") > 0) & is_alkylated,
        "deamidated": batch.count(spans, "N") > 0,
        "pyroglutamate": batch.is_one_of(spans.start, "Q"),
        "salts": every,
        "miscleaved": every & (batch.digestion.enzyme != "unspecific cleavage"),
        IRREGULARLY_CUT: every,
    }
    by_the_search: dict[str, Spans] = {
        "oxidised M": matches[matches.n_oxidised > 0],
        "miscleaved": batch.forms[batch.forms.missed_cleavages > 0],
    }
    for topic, could in could_show.items():
        does = (peaks.topic == topic).to_numpy()
        if topic in by_the_search:
            does = does | np.isin(key, batch.key(by_the_search[topic]))
        n_showing, n_possible = len(np.unique(key[does & could])), len(np.unique(key[could]))
        yield {"chemistry": topic, "peptides": n_showing, "possible": n_possible}


def with_shares(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows[rows.possible > 0].groupby("chemistry", sort=False, as_index=False).sum()
    return table.assign(share=table.peptides / table.possible)

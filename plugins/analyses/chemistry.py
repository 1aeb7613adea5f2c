"""Sums up a sample's chemistry: of the peptides that could show each feature, how many do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from .batch import ALKYLATED_C, Batch, Spans, is_among
from .cleavages import IRREGULARLY_CUT
from .peak_table import Explained


class Count(NamedTuple):
    chemistry: str
    peptides: int
    possible: int


def chemistry_rows(batch: Batch, sure: Explained) -> Iterator[Count]:
    """A peptide counts once in each spot, however many of its forms are there."""
    stretches = batch.key(sure)
    key, first, peptide = np.unique(stretches, return_index=True, return_inverse=True)
    spans, matches = sure[first], batch.matches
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
        "miscleaved": batch.forms.plain[batch.forms.missed_cleavages > 0],
    }
    for topic, could in could_show.items():
        does = np.zeros(len(key), bool)
        does[peptide[sure.topic == topic]] = True
        if topic in by_the_search:
            does |= is_among(key, batch.key(by_the_search[topic]))
        yield Count(topic, int((does & could).sum()), int(could.sum()))


def chemistry_table(rows: Iterable[Count]) -> pd.DataFrame:
    """Summed over the batches."""
    showing, possible = Counter[str](), Counter[str]()
    for row in rows:
        if row.possible:
            showing[row.chemistry] += row.peptides
            possible[row.chemistry] += row.possible
    n_showing, n_possible = (np.array(list(own.values()), int) for own in (showing, possible))
    columns = {"peptides": n_showing, "possible": n_possible, "share": n_showing / n_possible}
    return pd.DataFrame({"chemistry": pd.Series(list(possible), dtype=str), **columns})

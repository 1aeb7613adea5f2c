"""Gathers the hypotheses of a batch, and lists the peaks that they and the search explain."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .artefacts import methionine_losses, shifted_peptides
from .batch import NONE, Batch, Spans
from .cleavages import irregular_cleavages, missed_cleavages
from .disulfides import disulfides
from .foreign import listed_masses, polymer_ladders
from .glycans import glycopeptides
from .hypotheses import Cause, Hypotheses
from .inference import Verdicts, explain
from .substitutions import substitutions
from .termini import c_termini, n_termini

OF_THE_PROTEIN = (
    *(shifted_peptides, methionine_losses, missed_cleavages, irregular_cleavages),
    *(n_termini, c_termini, glycopeptides, disulfides, substitutions),
)
FOREIGN = (listed_masses, polymer_ladders)
PEPTIDE = Cause("peptide", "peptide", rate=1.0)


def explained_peaks(batch: Batch) -> pd.DataFrame:
    """A row for each. `peak`, `parent`, `protein`, `start` and `stop` are rows of the batch's."""
    foreign = [own for source in FOREIGN for own in source(batch)]
    is_other = ~batch.is_open
    is_other[batch.matches.peak] = False
    # Background is easy to name, and would hide the errors of the rest in a shared error rate.
    parts = [_listed(explain(batch, np.flatnonzero(is_other), foreign), foreign)]
    if batch.identified:
        every = [*foreign, *(own for source in OF_THE_PROTEIN for own in source(batch))]
        parts += [
            _matched(batch),
            _listed(explain(batch, np.flatnonzero(batch.is_open), every), every),
        ]
    return pd.concat(parts, ignore_index=True)


def sure_of_protein(explained: pd.DataFrame) -> pd.DataFrame:
    """The rows that are of an identified protein, and no guess."""
    return explained[(explained.protein != NONE) & (explained.kind != "substitution")]


def spans_of(batch: Batch, rows: pd.DataFrame) -> Spans:
    return batch.spans(*(rows[name].to_numpy() for name in ("protein", "start", "stop")))


def _matched(batch: Batch) -> pd.DataFrame:
    """Of forms that share a peak, the likeliest."""
    matches = batch.matches[np.argsort(-batch.matches.detectability, kind="stable")]
    matches = matches[np.unique(matches.peak, return_index=True)[1]]
    n_peaks = len(matches.peak)
    verdicts = Verdicts(
        matches.peak,
        np.zeros(n_peaks, int),
        np.arange(n_peaks),
        matches.error,
        np.full(n_peaks, np.nan),
    )
    return _listed(verdicts, [Hypotheses.of_spans(batch, PEPTIDE, matches)])


def _listed(verdicts: Verdicts, hypotheses: Sequence[Hypotheses]) -> pd.DataFrame:
    origins = {
        name: np.full(len(verdicts.peak), NONE) for name in ("protein", "start", "stop", "parent")
    }
    for cause in np.unique(verdicts.cause):
        is_own = verdicts.cause == cause
        for name, values in hypotheses[cause].origins(verdicts.row[is_own]).items():
            origins[name][is_own] = values
    chosen = [hypotheses[cause] for cause in verdicts.cause.tolist()]
    words = [
        own.describe(row) if own.describe else own.cause.words
        for own, row in zip(chosen, verdicts.row.tolist(), strict=True)
    ]
    return pd.DataFrame(
        {
            "peak": verdicts.peak,
            "explanation": pd.Series(words, dtype=object),
            "cause": pd.Series([own.cause.words for own in chosen], dtype=object),
            "kind": pd.Series([own.cause.kind for own in chosen], dtype=object),
            "topic": pd.Series([own.cause.topic for own in chosen], dtype=object),
            **origins,
            "error_ppm": verdicts.error,
            "q_value": verdicts.q_value,
        }
    )

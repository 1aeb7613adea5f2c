"""Gathers the hypotheses of a batch, and lists the peaks that they and the search explain."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .artefacts import common_shifts, methionine_losses, opportunity, shifted_peptides, small_losses
from .batch import NONE, Batch, Spans
from .cleavages import irregular_cleavages, missed_cleavages
from .disulfides import disulfides
from .foreign import background_satellites, listed_masses, polymer_ladders
from .glycans import glycopeptides
from .hypotheses import Cause, Hypotheses
from .inference import Inference, Verdicts
from .substitutions import substitutions
from .termini import c_termini, n_termini

OF_THE_PROTEIN = (
    *(shifted_peptides, methionine_losses, small_losses, missed_cleavages, irregular_cleavages),
    *(n_termini, c_termini, glycopeptides, disulfides, substitutions),
)
FOREIGN = (listed_masses, background_satellites, polymer_ladders)
PEPTIDE = Cause("peptide", "peptide", rate=1.0)


def explained_peaks(batch: Batch) -> pd.DataFrame:
    """A row for each. `peak`, `parent`, `protein`, `start` and `stop` are rows of the batch's."""
    foreign = [own for source in FOREIGN for own in source(batch)]
    is_other = ~batch.is_open
    is_other[batch.matches.peak] = False
    # Background is easy to name, and would hide the errors of the rest in a shared error rate.
    others = Inference(batch, np.flatnonzero(is_other))
    others.add(foreign)
    parts = [_listed(others.verdicts(), others.hypotheses)]
    if batch.identified:
        unmatched = Inference(batch, np.flatnonzero(batch.is_open))
        unmatched.add([*foreign, *(own for source in OF_THE_PROTEIN for own in source(batch))])
        unmatched.add(_second_shifts(batch, _listed(unmatched.verdicts(), unmatched.hypotheses)))
        parts += [_matched(batch), _listed(unmatched.verdicts(), unmatched.hypotheses)]
    return pd.concat(parts, ignore_index=True)


def sure_of_protein(explained: pd.DataFrame) -> pd.DataFrame:
    """The rows that are of an identified protein, and no guess."""
    return explained[(explained.protein != NONE) & (explained.kind != "substitution")]


def spans_of(batch: Batch, rows: pd.DataFrame) -> Spans:
    return batch.spans(*(rows[name].to_numpy() for name in ("protein", "start", "stop")))


def _second_shifts(batch: Batch, explained: pd.DataFrame) -> list[Hypotheses]:
    """The commonest shifts, on top of an explanation of another topic."""
    firsts = sure_of_protein(explained)
    peak, words = firsts.peak.to_numpy(), firsts.explanation.tolist()
    calculated = batch.peaks.mz[peak] / (1 + 1e-6 * firsts.error_ppm.to_numpy())
    spans = replace(spans_of(batch, firsts), mz=calculated)
    return [
        Hypotheses.of_spans(
            batch,
            shift.cause,
            spans,
            weight=opportunity(batch, spans, shift)
            * batch.prominence_of(peak)
            * (firsts.topic != shift.cause.topic).to_numpy(),
            shift=batch.mass(shift.formula),
            parent=peak,
            describe=partial(_both, words, shift.cause.words),
        )
        for shift in common_shifts(batch)
    ]


def _both(firsts: list[str], second: str, row: int) -> str:
    return f"{firsts[row]}, {second}"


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

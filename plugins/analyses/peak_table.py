"""Gathers the hypotheses of a batch, and lists the peaks that they and the search explain."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from msensemble.plugin import Floats, Ints, side_by_side

from .artefacts import common_shifts, methionine_losses, opportunity, shifted_peptides, small_losses
from .batch import NONE, Batch, Rows, Spans, first_of_each
from .cleavages import irregular_cleavages, missed_cleavages
from .disulfides import disulfides
from .foreign import background_satellites, listed_masses, polymer_ladders
from .glycans import glycopeptides
from .hypotheses import Cause, Hypotheses
from .inference import Inference, Trial, Verdicts
from .substitutions import substitutions
from .termini import c_termini, n_termini

OF_THE_PROTEIN = (
    *(shifted_peptides, methionine_losses, small_losses, missed_cleavages, irregular_cleavages),
    *(n_termini, c_termini, glycopeptides, disulfides, substitutions),
)
FOREIGN = (listed_masses, background_satellites, polymer_ladders)
PEPTIDE = Cause("peptide", "peptide", rate=1.0)

Source = Callable[[Batch], Iterable[Hypotheses]]
Judged = tuple[Verdicts, list[Hypotheses]]  # and the hypotheses that their `cause` counts


@dataclass(frozen=True)
class Explained(Rows):
    """A row for each peak. The numbers are rows and places of the batch, or NONE."""

    peak: Ints
    explanation: Any  # an array of strings
    cause: Any  # its words, as a `pd.Categorical`; and likewise its kind and topic
    kind: Any
    topic: Any
    protein: Ints
    start: Ints
    stop: Ints
    parent: Ints
    error_ppm: Floats
    q_value: Floats

    def sure_of_protein(self) -> "Explained":
        """The rows that are of an identified protein, and no guess."""
        return self[(self.protein != NONE) & (self.kind != "substitution")]


def explained_peaks(batch: Batch) -> Explained:
    is_other = ~batch.is_open
    is_other[batch.matches.peak] = False
    foreign = list(chain(*_for_each(FOREIGN, lambda source: list(source(batch)), batch)))
    # Background is easy to name, and would hide the errors of the rest in a shared error rate.
    others = partial(_of_others, batch, np.flatnonzero(is_other), foreign)
    if not batch.identified:
        return _listed(*others())
    unmatched = Inference(batch, np.flatnonzero(batch.is_open))
    sources = [lambda _: foreign, *OF_THE_PROTEIN]
    by_source = _for_each(sources, lambda source: list(map(unmatched.trial, source(batch))), batch)
    tasks = [others, partial(_of_matches, batch), partial(_of_unmatched, unmatched, by_source)]
    parts, hypotheses = [], list[Hypotheses]()
    for verdicts, own in side_by_side(tasks, batch.threads):
        parts.append(replace(verdicts, cause=verdicts.cause + len(hypotheses)))
        hypotheses += own
    return _listed(Verdicts.joined(parts), hypotheses)


def _for_each(sources: Sequence[Source], work: Callable[[Source], Any], batch: Batch) -> list[Any]:
    return side_by_side([partial(work, source) for source in sources], batch.threads)


def _of_others(batch: Batch, rows: Ints, foreign: Sequence[Hypotheses]) -> Judged:
    inference = Inference(batch, rows)
    return _judged(inference, list(map(inference.trial, foreign)))


def _of_unmatched(inference: Inference, by_source: Sequence[Sequence[Trial]]) -> Judged:
    trials = list(chain(*by_source))
    firsts = _listed(*_judged(inference, trials)).sure_of_protein()
    trials += map(inference.trial, _second_shifts(inference.batch, firsts))
    return _judged(inference, trials)


def _judged(inference: Inference, trials: Sequence[Trial]) -> Judged:
    return inference.verdicts(trials), [own.hypotheses for own in trials]


def _second_shifts(batch: Batch, firsts: Explained) -> list[Hypotheses]:
    """The commonest shifts, on top of an explanation of another topic."""
    calculated = batch.peaks.mz[firsts.peak] / (1 + 1e-6 * firsts.error_ppm)
    spans = Spans(firsts.protein, firsts.start, firsts.stop, calculated)
    return [
        Hypotheses.of_spans(
            batch,
            shift.cause,
            spans,
            weight=opportunity(batch, spans, shift)
            * batch.prominence_of(firsts.peak)
            * (firsts.topic != shift.cause.topic),
            shift=batch.mass(shift.formula),
            parent=firsts.peak,
            describe=partial(_both, firsts.explanation, shift.cause.words),
        )
        for shift in common_shifts(batch)
    ]


def _both(firsts: Any, second: str, rows: list[int]) -> list[str]:
    return [f"{first}, {second}" for first in firsts[rows]]


def _of_matches(batch: Batch) -> Judged:
    """Of forms that share a peak, the likeliest."""
    matches = batch.matches
    rows = first_of_each(matches.peak, matches.detectability)
    cause, q_value = np.zeros(len(rows), int), np.full(len(rows), np.nan)
    verdicts = Verdicts(matches.peak[rows], cause, rows, matches.error[rows], q_value)
    return verdicts, [Hypotheses.of_spans(batch, PEPTIDE, matches)]


def _listed(verdicts: Verdicts, hypotheses: Sequence[Hypotheses]) -> Explained:
    causes, n_peaks = [own.cause for own in hypotheses], len(verdicts.peak)
    origins = {name: np.full(n_peaks, NONE) for name in ("protein", "start", "stop", "parent")}
    words = np.empty(n_peaks, object)
    by_cause = np.argsort(verdicts.cause, kind="stable")
    borders = np.cumsum(np.bincount(verdicts.cause, minlength=len(causes)))
    for own, places in zip(hypotheses, np.split(by_cause, borders), strict=False):
        if len(rows := verdicts.row[places]):
            words[places] = own.describe(rows.tolist()) if own.describe else own.cause.words
            for name, values in own.origins(rows).items():
                origins[name][places] = values

    def of_each_peak(of_causes: list[str]) -> pd.Categorical:
        codes, distinct = pd.factorize(np.array(of_causes, object))
        return pd.Categorical.from_codes(codes[verdicts.cause], pd.Index(distinct, object))

    return Explained(
        peak=verdicts.peak,
        explanation=words,
        cause=of_each_peak([cause.words for cause in causes]),
        kind=of_each_peak([cause.kind for cause in causes]),
        topic=of_each_peak([cause.topic for cause in causes]),
        **origins,
        error_ppm=verdicts.error,
        q_value=verdicts.q_value,
    )

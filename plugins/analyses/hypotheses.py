"""A hypothesis is an m/z at which some cause would put a peak in one spot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from msensemble.plugin import Floats, Ints

from .batch import OXIDISED_M, Batch, Spans

SHARED_ERROR = 0.4  # the slope of such a peak's error on its parent's, on the reflector plate

Describe = Callable[[list[int]], Sequence[str]]  # the words for these rows of some hypotheses


@dataclass(frozen=True)
class Cause:
    words: str  # the column `explanation`
    kind: str
    rate: float  # peaks for each unit of weight, before the batch is seen
    blur: float = 0.0  # ppm by which such peaks lie off the calibration of peptides
    topic: str = ""  # the row of chemistry.tsv to which it counts


@dataclass(frozen=True)
class Hypotheses:
    """Those of one cause."""

    cause: Cause
    spot: Ints
    mz: Floats
    weight: Floats  # the opportunity, such as the number of residues that could react
    spans: Spans | None = None  # the peptide, if it is of an identified protein
    parent: Ints | None = None  # the matched peak that it derives from
    describe: Describe | None = None  # in place of the cause's words
    lean: Floats | None = None  # ppm by which the peak is expected above `mz`

    @classmethod
    def of_spans(
        cls,
        batch: Batch,
        cause: Cause,
        spans: Spans,
        weight: Floats | float = 1.0,
        shift: Floats | float = 0.0,
        parent: Ints | None = None,
        describe: Describe | None = None,
    ) -> Self:
        spot = batch.spot_of_protein[spans.protein]
        weights = np.broadcast_to(weight, len(spot)).astype(float, copy=False)
        return cls(cause, spot, spans.mz + shift, weights, spans, parent, describe)

    @classmethod
    def of_matches(
        cls, batch: Batch, cause: Cause, weight: Floats | float, shift: Floats | float
    ) -> Self:
        """A weaker peak beside each matched one, with which it shares a part of its mass error."""
        matches = batch.matches
        own = cls.of_spans(batch, cause, matches, weight * batch.prominence, shift, matches.peak)
        return replace(own, lean=SHARED_ERROR * matches.error)

    @classmethod
    def of_new_peptides(
        cls, batch: Batch, cause: Cause, spans: Spans, weight: Floats | float = 1.0
    ) -> Self:
        """Each stretch as it is and, if the search allowed that, with an oxidised methionine."""
        n_plain = len(spans.mz)
        may_oxidise = (batch.count(spans, "M") > 0) & (OXIDISED_M in batch.digestion.variable)
        weights, rows = weight / (1 + may_oxidise), np.flatnonzero(may_oxidise)
        oxidised = spans.plain[rows]
        oxidised = replace(oxidised, mz=oxidised.mz.astype(float) + batch.mass("O"))
        return cls.of_spans(
            batch,
            cause,
            Spans.joined([spans.plain, oxidised]),
            np.concatenate([weights, weights[rows]]),
            describe=lambda shown: [cause.words + ", oxidised M" * (n >= n_plain) for n in shown],
        )

    def only(self, rows: Ints) -> "Hypotheses":
        """These rows, numbered anew, so that the memory of the others can be used again."""
        describe = self.describe
        return Hypotheses(
            self.cause,
            self.spot[rows],
            self.mz[rows],
            self.weight[rows],
            self.spans and self.spans.plain[rows],
            None if self.parent is None else self.parent[rows],
            describe and (lambda shown: describe(rows[shown].tolist())),
        )

    def origins(self, rows: Ints) -> dict[str, Ints]:
        """Where these rows come from, as far as that applies."""
        spans = self.spans
        columns = (
            {"protein": spans.protein, "start": spans.start, "stop": spans.stop} if spans else {}
        )
        if self.parent is not None:
            columns["parent"] = self.parent
        return {name: column[rows] for name, column in columns.items()}

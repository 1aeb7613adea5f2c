"""A hypothesis is an m/z at which some cause would put a peak in one spot."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from msensemble.plugin import Floats, Ints

from .batch import NONE, OXIDISED_M, Batch, Spans

SHARED_ERROR = 0.4  # the slope of such a peak's error on its parent's, on the reflector plate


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
    describe: Callable[[int], str] | None = None  # for a row, in place of the cause's words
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
        describe: Callable[[int], str] | None = None,
    ) -> Self:
        spot = batch.spot_of_protein[spans.protein]
        weights = np.broadcast_to(weight, len(spot)).astype(float)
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
        rows = np.concatenate([np.arange(n_plain), np.flatnonzero(may_oxidise)])
        return cls.of_spans(
            batch,
            cause,
            spans[rows],
            (weight / (1 + may_oxidise))[rows],
            shift=batch.mass("O") * (np.arange(len(rows)) >= n_plain),
            describe=lambda row: cause.words + ", oxidised M" * (row >= n_plain),
        )

    def origins(self, rows: Ints) -> dict[str, Ints]:
        """Where these rows come from, with NONE for what does not apply."""
        none = np.full(len(rows), NONE)
        return {
            "protein": self.spans.protein[rows] if self.spans else none,
            "start": self.spans.start[rows] if self.spans else none,
            "stop": self.spans.stop[rows] if self.spans else none,
            "parent": none if self.parent is None else self.parent[rows],
        }

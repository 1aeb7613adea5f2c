"""Common N-glycans, on peptides that hold a sequon."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .batch import Batch
from .hypotheses import Cause, Hypotheses

SUGARS = ("C8H13N1O5", "C6H10O5", "C6H10O4", "C11H17N1O8")  # in the order of `Glycan`
RATE = 0.02  # a guess: most sequons are of proteins that are not glycosylated


class Glycan(NamedTuple):
    hexnac: int
    hexose: int
    fucose: int = 0
    sialic_acid: int = 0


# By the names that they have on antibodies.
COMMON = {
    "G0F": Glycan(4, 3, fucose=1),
    "G1F": Glycan(4, 4, fucose=1),
    "G2F": Glycan(4, 5, fucose=1),
}
RARER = {
    "G0": Glycan(4, 3),
    "G1": Glycan(4, 4),
    "G2": Glycan(4, 5),
    "G0F-N": Glycan(3, 3, fucose=1),
    "G2S1": Glycan(4, 5, sialic_acid=1),
    "G2S2": Glycan(4, 5, sialic_acid=2),
    "G2FS1": Glycan(4, 5, fucose=1, sialic_acid=1),
    "Man3F": Glycan(2, 3, fucose=1),
    **{f"Man{n}": Glycan(2, n) for n in (3, 5, 6, 7, 8, 9)},
}
RARER_WEIGHT = 0.25


def glycopeptides(batch: Batch) -> Iterator[Hypotheses]:
    """The sequon, N-X-S or N-X-T with X not P, may reach past the peptide's end."""
    asparagine = np.flatnonzero(batch.residues == ord("N"))
    sequon = asparagine[
        batch.is_one_of(asparagine + 2, "ST") & ~batch.is_one_of(asparagine + 1, "P")
    ]
    spans, n_missed = batch.wide_digest
    has_sequon = sequon.searchsorted(spans.stop) > sequon.searchsorted(spans.start)
    rows = np.flatnonzero(has_sequon & (n_missed <= batch.digestion.missed_cleavages))

    glycans = COMMON | RARER
    names = list(glycans)
    masses = np.array(list(glycans.values())) @ np.array([batch.mass(sugar) for sugar in SUGARS])
    row, glycan = np.repeat(rows, len(names)), np.tile(np.arange(len(names)), len(rows))
    yield Hypotheses.of_spans(
        batch,
        Cause("N-glycan", "glycan", RATE),
        spans[row],
        weight=np.where(glycan < len(COMMON), 1, RARER_WEIGHT) / (1 + n_missed[row]) ** 2,
        shift=masses[glycan],
        describe=lambda shown: [f"N-glycan {names[own]}" for own in glycan[shown]],
    )

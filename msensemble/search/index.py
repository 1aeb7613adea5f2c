"""Every peptide form of a database in order of mass, with what the model predicts for it."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..errors import InputError
from ..intensity.model import PeptideModel
from ..intensity.predictor import default_model
from ..peptides.digestion import Digest, Digestion, protein_parts
from ..peptides.fasta import Proteins
from ..peptides.properties import protein_masses
from ..progress import Progress, silent
from ..threads import thread_map

MOST_FORMS = 200_000_000
ODDS_WITHOUT_MODEL = 0.25
# A protein's forms are tallied on this grid, so that a sum over all of them is one dot product.
LOG_ODDS_GRID = np.linspace(-9, 3, 25)
ENVELOPE_STEP = 25.0  # Da


@dataclass(frozen=True)
class PeptideIndex:
    proteins: Proteins
    protein_mass: Floats  # (proteins,), Da
    odds_tally: Floats  # (proteins, LOG_ODDS_GRID)
    mz: Floats  # (forms,), rising
    protein: Ints  # (forms,)
    odds: Floats  # (forms,): of being seen
    share: Floats  # (forms,): the chance that a peak of its protein is this form
    log_intensity: Floats  # (forms,)
    envelope: Floats  # the odds of all forms, summed for each ENVELOPE_STEP

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {**vars(self), **vars(self.proteins)}
        return {name: array for name, array in arrays.items() if name != "proteins"}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        proteins = Proteins(*(arrays[field.name] for field in fields(Proteins)))
        return cls(proteins, *(arrays[field.name] for field in fields(cls)[1:]))

    def between(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """The first form at or above each low m/z, and the first above each high one."""
        # With another type of key, NumPy would convert the whole index.
        return (
            self.mz.searchsorted(low.astype(np.float32)),
            self.mz.searchsorted(high.astype(np.float32), "right"),
        )

    def proteins_with_all(self, mz: Floats) -> set[int]:
        """The proteins that have a form of each of these very masses."""
        first, last = self.between(mz * (1 - 1.5e-7), mz * (1 + 1.5e-7))
        spans = sorted(zip(first.tolist(), last.tolist(), strict=True), key=lambda s: s[1] - s[0])
        found = set(self.protein[slice(*spans[0])].tolist())
        for span in spans[1:]:
            if len(found) > 1:
                found.intersection_update(self.protein[slice(*span)].tolist())
        return found


def predict_forms(digest: Digest, model: PeptideModel | None) -> tuple[Floats, Floats]:
    """Each form's log odds of being seen, and its log intensity."""
    log_odds = np.full(len(digest.mz), np.log(ODDS_WITHOUT_MODEL), np.float32)
    log_intensity = np.zeros_like(log_odds)
    if model is not None and "detectability" in model.heads:
        log_odds, log_intensity = model.predict(digest.peptides, ["detectability", "intensity"])
    elif model is not None:
        (log_odds,) = default_model().predict(digest.peptides, ["detectability"])
        (log_intensity,) = model.predict(digest.peptides, ["intensity"])
    # Forms of a peptide that the model cannot tell apart share its odds.
    alike = digest.parent.astype(np.uint64) << 32 | log_odds.view(np.uint32)
    _, form_class, sizes = np.unique(alike, return_inverse=True, return_counts=True)
    shared = np.minimum(log_odds, LOG_ODDS_GRID[-1]) - np.log(sizes)[form_class]
    return np.maximum(shared, LOG_ODDS_GRID[0]), log_intensity


def _tally(log_odds: Floats, protein: Ints, n_proteins: int) -> Floats:
    """Splits each form between the two nearest points of the grid."""
    width = len(LOG_ODDS_GRID)
    position = (log_odds - LOG_ODDS_GRID[0]) / (LOG_ODDS_GRID[1] - LOG_ODDS_GRID[0])
    below = np.minimum(position.astype(int), width - 2)
    cell, above = protein * width + below, position - below
    size = n_proteins * width
    tally = np.bincount(cell, 1 - above, size) + np.bincount(cell + 1, above, size)
    return tally.reshape(n_proteins, width).astype(np.float32)


def cautious_odds(odds: Floats) -> Floats:
    """For shortlisting, which must not lose a protein on an instrument unlike the model's."""
    return ODDS_WITHOUT_MODEL * (odds / ODDS_WITHOUT_MODEL) ** 0.5


def _shares(odds: Floats, protein: Ints) -> Floats:
    """They add up to less than 1, and much less for a protein with too few peptides to show."""
    weight = cautious_odds(odds)
    return (weight / (np.bincount(protein, weight) + 3)[protein]).astype(np.float32)


def build_index(
    proteins: Proteins,
    digestion: Digestion,
    model: PeptideModel | None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> PeptideIndex:
    n_steps = int(digestion.mass_range[1] / ENVELOPE_STEP) + 1

    def index_part(part: slice) -> dict[str, NDArray[Any]]:
        digest = digestion.digest(proteins, part)
        log_odds, log_intensity = predict_forms(digest, model)
        odds = np.exp(log_odds)
        return {
            "protein_mass": protein_masses(proteins, part),
            "odds_tally": _tally(log_odds, digest.protein - part.start, part.stop - part.start),
            "mz": digest.mz.astype(np.float32),
            "protein": digest.protein.astype(np.int32),
            "odds": odds.astype(np.float32),
            "share": _shares(odds, digest.protein - part.start),
            "log_intensity": log_intensity.astype(np.float16),
            "envelope": np.bincount(
                (digest.mz / ENVELOPE_STEP).astype(int), odds / (1 + odds), n_steps
            )[None],
        }

    parts, pieces, n_forms = protein_parts(proteins), [], 0
    for piece in progress(thread_map(index_part, parts, n_jobs), len(parts), "Indexing"):
        pieces.append(piece)
        n_forms += len(piece["mz"])
        if n_forms > MOST_FORMS:
            raise InputError(f"the digest has more than the limit of {MOST_FORMS:,} peptide forms")
    if not n_forms:
        raise InputError("the database has no peptide within the mass range")
    columns = {name: np.concatenate([p.pop(name) for p in pieces]) for name in list(pieces[0])}
    # Positive floats sort as their bits do, and sorting integers is far quicker than argsort.
    keys = columns["mz"].view(np.uint32).astype(np.int64) << 32 | np.arange(n_forms)
    keys.sort()
    keys &= 0xFFFFFFFF
    for name in ("mz", "protein", "odds", "share", "log_intensity"):
        columns[name] = columns[name][keys]
    columns["envelope"] = columns["envelope"].sum(axis=0)
    return PeptideIndex(proteins, **columns)

"""Digests a database, predicts for every form, and sorts the forms by mass."""

import hashlib
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..errors import InputError
from ..peptides.digestion import Digest, Digestion, protein_parts
from ..peptides.enzymes import UNSPECIFIC
from ..peptides.fasta import Proteins
from ..peptides.properties import protein_masses
from ..progress import Progress, silent
from ..threads import thread_map
from .forms import FormModel
from .index import (
    CELLS_PER_DA,
    ENVELOPE_STEP,
    LOG_ODDS_GRID,
    ODDS_WITHOUT_MODEL,
    PeptideIndex,
    cautious_odds,
    tally_odds,
)
from .response import form_kinds

MOST_FORMS = 200_000_000
# Added to a protein's summed odds, so that one with too few peptides to show gets small shares.
SPARE_ODDS = 3


def build_index(
    proteins: Proteins,
    digestion: Digestion,
    model: FormModel | None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> PeptideIndex:
    _refuse_vast_digest(proteins, digestion)
    parts, pieces, n_forms = protein_parts(proteins), [], 0
    index_part = partial(_index_part, proteins, digestion, model)
    for piece in progress(thread_map(index_part, parts, n_jobs), len(parts), "Indexing"):
        pieces.append(piece)
        n_forms += len(piece["protein"])
        if n_forms > MOST_FORMS:
            raise InputError(f"the digest has more than the limit of {MOST_FORMS:,} peptide forms")
    if not n_forms:
        raise InputError("the database has no peptide within the mass range")

    def joined(name: str) -> tuple[str, NDArray[Any]]:
        return name, np.concatenate([piece.pop(name) for piece in pieces])

    def by_mass(name: str) -> tuple[str, NDArray[Any]]:
        return name, arrays[name].take(row)

    arrays = dict(thread_map(joined, list(pieces[0]), n_jobs))
    arrays["first_form"] = arrays["protein"].searchsorted(np.arange(len(proteins) + 1, dtype="i4"))
    arrays["odds"] = arrays["form_odds"]
    mz, row = _in_rising_order(arrays["form_mz"].astype(np.float32))
    arrays.update(list(thread_map(by_mass, ["protein", "share", "odds"], n_jobs)))
    edges = np.arange(int(mz[-1] * CELLS_PER_DA) + 1, dtype=np.float32) / CELLS_PER_DA
    arrays |= {
        "first_in_cell": np.append(mz.searchsorted(edges), len(mz)),
        "row": row,
        "mz": mz,
        "envelope": arrays["envelope"].sum(axis=0),
        "form_modification_names": np.array(digestion.variable, str),
        "checksum": np.array([database_checksum(proteins)]),
    }
    return PeptideIndex.from_arrays(arrays | vars(proteins))


def _refuse_vast_digest(proteins: Proteins, digestion: Digestion) -> None:
    """Before the work starts, for the rules that give many times the usual peptides."""
    if not digestion.semi_specific and digestion.enzyme != UNSPECIFIC:
        return
    if (n_forms := digestion.estimate_forms(proteins)) > MOST_FORMS:
        raise InputError(
            f"the digest would have about {n_forms:,} peptide forms, more than the limit of "
            f"{MOST_FORMS:,}; cut specifically, or search a smaller database"
        )


def database_checksum(proteins: Proteins) -> str:
    """The same for a gzipped, renamed or rewrapped copy of the FASTA files."""
    return hashlib.sha256(proteins.header_bytes.tobytes() + proteins.residues.tobytes()).hexdigest()


def _in_rising_order(mz: Floats) -> tuple[Floats, Ints]:
    """The masses sorted, and the row that each came from.

    Positive floats sort as their bits do, and sorting integers is far quicker than argsort.
    """
    keys = np.left_shift(mz.view(np.uint32), 32, dtype=np.int64)
    keys |= np.arange(len(mz), dtype=np.uint32)
    keys.sort()
    row = keys.astype(np.uint32)
    keys >>= 32
    return keys.astype(np.uint32).view(np.float32), row


def _index_part(
    proteins: Proteins, digestion: Digestion, model: FormModel | None, part: slice
) -> dict[str, NDArray[Any]]:
    digest = digestion.digest(proteins, part)
    digest = digest[np.argsort(digest.protein, kind="stable")]
    peptides, in_part = digest.peptides, digest.protein - part.start
    before_protein = proteins.borders[digest.protein] - proteins.borders[part.start]
    log_odds, log_intensity = _predict(digest, model)
    odds = np.exp(log_odds)
    weight = cautious_odds(odds)
    counts = np.array([peptides.modifications[name] for name in digestion.variable], np.uint8)
    n_steps = int(digestion.mass_range[1] / ENVELOPE_STEP) + 1
    step = (digest.mz / ENVELOPE_STEP).astype(int)
    return {
        "form_start": (peptides.starts - before_protein).astype(np.int32),
        "form_length": peptides.lengths.astype(np.int16),
        "form_missed_cleavages": digest.missed_cleavages,
        "form_mz": digest.mz,
        "form_odds": odds.astype(np.float32),
        "form_log_intensity": log_intensity.astype(np.float16),
        "form_modification_counts": counts.reshape(len(digestion.variable), len(odds)).T,
        "kind": form_kinds(peptides, digest.missed_cleavages),
        "protein_mass": protein_masses(proteins, part),
        "odds_tally": tally_odds(log_odds, in_part, part.stop - part.start),
        "protein": digest.protein.astype(np.int32),
        "share": (weight / (np.bincount(in_part, weight) + SPARE_ODDS)[in_part]).astype(np.float32),
        "envelope": np.bincount(step, odds / (1 + odds), n_steps)[None],
    }


def _predict(digest: Digest, model: FormModel | None) -> tuple[Floats, Floats]:
    """Each form's log odds of being seen, and its log intensity."""
    log_odds: Floats = np.full(len(digest.mz), np.log(ODDS_WITHOUT_MODEL), np.float32)
    log_intensity = np.zeros_like(log_odds)
    if model is not None:
        log_odds, log_intensity = model.predict(digest.peptides)
    # Forms of a peptide that the model cannot tell apart share its odds.
    alike = digest.parent.astype(np.uint64) << 32 | log_odds.view(np.uint32)
    _, form_class, sizes = np.unique(alike, return_inverse=True, return_counts=True)
    shared = np.minimum(log_odds, LOG_ODDS_GRID[-1]) - np.log(sizes)[form_class]
    return np.maximum(shared, LOG_ODDS_GRID[0]), log_intensity

"""Digests a database, predicts for every form, and sorts the forms by mass."""

import hashlib
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import indexing as kernels
from ..arrays import Floats
from ..errors import InputError
from ..peptides.digestion import Digest, Digestion, protein_parts
from ..peptides.enzymes import UNSPECIFIC
from ..peptides.fasta import Proteins
from ..peptides.properties import protein_masses
from ..progress import Progress, silent
from ..threads import chunks, thread_map
from .column_store import ColumnsInMemory, ColumnStore
from .forms import FormModel
from .index import (
    CELLS_PER_DA,
    ENVELOPE_STEP,
    LOG_ODDS_GRID,
    ODDS_WITHOUT_MODEL,
    PeptideIndex,
    cautious_odds,
)
from .response import form_kinds

MOST_FORMS = 200_000_000
# Added to a protein's summed odds, so that one with too few peptides to show gets small shares.
SPARE_ODDS = 3
FORMS_PER_CHUNK = 1 << 17  # whose columns stay in the processor's cache

Columns = dict[str, NDArray[Any]]


class _Part(NamedTuple):
    """What a run of proteins adds to the index."""

    columns: Columns  # rows that are stored as they are
    n_forms: NDArray[np.int64]  # of each protein
    summed_odds: Floats  # of each protein: the `cautious_odds` of its forms
    envelope: Floats


def build_index(
    proteins: Proteins,
    digestion: Digestion,
    model: FormModel | None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> PeptideIndex:
    """The index, held in memory."""
    store = ColumnsInMemory()
    write_index(store, proteins, digestion, model, n_jobs, progress)
    return PeptideIndex.from_arrays(store.columns())


def write_index(
    store: ColumnStore,
    proteins: Proteins,
    digestion: Digestion,
    model: FormModel | None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> None:
    """Fills the store, piece by piece, with the arrays of `PeptideIndex.from_arrays`."""
    _refuse_vast_digest(proteins, digestion)
    store.append(**vars(proteins), checksum=np.array([database_checksum(proteins)]))
    # From here on the store's copy serves, so that the caller's can be freed.
    proteins = Proteins(**{name: store.column(name) for name in vars(proteins)})
    runs, index_part = protein_parts(proteins), partial(_index_part, proteins, digestion, model)
    parts, n_forms = [], 0
    for part in progress(thread_map(index_part, runs, n_jobs), len(runs), "Indexing"):
        n_forms += part.n_forms.sum()
        if n_forms > MOST_FORMS:
            raise InputError(f"the digest has more than the limit of {MOST_FORMS:,} peptide forms")
        store.append(**part.columns)
        parts.append(part._replace(columns={}))
    if not n_forms:
        raise InputError("the database has no peptide within the mass range")

    store.append(
        form_modification_names=np.array(digestion.variable, str),
        first_form=np.concatenate([[0], *(part.n_forms for part in parts)]).cumsum(),
        envelope=np.sum([part.envelope for part in parts], axis=0),
    )
    _write_in_order_of_mass(store, np.concatenate([part.summed_odds for part in parts]), n_jobs)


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
    digest = hashlib.sha256(proteins.header_bytes.data)
    digest.update(proteins.residues.data)
    return digest.hexdigest()


def _write_in_order_of_mass(store: ColumnStore, summed_odds: Floats, n_jobs: int | None) -> None:
    keys = kernels.sort_keys(store.column("form_mz"))
    keys.sort()  # sorting integers is far quicker than argsort
    reader = kernels.KeyReader(store.column("form_odds"), store.column("first_form"))
    all_odds = (summed_odds + SPARE_ODDS).astype(np.float32)

    def columns_of(chunk: slice) -> Columns:
        mz, _, protein, odds = reader.read(keys[chunk])
        share = cautious_odds(odds) / all_odds.take(protein)
        return {"mz": mz, "protein": protein, "share": share}

    for columns in thread_map(columns_of, chunks(len(keys), FORMS_PER_CHUNK), n_jobs):
        store.append(**columns)
    mz = store.column("mz")
    edges = np.arange(int(mz[-1] * CELLS_PER_DA) + 1, dtype=np.float32) / CELLS_PER_DA
    store.append(first_in_cell=np.append(mz.searchsorted(edges), len(mz)))


def _index_part(
    proteins: Proteins, digestion: Digestion, model: FormModel | None, run: slice
) -> _Part:
    digest = digestion.digest(proteins, run)
    peptides = digest.peptides
    first_form = digest.protein.searchsorted(np.arange(run.start, run.stop + 1))
    n_forms = np.diff(first_form)
    before_protein = (proteins.borders[run] - proteins.borders[run.start]).repeat(n_forms)
    log_odds, log_intensity = _predict(digest, model)
    odds = np.exp(log_odds)
    counts = np.array([peptides.modifications[name] for name in digestion.variable], np.uint8)
    columns: Columns = {
        "form_start": (peptides.starts - before_protein).astype(np.int32),
        "form_length": peptides.lengths.astype(np.int16),
        "form_missed_cleavages": digest.missed_cleavages,
        "form_mz": digest.mz,
        "form_odds": odds.astype(np.float32),
        "form_log_intensity": log_intensity.astype(np.float16),
        "form_modification_counts": counts.reshape(len(digestion.variable), len(odds)).T,
        "kind": form_kinds(peptides, digest.missed_cleavages),
        "protein_mass": protein_masses(proteins, run),
        "odds_tally": kernels.tally_on_grid(log_odds, first_form, LOG_ODDS_GRID).astype(np.float32),
    }
    n_steps = int(digestion.mass_range[1] / ENVELOPE_STEP) + 1
    return _Part(
        columns,
        n_forms,
        summed_odds=kernels.sum_runs(cautious_odds(odds), first_form),
        envelope=kernels.expected_by_step(digest.mz, odds, ENVELOPE_STEP, n_steps),
    )


def _predict(digest: Digest, model: FormModel | None) -> tuple[Floats, Floats]:
    """Each form's log odds of being seen, and its log intensity."""
    log_odds: Floats = np.full(len(digest.mz), np.log(ODDS_WITHOUT_MODEL), np.float32)
    log_intensity = np.zeros_like(log_odds)
    if model is not None:
        log_odds, log_intensity = model.predict(digest.peptides)
    # Forms of a peptide that the model cannot tell apart share its odds.
    log_odds = np.ascontiguousarray(log_odds, np.float32)
    return kernels.shared_log_odds(log_odds, digest.parent, *LOG_ODDS_GRID[[0, -1]]), log_intensity

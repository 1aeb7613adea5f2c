"""Ranks each protein's peptides as targets for an SRM or PRM assay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, product
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..io.table_writer import one_line
from ..peptides.chemistry import PROTON, find_modification, residue_masses
from ..peptides.cleavage import Cleavage
from ..peptides.digestion import Digest, Digestion, protein_parts
from ..peptides.fasta import Proteins
from ..peptides.notation import describe_forms
from ..peptides.sequences import N_LETTERS, Peptides, letter_table
from ..peptides.sites import count_sites
from ..threads import thread_map
from .applicability import TRYPTIC_SHARE, USUALLY_FIXED, checksums, ends_in_k_or_r
from .held_out import find_sorted
from .model import PeptideModel
from .prediction_columns import prediction_columns

# Where it differs from a search's: an assay wants one form of a fully cleaved peptide.
ASSAY_DIGESTION = {"missed_cleavages": 0, "variable": (), "methionine_loss": False}
CHARGES = (2, 3)
LIABILITIES = ("M", "C", "N-terminal Q", "NG", "ragged end", "missed cleavage")
LEAST_TRYPTIC_SHARE = 0.8  # of a model that knows trypsin only; other ends are the proteins' own
MOST_FORMS = 50_000_000  # of the targets, and of the background; the human proteome has 500,000


def assay_digestion(options: Mapping[str, Any]) -> Digestion:
    """From fields of `Digestion`. One modification may be given as plain text."""
    given = {**ASSAY_DIGESTION, **options}
    for name in {"fixed", "variable"} & set(given):
        given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name])
    return Digestion(**given)


def ranked_targets(
    proteins: Proteins,
    model: PeptideModel,
    digestion: Digestion,
    background: Proteins | None = None,
    top: int | None = None,
    n_jobs: int | None = None,
) -> Iterator[pd.DataFrame]:
    """Pieces of one table, so that a proteome is never held whole."""
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, not {top}")
    others = [_without_targets(background, proteins)] if background else []
    sharing = SharedPeptides.among([proteins, *others], digestion, n_jobs)

    def ranked(part: slice) -> pd.DataFrame:
        digest = _distinct_forms(digestion.digest(proteins, part))
        predictions = prediction_columns(digest.peptides, model, None)
        predictions["unfamiliar"] |= _of_unfamiliar_digest(digest.peptides, digestion, model)
        score = target_score(predictions["log_intensity"], predictions.get("detectability"))
        shared_with = sharing.other_protein(digest)
        is_shared = shared_with >= 0

        order = np.lexsort((-score, is_shared, digest.protein))
        in_order = digest.protein[order]
        rank = 1 + np.arange(len(order)) - np.searchsorted(in_order, in_order)
        if top is not None:
            order, rank = order[rank <= top], rank[rank <= top]
        digest = digest[order]
        start = digest.peptides.starts - (
            proteins.borders[digest.protein] - proteins.borders[part.start]
        )
        table = {
            "protein": sharing.names[digest.protein],
            "rank": rank,
            "sequence": digest.peptides.sequences(),
            "mz": digest.mz,
            **{name: values[order] for name, values in predictions.items()},
            "score": score[order],
            "unique": ~is_shared[order],
            "shared_with": np.where(is_shared[order], sharing.names[shared_with[order]], ""),
            "start": start,
            "end": start + digest.peptides.lengths - 1,
            **{f"charge_{z}_mz": (digest.mz + (z - 1) * PROTON) / z for z in CHARGES},
            "liabilities": _liabilities(digest, digestion.enzyme),
            "fixed_modifications": "; ".join(digestion.fixed) or "none",
        }
        if digestion.variable:
            table["modifications"] = describe_forms(digest.peptides)["modifications"]
        return pd.DataFrame(table)

    yield from thread_map(ranked, protein_parts(proteins), n_jobs)


def _of_unfamiliar_digest(peptides: Peptides, digestion: Digestion, model: PeptideModel) -> Bools:
    """What a peptide's features do not show: its fixed modifications, and the enzyme."""
    flags = np.zeros(len(peptides), bool)
    for name in set(digestion.fixed) - {USUALLY_FIXED, *model.domain.modifications}:
        flags |= count_sites(peptides, find_modification(name)) > 0
    if model.notes.get(TRYPTIC_SHARE, 1) >= LEAST_TRYPTIC_SHARE:
        flags |= ~ends_in_k_or_r(peptides) & (peptides.residues[peptides.ends] != 0)
    return flags


def target_score(log_intensity: Floats, detectability: Floats | None) -> Floats:
    """The log of the intensity to expect, where a peptide that does not show has none."""
    if detectability is None:
        return log_intensity
    return log_intensity + np.log(np.maximum(detectability, np.finfo(np.float32).tiny))


def skyline_lines(targets: pd.DataFrame) -> Iterator[str]:
    """Skyline's peptide lists: ">>" and a name, then one sequence a line."""
    distinct = targets.drop_duplicates(["protein", "sequence"])
    previous = None
    for protein, sequence in zip(distinct.protein, distinct.sequence, strict=True):
        if protein != previous:
            yield f">>{one_line(protein)}\n"
        yield f"{sequence}\n"
        previous = protein


@dataclass(frozen=True)
class SharedPeptides:
    """The peptides that the digests of several proteins hold. I and L count as one residue."""

    names: np.ndarray  # of the proteins of all databases, numbered in turn
    keys: Ints  # of the shared peptides, ascending
    first_protein: Ints
    last_protein: Ints

    @classmethod
    def among(
        cls, databases: list[Proteins], digestion: Digestion, n_jobs: int | None = None
    ) -> Self:
        # Another protein gives a peptide whether or not it has lost its first methionine.
        digestion = replace(digestion, methionine_loss=True)
        names: list[str] = []
        keys, owners = [], []
        for proteins in filter(len, databases):
            if digestion.estimate_forms(proteins) > MOST_FORMS:
                raise InputError(f"the digest has more than the limit of {MOST_FORMS:,} peptides")
            digest_part = partial(_keys_and_proteins, proteins, digestion)
            for own_keys, protein in thread_map(digest_part, protein_parts(proteins), n_jobs):
                keys.append(own_keys)
                owners.append(len(names) + protein)
            names += map(proteins.accession, range(len(proteins)))
        # Few keys occur twice, and a table of all would take several times their memory.
        repeated = _repeated(np.concatenate(keys))
        kept = [repeated.get_indexer(own_keys) >= 0 for own_keys in keys]
        keys, owners = ([*map(np.compress, kept, parts)] for parts in (keys, owners))
        by_key = pd.Series(np.concatenate(owners)).groupby(np.concatenate(keys))
        first, last = by_key.min(), by_key.max()
        first, last = first[first != last], last[first != last]
        return cls(
            np.array(names, object), first.index.to_numpy(), first.to_numpy(), last.to_numpy()
        )

    def other_protein(self, digest: Digest) -> Ints:
        """For each form, a protein other than its own that has the peptide, or -1."""
        rows, at = find_sorted(self.keys, _keys(digest.peptides))
        first, last = self.first_protein[at], self.last_protein[at]
        other = np.full(len(digest.mz), -1)
        other[rows] = np.where(first == digest.protein[rows], last, first)
        return other


def _keys_and_proteins(proteins: Proteins, digestion: Digestion, part: slice) -> tuple[Ints, Ints]:
    digest = digestion.digest(proteins, part)
    return _keys(digest.peptides), digest.protein


def _repeated(keys: Ints) -> pd.Index:
    """The keys that occur more than once. Sorts them in place."""
    keys.sort()
    return pd.Index(keys[1:][keys[1:] == keys[:-1]]).unique()


def _keys(peptides: Peptides) -> Ints:
    """Equal for sequences that differ only in I and L. A checksum alone would collide too often."""
    residues = np.where(peptides.residues == ord("I"), np.uint8(ord("L")), peptides.residues)
    whole_masses = np.round(100 * letter_table(residue_masses()))  # so that sums are exact
    mass = peptides.sum_residues(whole_masses).astype(np.int64)
    return mass << 32 | checksums(replace(peptides, residues=residues))


def _without_targets(background: Proteins, targets: Proteins) -> Proteins:
    """A proteome holds the targets themselves, under their accession or with their sequence."""
    rows = range(len(targets))
    names, sequences = set(map(targets.accession, rows)), set(map(targets.sequence, rows))
    return background.select(
        row
        for row in range(len(background))
        if background.accession(row) not in names and background.sequence(row) not in sequences
    )


def _distinct_forms(digest: Digest) -> Digest:
    """A peptide that a protein repeats is listed where it first occurs."""
    digest = digest[np.argsort(digest.peptides.starts, kind="stable")]
    peptides = digest.peptides
    identity = {"protein": digest.protein, "key": _keys(peptides), "letters": checksums(peptides)}
    is_repeat = pd.DataFrame({**identity, **peptides.modifications}).duplicated()
    return digest[np.flatnonzero(~is_repeat)]


def _liabilities(digest: Digest, enzyme: str) -> np.ndarray:
    """What may spread each peptide's signal over several forms, in words."""
    peptides = digest.peptides
    residues, starts, ends = peptides.residues, peptides.starts, peptides.ends
    is_ng = np.zeros((N_LETTERS, N_LETTERS))
    is_ng[ord("N"), ord("G")] = 1
    # Where the enzyme can also cut one residue further in or out, it does either.
    is_site = Cleavage.of(residues, enzyme, methionine_loss=False).is_end & (residues != 0)
    is_ragged_site = is_site & (np.roll(is_site, 1) | np.roll(is_site, -1))
    flags = [  # in the order of LIABILITIES
        peptides.sum_residues(letter_table({"M": 1})) > 0,
        peptides.sum_residues(letter_table({"C": 1})) > 0,
        peptides.from_n_terminus() == ord("Q"),
        peptides.sum_bonds(is_ng) > 0,
        is_ragged_site[starts] | is_ragged_site[ends],
        digest.missed_cleavages > 0,
    ]
    combinations = product((False, True), repeat=len(LIABILITIES))
    texts = np.array(["; ".join(compress(LIABILITIES, has)) for has in combinations], object)
    return texts[np.ravel_multi_index(flags, (2,) * len(flags))]

"""proteins.tsv: a row for each hit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, joined
from ..peptides.fasta import Proteins
from ..peptides.properties import isoelectric_points, protein_masses
from ..search.evidence import Hit, ListedHit
from .joining import owners
from .significance import with_error_probabilities
from .types import text_column


def protein_table(
    database: Proteins, listed: Sequence[ListedHit], peaks: pd.DataFrame, first_peak: Ints
) -> pd.DataFrame:
    """`first_peak` is the row of `peaks` at which each hit's spot starts."""
    hits = [row.hit for row in listed]
    distinct, protein = np.unique(np.array([hit.protein for hit in hits], int), return_inverse=True)
    lengths = database.lengths[distinct][protein]
    columns = {
        "spectrum": text_column([row.spot.name for row in listed]),
        "component": np.array([row.component for row in listed], int),
        "rank": np.array([row.rank for row in listed], int),
        "protein": text_column(map(database.accession, distinct.tolist()), protein),
        "description": text_column(map(database.description, distinct.tolist()), protein),
        "score": np.round([hit.score for hit in hits], 2),
        "expect": np.array([hit.expect for hit in hits]),
        "q_value": np.array([row.q_value for row in listed]),
        "identified": np.array([row.is_identified for row in listed], bool),
        "matched_peptides": np.array([hit.n_peptides for hit in hits], int),
        "coverage": _residues_covered(hits, lengths) / lengths,
        "intensity_explained": _intensity_explained(hits, peaks, first_peak),
        "mass": protein_masses(database, distinct).astype(float).round()[protein],
        "pI": isoelectric_points(database, distinct)[protein],
        "group": text_column(_group_names(database, hits)),
        "contaminant": np.array([hit.is_contaminant for hit in hits], bool),
    }
    odds = [row.spot.components[row.component - 1].odds for row in listed]
    return with_error_probabilities(pd.DataFrame(columns, copy=False), np.array(odds))


def _group_names(database: Proteins, hits: Sequence[Hit]) -> list[str]:
    return [";".join(map(database.accession, hit.group)) if hit.group else "" for hit in hits]


def _residues_covered(hits: Sequence[Hit], lengths: Ints) -> Ints:
    """`n_residues_covered` of all hits at once, with their proteins laid end to end."""
    forms = [hit.matches.forms for hit in hits]
    starts = [own.start for own in forms]
    hit = owners(starts)
    start = (np.cumsum(lengths) - lengths)[hit] + joined(starts, int) - 1
    stop = start + joined([own.length for own in forms], int)
    order = np.argsort(start, kind="stable")
    start, stop = start[order], stop[order]
    covered_before = np.concatenate([[0], np.maximum.accumulate(stop)])[:-1]
    n_new = np.maximum(stop - np.maximum(start, covered_before), 0)
    return np.bincount(hit[order], n_new, len(hits)).astype(int)


def _intensity_explained(hits: Sequence[Hit], peaks: pd.DataFrame, first_peak: Ints) -> Floats:
    """As a share of the peaks that are not background. NaN if those have no heights."""
    heights = peaks.intensity.to_numpy(float)
    start_of_spot = np.arange(len(peaks)) - peaks.peak.to_numpy()
    totals = np.bincount(start_of_spot, heights * ~peaks.background.to_numpy())[first_peak]
    matched = [hit.matches.peak for hit in hits]
    hit = owners(matched)
    # Forms of equal mass share a peak, which counts once.
    pairs = np.sort(hit * len(peaks) + first_peak[hit] + joined(matched, int))
    hit, peak = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(peaks), 1))
    return np.bincount(hit, heights[peak], len(hits)) / np.where(totals != 0, totals, np.nan)

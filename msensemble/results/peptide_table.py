"""peptides.tsv: a row for each form of each rank-1 protein, matched or not."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, joined, nearest
from ..calibration.mass_error import WINDOW
from ..calibration.stacking import stacked_calibration
from ..peptides.notation import modification_labels
from ..peptides.sequences import Peptides
from ..search.evidence import Evidence, Hit, ListedHit
from ..search.forms import Forms
from .joining import lengths_of, owners
from .types import text_column

FORM_KEY = ["spectrum", "component", "start", "end", "modifications"]
HIT_STRIDE = 1e5  # above any m/z, so that hit × this + m/z sorts the peaks of all hits


def peptide_tables(
    evidence: Evidence, best: Sequence[ListedHit], peaks: pd.DataFrame, first_peak: Ints
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every form of these hits, and the modifications of the matched ones.

    `first_peak` is the row of `peaks` at which each hit's spot starts.
    """
    hits = [listed.hit for listed in best]
    forms, of_hit, form_of_match = _sorted_forms(hits, evidence.settings.variable)
    # For each form, the peak that matches it; the lighter, if two do.
    matched, match = np.unique(form_of_match, return_index=True)
    peak = joined([hit.matches.peak for hit in hits], int)[match]
    peak_row = first_peak[of_hit[matched]] + peak

    def by_form(values: Any, unmatched: float = np.nan) -> Any:
        column = np.full(len(forms), unmatched)
        column[matched] = values
        return column

    def by_hit(values: Sequence[Any], dtype: type) -> Any:
        return text_column(values, of_hit) if dtype is str else np.array(values, dtype)[of_hit]

    is_matched, database = by_form(True, unmatched=False), evidence.proteins
    peptides = forms.peptides(database, by_hit([hit.protein for hit in hits], int))
    label, labels = modification_labels(peptides)
    if_predicted = 1.0 if evidence.has_predictions else np.nan
    odds = forms.odds.astype(float)
    columns = {
        "spectrum": by_hit([listed.spot.name for listed in best], str),
        "component": by_hit([listed.component for listed in best], int),
        "protein": by_hit([database.accession(hit.protein) for hit in hits], str),
        "identified": by_hit([listed.is_identified for listed in best], bool),
        "sequence": _sequence_column(peptides),
        "modifications": text_column(labels, label),
        "start": forms.start.astype(int),
        "end": forms.end.astype(int),
        "missed_cleavages": forms.missed_cleavages.astype(int),
        "mz": forms.mz,
        "matched": is_matched,
        "hidden": _could_not_show(best, of_hit, forms.mz) & ~is_matched,
        "observed_mz": by_form(peaks.mz.to_numpy()[peak_row]),
        "error_ppm": by_form(joined([hit.matches.error for hit in hits], float)[match]),
        "intensity": by_form(peaks.intensity.to_numpy()[peak_row]),
        "predicted_log_intensity": if_predicted * forms.log_intensity.astype(float),
        "detectability": if_predicted * odds / (1 + odds),
        "peak": pd.arrays.IntegerArray(by_form(peak, unmatched=0), ~is_matched),
    }
    table = pd.DataFrame(columns, copy=False)
    modified = matched[label[matched] > 0]
    keys = pd.DataFrame({name: columns[name][modified] for name in FORM_KEY}, copy=False)
    return table, modification_table(keys, peptides[modified].modifications)


def _sorted_forms(hits: Sequence[Hit], variable: tuple[str, ...]) -> tuple[Forms, Ints, Ints]:
    """Hit by hit in rising m/z, with each form's hit, and each match's row among them."""
    shown = list(map(_shown_forms, hits))
    forms = Forms.joined([forms for forms, _ in shown], variable)
    of_hit, rows = owners([forms.mz for forms, _ in shown]), [rows for _, rows in shown]
    # Complex numbers sort as `np.lexsort` does, in a fraction of its time.
    order = np.argsort(of_hit + 1j * forms.mz, kind="stable")
    place = np.empty(len(order), int)
    place[order] = np.arange(len(order))
    first_form = of_hit.searchsorted(np.arange(len(hits)))
    return forms[order], of_hit, place[first_form[owners(rows)] + joined(rows, int)]


def _shown_forms(hit: Hit) -> tuple[Forms, Ints]:
    """All of them, unless the protein is plainly absent; and the row of each match among those.

    Titin alone has ten thousand.
    """
    if not hit.is_disfavoured:
        return hit.forms, hit.matches.row
    shown, rows = np.unique(hit.matches.row, return_inverse=True)
    return hit.forms[shown], rows


def _sequence_column(peptides: Peptides) -> Any:
    """Each stretch is spelt once, whatever its modifications and spots."""
    longest = int(peptides.lengths.max(initial=0))
    place, keys = pd.factorize(peptides.starts.astype(np.int64) * (longest + 1) + peptides.lengths)
    starts, lengths = np.divmod(keys, longest + 1)
    return text_column(Peptides(peptides.residues, starts, starts + lengths).sequences(), place)


def _could_not_show(best: Sequence[ListedHit], hit: Ints, mz: Floats) -> Bools:
    """Whether each form lies under some peak of its hit's spot, or beyond them all."""
    calibrations = [listed.hit.calibration for listed in best]
    lists = [listed.spot.peaks.mz for listed in best]
    n_peaks = lengths_of(lists)
    calibrated = stacked_calibration(calibrations, n_peaks).correct(joined(lists, float))
    noise = stacked_calibration(calibrations, np.bincount(hit, minlength=len(best))).noise_at(mz)
    closest = nearest(owners(lists) * HIT_STRIDE + calibrated, hit * HIT_STRIDE + mz)
    stop = np.cumsum(n_peaks)
    lowest, highest = calibrated[stop - n_peaks][hit], calibrated[stop - 1][hit]
    ppm = 1e6 * np.abs(calibrated[closest] / mz - 1)
    return (ppm < WINDOW * noise) | (mz < lowest) | (mz > highest)


def modification_table(matched: pd.DataFrame, counts: Mapping[str, Ints]) -> pd.DataFrame:
    """A row for each variable modification of each of these rows of the peptide table."""
    by_name = np.array(list(counts.values()), int).reshape(len(counts), len(matched))
    row, name = np.nonzero(by_name.T)
    columns = {column: matched[column].array.take(row) for column in FORM_KEY}
    columns |= {"modification": text_column(counts, name), "count": by_name[name, row]}
    return pd.DataFrame(columns, copy=False)

"""Lays out `Evidence` as the tables that every result has."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, nearest
from ..calibration.mass_error import SCALES_PER_TOLERANCE, WINDOW
from ..peptides.fasta import Proteins
from ..peptides.notation import modification_labels
from ..peptides.properties import isoelectric_points, protein_masses
from ..peptides.sequences import Peptides
from ..search.chemistry import cysteine_of
from ..search.components import FEWEST_PEAKS
from ..search.evidence import Evidence, Hit, ListedHit, SpotEvidence
from ..search.forms import Forms
from ..spectra.batch import Spot, peak_frame
from .significance import with_best_hits, with_error_probabilities
from .types import text_column

FORM_KEY = ["spectrum", "component", "start", "end", "modifications"]
HIT_STRIDE = 1e5  # above any m/z, so that hit × this + m/z sorts the peaks of all hits


def own_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    hits = list(evidence.hits())
    peaks = _peak_table(evidence.spots)
    proteins = _protein_table(evidence, hits, peaks)
    is_best = proteins["rank"].to_numpy() == 1
    best = [listed for listed in hits if listed.rank == 1]
    peptides, modifications = _peptide_tables(evidence, best, proteins[is_best], peaks)
    database, found = evidence.proteins, dict.fromkeys(listed.hit.protein for listed in best)
    sequences = {database.accession(row): database.sequence(row) for row in found}
    spectra = [_describe(spot, evidence.settings.tolerance) for spot in evidence.spots]
    return {
        "proteins": proteins,
        "peptides": peptides,
        "spectra": with_best_hits(pd.DataFrame(spectra), proteins),
        "peaks": peaks,
        "sequences": pd.DataFrame(
            {"protein": text_column(sequences), "sequence": text_column(sequences.values())}
        ),
        "modifications": modifications,
    }


def _joined(parts: Iterable[Any], dtype: type) -> Any:
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)


def _owners(parts: Sequence[Any]) -> Ints:
    """For each row of the parts when they are joined, the number of its part."""
    return np.repeat(np.arange(len(parts)), np.array([len(part) for part in parts], int))


def _first_peaks(spots: Sequence[SpotEvidence], hits: Sequence[ListedHit]) -> Ints:
    """For each hit, the row of the peak table at which its spot starts."""
    starts = np.cumsum([0, *(len(spot.peaks) for spot in spots)]).tolist()
    start_of = dict(zip(map(id, spots), starts, strict=False))
    return np.array([start_of[id(listed.spot)] for listed in hits], int)


def _protein_table(
    evidence: Evidence, listed: Sequence[ListedHit], peaks: pd.DataFrame
) -> pd.DataFrame:
    database, hits = evidence.proteins, [row.hit for row in listed]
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
        "intensity_explained": _intensity_explained(evidence.spots, listed, peaks),
        "mass": protein_masses(database, distinct).astype(float).round()[protein],
        "pI": isoelectric_points(database, distinct)[protein],
        "group": text_column(_group_names(database, hits)),
        "contaminant": np.array([hit.is_contaminant for hit in hits], bool),
    }
    odds = [row.spot.components[row.component - 1].odds for row in listed]
    return with_error_probabilities(pd.DataFrame(columns, copy=False), np.array(odds))


def _group_names(database: Proteins, hits: Sequence[Hit]) -> list[str]:
    return [";".join(map(database.accession, hit.group)) if hit.group else "" for hit in hits]


def _residues_covered(hits: Sequence[Hit], lengths: Ints) -> Floats:
    """`n_residues_covered` of all hits at once, with their proteins laid end to end."""
    forms = [hit.matches.forms for hit in hits]
    starts = [own.start for own in forms]
    hit = _owners(starts)
    start = (np.cumsum(lengths) - lengths)[hit] + _joined(starts, int) - 1
    stop = start + _joined([own.length for own in forms], int)
    order = np.argsort(start)
    start, stop = start[order], stop[order]
    covered_before = np.concatenate([[0], np.maximum.accumulate(stop)])[:-1]
    n_new = np.maximum(stop - np.maximum(start, covered_before), 0)
    return np.bincount(hit[order], n_new, len(hits))


def _intensity_explained(
    spots: Sequence[SpotEvidence], listed: Sequence[ListedHit], peaks: pd.DataFrame
) -> Floats:
    """As a share of the peaks that are not background. NaN if those have no heights."""
    heights, first_peak = peaks.intensity.to_numpy(float), _first_peaks(spots, listed)
    start_of_spot = np.arange(len(peaks)) - peaks.peak.to_numpy()
    totals = np.bincount(start_of_spot, heights * ~peaks.background.to_numpy())[first_peak]
    matched = [row.hit.matches.peak for row in listed]
    hit = _owners(matched)
    # Forms of equal mass share a peak, which counts once.
    pairs = np.sort(hit * len(peaks) + first_peak[hit] + _joined(matched, int))
    hit, peak = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(peaks), 1))
    return np.bincount(hit, heights[peak], len(listed)) / np.where(totals != 0, totals, np.nan)


def _peptide_tables(
    evidence: Evidence, best: Sequence[ListedHit], proteins: pd.DataFrame, peaks: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every form of these hits, and the modifications of the matched ones.

    `proteins` are the hits' rows of the protein table.
    """
    hits = [listed.hit for listed in best]
    shown = [_shown_forms(hit) for hit in hits]
    of_hit = _owners([forms for forms, _ in shown])
    forms = Forms.joined([forms for forms, _ in shown], evidence.settings.variable)
    # For each form, the peak that matches it; the lighter, if two do.
    matched_rows = [rows for _, rows in shown]
    first_form = of_hit.searchsorted(np.arange(len(hits)))[_owners(matched_rows)]
    rows, match = np.unique(first_form + _joined(matched_rows, int), return_index=True)
    peak = _joined([hit.matches.peak for hit in hits], int)[match]
    peak_row = _first_peaks(evidence.spots, best)[of_hit[rows]] + peak

    noise = _joined(
        [hit.calibration.noise_at(own.mz) for hit, (own, _) in zip(hits, shown, strict=True)], float
    )
    order = np.lexsort((forms.mz, of_hit))
    forms, place = forms[order], np.empty(len(order), int)
    place[order] = np.arange(len(order))
    rows = place[rows]

    def by_form(values: Floats | Ints) -> Floats:
        column = np.full(len(forms), np.nan)
        column[rows] = values
        return column

    is_matched = np.zeros(len(forms), bool)
    is_matched[rows] = True
    protein = np.array([hit.protein for hit in hits], int)[of_hit]
    peptides = forms.peptides(evidence.proteins, protein)
    label, labels = modification_labels(peptides)
    if_predicted = 1.0 if evidence.has_predictions else np.nan
    odds = forms.odds.astype(float)
    columns = {
        "spectrum": proteins.spectrum.array.take(of_hit),
        "component": proteins.component.to_numpy()[of_hit],
        "protein": proteins.protein.array.take(of_hit),
        "identified": proteins.identified.to_numpy()[of_hit],
        "sequence": _sequence_column(peptides),
        "modifications": text_column(labels, label),
        "start": forms.start.astype(int),
        "end": forms.end.astype(int),
        "missed_cleavages": forms.missed_cleavages.astype(int),
        "mz": forms.mz,
        "matched": is_matched,
        "hidden": _could_not_show(best, of_hit, forms.mz, noise[order]) & ~is_matched,
        "observed_mz": by_form(peaks.mz.to_numpy()[peak_row]),
        "error_ppm": by_form(_joined([hit.matches.error for hit in hits], float)[match]),
        "intensity": by_form(peaks.intensity.to_numpy()[peak_row]),
        "predicted_log_intensity": if_predicted * forms.log_intensity.astype(float),
        "detectability": if_predicted * odds / (1 + odds),
        "peak": pd.arrays.IntegerArray(np.nan_to_num(by_form(peak)).astype(np.int64), ~is_matched),
    }
    table = pd.DataFrame(columns, copy=False)
    modified = np.flatnonzero(is_matched & (label > 0))
    return table, modification_table(table.take(modified), peptides[modified].modifications)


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


def _could_not_show(best: Sequence[ListedHit], hit: Ints, mz: Floats, noise: Floats) -> Bools:
    """Whether each form lies under some peak of its hit's spot, or beyond them all."""
    lists = [listed.hit.calibration.correct(listed.spot.peaks.mz) for listed in best]
    owner, calibrated = _owners(lists), _joined(lists, float)
    closest = nearest(owner * HIT_STRIDE + calibrated, hit * HIT_STRIDE + mz)
    borders = owner.searchsorted(np.arange(len(best) + 1))
    lowest, highest = calibrated[borders[:-1]][hit], calibrated[borders[1:] - 1][hit]
    ppm = 1e6 * np.abs(calibrated[closest] / mz - 1)
    return (ppm < WINDOW * noise) | (mz < lowest) | (mz > highest)


def modification_table(matched: pd.DataFrame, counts: Mapping[str, Ints]) -> pd.DataFrame:
    """A row for each variable modification of each of these rows of the peptide table."""
    by_name = np.array(list(counts.values()), int).reshape(len(counts), len(matched))
    row, name = np.nonzero(by_name.T)
    columns = {column: matched[column].array.take(row) for column in FORM_KEY}
    columns |= {"modification": text_column(counts, name), "count": by_name[name, row]}
    return pd.DataFrame(columns, copy=False)


def _peak_table(spots: Sequence[SpotEvidence]) -> pd.DataFrame:
    """`component` is that of the rank-1 protein which matches the peak, or 0."""
    components = [np.zeros(len(spot.peaks), int) for spot in spots]
    for spot, own in zip(spots, components, strict=True):
        for number, component in enumerate(spot.components, 1):
            own[component.best.matches.peak] = number
    table = peak_frame([Spot(spot.name, spot.peaks) for spot in spots])
    table.insert(1, "peak", np.concatenate([np.arange(len(own)) for own in components]))
    return table.assign(
        calibrated_mz=np.concatenate([spot.calibrated_mz for spot in spots]),
        background=np.concatenate([spot.is_background for spot in spots]),
        component=np.concatenate(components),
    )


_cysteine_of = lru_cache(16)(cysteine_of)


def _describe(spot: SpotEvidence, stated_tolerance: float) -> dict[str, object]:
    n_background = np.count_nonzero(spot.is_background)
    n_searched = len(spot.peaks) - n_background
    about: dict[str, object] = {
        "spectrum": spot.name,
        "status": "failed" if spot.failure else "not identified",
        "protein": "",
        "description": "",
        "expect": np.nan,
        "coverage": np.nan,
        "sample": spot.sample,
        "peaks": spot.n_picked,
        "background_peaks": n_background,
        "searched_peaks": n_searched,
        "masses": "average" if spot.digestion.average_masses else "monoisotopic",
        "ion": spot.ion,
        "cysteine": _cysteine_of(spot.digestion),
        "missed_cleavages": spot.digestion.missed_cleavages,
        "calibration": "none",
        "calibrants": 0,
        **dict.fromkeys(["offset_ppm", "slope_ppm_per_kda", "tolerance_ppm"], np.nan),
        "next_expect": spot.next_expect,
        "message": spot.failure or f"no protein matches two of the {n_searched} peaks searched",
        "file": str(spot.file or ""),
        "native_id": spot.native_id,
        "id_format": spot.id_format,
    }
    if n_searched < FEWEST_PEAKS and not spot.failure:
        few = {0: "no peak is", 1: "only 1 peak is"}.get(n_searched, f"only {n_searched} peaks are")
        about["message"] = f"{few} in the mass range and not background"
    if (calibration := spot.calibration) is None:
        return about
    method = calibration.method + ", then the protein" * spot.has_plausible_hit
    offset, slope = calibration.line
    return about | {
        "calibration": method.removeprefix("none, then "),
        "calibrants": calibration.n_calibrants,
        "offset_ppm": offset,
        "slope_ppm_per_kda": slope,
        "tolerance_ppm": stated_tolerance
        or SCALES_PER_TOLERANCE * calibration.spread(spot.peaks.mz).mean(),
    }

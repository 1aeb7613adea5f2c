"""Lays out `Evidence` as the tables that every result has."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, nearest
from ..calibration.mass_error import SCALES_PER_TOLERANCE, WINDOW
from ..peptides.notation import describe_forms
from ..peptides.properties import isoelectric_points, protein_masses
from ..search.chemistry import cysteine_of
from ..search.components import FEWEST_PEAKS
from ..search.evidence import Evidence, Hit, ListedHit, SpotEvidence
from ..search.forms import Forms
from ..spectra.batch import Spot, peak_frame
from .significance import with_best_hits, with_error_probabilities

FORM_KEY = ["spectrum", "component", "start", "end", "modifications"]


def own_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    hits = list(evidence.hits())
    best = [listed for listed in hits if listed.rank == 1]
    proteins = _protein_table(evidence, hits)
    peptides, modifications = _peptide_tables(evidence, best)
    database = evidence.proteins
    sequences = {database.accession(b.hit.protein): database.sequence(b.hit.protein) for b in best}
    return {
        "proteins": proteins,
        "peptides": peptides,
        "spectra": with_best_hits(
            pd.DataFrame(_describe(spot, evidence.settings.tolerance) for spot in evidence.spots),
            proteins,
        ),
        "peaks": _peak_table(evidence.spots),
        "sequences": pd.DataFrame(
            {"protein": _text(list(sequences)), "sequence": _text(list(sequences.values()))}
        ),
        "modifications": modifications,
    }


def _text(cells: Sequence[str]) -> pd.Series:
    return pd.Series(cells, dtype=str)


def _hit_names(evidence: Evidence, hits: Sequence[ListedHit]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "spectrum": _text([listed.spot.name for listed in hits]),
            "component": np.array([listed.component for listed in hits], int),
            "rank": np.array([listed.rank for listed in hits], int),
            "protein": _text([evidence.proteins.accession(listed.hit.protein) for listed in hits]),
        }
    )


def _protein_table(evidence: Evidence, listed: Sequence[ListedHit]) -> pd.DataFrame:
    database, hits = evidence.proteins, [row.hit for row in listed]
    protein = np.array([hit.protein for hit in hits], int)
    table = _hit_names(evidence, listed).assign(
        description=_text([database.description(hit.protein) for hit in hits]),
        score=np.round([hit.score for hit in hits], 2),
        expect=np.array([hit.expect for hit in hits]),
        q_value=np.array([row.q_value for row in listed]),
        identified=np.array([row.is_identified for row in listed], bool),
        matched_peptides=np.array([hit.n_peptides for hit in hits], int),
        coverage=np.array([hit.n_residues_covered for hit in hits]) / database.lengths[protein],
        intensity_explained=np.array([_intensity_explained(row) for row in listed]),
        mass=protein_masses(database, protein).astype(float).round(),
        pI=isoelectric_points(database, protein),
        group=_text([";".join(map(database.accession, hit.group)) for hit in hits]),
        contaminant=np.array([hit.is_contaminant for hit in hits], bool),
    )
    odds = [row.spot.components[row.component - 1].odds for row in listed]
    return with_error_probabilities(table, np.array(odds))


def _intensity_explained(listed: ListedHit) -> float:
    """As a share of the peaks that are not background."""
    heights = listed.spot.peaks.intensity
    if heights is None or not (total := heights[~listed.spot.is_background].sum()):
        return np.nan
    return heights[sorted(set(listed.hit.matches.peak.tolist()))].sum() / total


def _peptide_tables(
    evidence: Evidence, best: Sequence[ListedHit]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every form of these hits, and the modifications of the matched ones."""
    shown = [_shown_forms(listed.hit) for listed in best]
    of_hit = np.repeat(np.arange(len(best)), [len(rows) for rows in shown])
    forms = Forms.joined(
        [listed.hit.forms[rows] for listed, rows in zip(best, shown, strict=True)],
        evidence.settings.variable,
    )
    order = np.lexsort((forms.mz, of_hit))
    forms = forms[order]
    parts = [_observations(listed, rows) for listed, rows in zip(best, shown, strict=True)]
    seen = {
        name: np.concatenate([np.empty(0), *(part[name] for part in parts)])[order]
        for name in ("peak", "hidden", "observed_mz", "error_ppm", "intensity")
    }
    protein = np.array([listed.hit.protein for listed in best], int)[of_hit]
    peptides = forms.peptides(evidence.proteins, protein)
    is_matched = ~np.isnan(seen["peak"])
    if_predicted = 1.0 if evidence.has_predictions else np.nan
    odds = forms.odds.astype(float)

    names = _hit_names(evidence, best).drop(columns="rank")
    names["identified"] = np.array([listed.is_identified for listed in best], bool)
    table = names.iloc[of_hit].reset_index(drop=True)
    table = table.assign(
        **{name: _text(cells) for name, cells in describe_forms(peptides).items()},
        start=forms.start.astype(int),
        end=forms.end.astype(int),
        missed_cleavages=forms.missed_cleavages.astype(int),
        mz=forms.mz,
        matched=is_matched,
        hidden=seen["hidden"] > 0,
        observed_mz=seen["observed_mz"],
        error_ppm=seen["error_ppm"],
        intensity=seen["intensity"],
        predicted_log_intensity=if_predicted * forms.log_intensity.astype(float),
        detectability=if_predicted * odds / (1 + odds),
        peak=pd.array(seen["peak"], "Int64"),
    )
    return table, modification_table(table[is_matched], peptides[is_matched].modifications)


def _shown_forms(hit: Hit) -> Ints:
    """All of them, unless the protein is plainly absent. Titin alone has ten thousand."""
    return np.unique(hit.matches.row) if hit.is_disfavoured else np.arange(len(hit.forms))


def _observations(listed: ListedHit, shown: Ints) -> dict[str, Floats]:
    """For each form of a hit, the peak that matches it; the lighter, if two do."""
    peaks, hit = listed.spot.peaks, listed.hit
    rows, match = np.unique(hit.matches.row, return_index=True)
    peak = hit.matches.peak[match]

    def by_form(values: Floats | Ints | float) -> Floats:
        column = np.full(len(hit.forms), np.nan)
        column[rows] = values
        return column[shown]

    calibrated, mz = hit.calibration.correct(peaks.mz), hit.forms.mz
    ppm = 1e6 * np.abs(calibrated[nearest(calibrated, mz)] / mz - 1)
    is_hidden = (
        (ppm < WINDOW * hit.calibration.noise_at(mz)) | (mz < calibrated[0]) | (mz > calibrated[-1])
    )
    is_hidden[rows] = False
    return {
        "peak": by_form(peak),
        "hidden": is_hidden[shown],
        "observed_mz": by_form(peaks.mz[peak]),
        "error_ppm": by_form(hit.matches.error[match]),
        "intensity": by_form(np.nan if peaks.intensity is None else peaks.intensity[peak]),
    }


def modification_table(matched: pd.DataFrame, counts: Mapping[str, Ints]) -> pd.DataFrame:
    """A row for each variable modification of each of these rows of the peptide table."""
    by_name = np.array(list(counts.values()), int).reshape(len(counts), len(matched))
    row, name = np.nonzero(by_name.T)
    table = matched[FORM_KEY].iloc[row].reset_index(drop=True)
    return table.assign(
        modification=_text(np.array(list(counts), str)[name].tolist()), count=by_name[name, row]
    )


def _peak_table(spots: Sequence[SpotEvidence]) -> pd.DataFrame:
    """`component` is that of the rank-1 protein which matches the peak, or 0."""
    components = [np.zeros(len(spot.peaks), int) for spot in spots]
    for spot, own in zip(spots, components, strict=True):
        for number, component in enumerate(spot.components, 1):
            own[component.best.matches.peak] = number
    table = peak_frame([Spot(spot.name, spot.peaks) for spot in spots])
    table.insert(1, "peak", np.concatenate([np.arange(len(spot.peaks)) for spot in spots]))
    return table.assign(
        calibrated_mz=np.concatenate([spot.calibrated_mz for spot in spots]),
        background=np.concatenate([spot.is_background for spot in spots]),
        component=np.concatenate(components),
    )


def _describe(spot: SpotEvidence, stated_tolerance: float) -> dict[str, object]:
    n_background = int(spot.is_background.sum())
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
        "cysteine": cysteine_of(spot.digestion),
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

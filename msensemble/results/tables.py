"""Lays out the hits of a search as tables. The q-values are filled in afterwards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, expand_counts, nearest
from ..calibration.mass_error import Calibration
from ..intensity.model import PeptideModel
from ..peptides.digestion import Digestion
from ..peptides.notation import describe_forms
from ..peptides.properties import isoelectric_points
from ..search.components import FEWEST_PEAKS, NOT_SEARCHED, Components, Hit
from ..search.database import WINDOW
from ..search.index import PeptideIndex, predict_forms
from ..search.plate import SCALES_PER_TOLERANCE, PreparedSpot
from ..spectra.picking import Batch, Spot


@dataclass(frozen=True)
class SearchedSpot:
    spot: Spot  # with the peaks inside the mass range
    n_peaks: int = 0  # before the mass range was applied
    prepared: PreparedSpot | None = None  # None if it was not searched
    components: Components = NOT_SEARCHED

    @property
    def calibration(self) -> Calibration | None:
        if self.components.is_plausible:
            return self.components.ranked[0][0].calibration
        return self.prepared.calibration if self.prepared else None

    @property
    def is_background(self) -> Bools:
        return (
            self.prepared.is_background if self.prepared else np.zeros(len(self.spot.peaks), bool)
        )

    def rows(self) -> Iterator["Row"]:
        for component, hits in enumerate(self.components.ranked, 1):
            yield from (Row(self, component, rank, hit) for rank, hit in enumerate(hits, 1))


@dataclass(frozen=True)
class Row:
    searched: SearchedSpot
    component: int
    rank: int
    hit: Hit


class HitTables:
    """Digests the reported proteins once more, since the index holds no sequences."""

    def __init__(
        self, spots: Sequence[SearchedSpot], index: PeptideIndex, digestion: Digestion
    ) -> None:
        self.rows, self.index = [row for spot in spots for row in spot.rows()], index
        self.protein = np.array([row.hit.protein for row in self.rows], int)
        reported, self.slot = np.unique(self.protein, return_inverse=True)
        self.reported = index.proteins.select(reported)
        digest = digestion.digest(self.reported)
        self.digest = digest[np.lexsort((digest.mz, digest.protein))]
        self.labels = pd.DataFrame(
            {
                "spectrum": _text([row.searched.spot.name for row in self.rows]),
                "component": np.array([row.component for row in self.rows], int),
                "rank": np.array([row.rank for row in self.rows], int),
                "protein": _text([self.reported.accession(slot) for slot in self.slot]),
            }
        )
        self.matches = self._matches()

    def _matches(self) -> pd.DataFrame:
        """Row, form and peak. Forms of one protein with one mass all match."""
        hits = [row.hit for row in self.rows]
        row = np.repeat(np.arange(len(hits)), [len(hit.peak) for hit in hits])
        mz = np.concatenate([np.empty(0), *(hit.form_mz for hit in hits)])
        peak = np.concatenate([np.empty(0, int), *(hit.peak for hit in hits)])
        # One rising key over all proteins; no m/z reaches the step between them.
        keys, base = 1e5 * self.digest.protein + self.digest.mz, 1e5 * self.slot[row]
        first, last = keys.searchsorted(base + np.outer([1 - 2e-7, 1 + 2e-7], mz))
        match, step = expand_counts(last - first)
        return pd.DataFrame({"row": row[match], "form": first[match] + step, "peak": peak[match]})

    def _coverage(self) -> Floats:
        peptides, row, form = self.digest.peptides, self.matches.row, self.matches.form
        spans = pd.DataFrame(
            {"row": row, "start": peptides.starts[form], "end": peptides.ends[form]}
        )
        spans = spans.sort_values(["row", "start"])
        reach = spans.groupby("row").end.cummax().groupby(spans.row).shift(fill_value=0)
        added = (spans.end - np.maximum(spans.start, reach)).clip(lower=0)
        return np.bincount(spans.row, added, len(self.rows)) / self.reported.lengths[self.slot]

    def proteins(self) -> pd.DataFrame:
        hits, accession = [row.hit for row in self.rows], self.index.proteins.accession
        return self.labels.assign(
            description=_text([self.reported.description(slot) for slot in self.slot]),
            score=np.array([hit.score for hit in hits]),
            expect=np.array([hit.expect for hit in hits]),
            q_value=1.0,
            identified=False,
            matched_peptides=np.array([len(set(hit.form_mz.tolist())) for hit in hits], int),
            coverage=self._coverage(),
            intensity_explained=np.array([_intensity_explained(row) for row in self.rows]),
            mass=self.index.protein_mass[self.protein].astype(float).round(),
            pI=isoelectric_points(self.reported, self.slot),
            group=_text([";".join(map(accession, hit.group)) for hit in hits]),
        )

    def sequences(self) -> dict[str, str]:
        best = self.slot[self.labels["rank"] == 1]
        return {self.reported.accession(slot): self.reported.sequence(slot) for slot in best}

    def peptides(self, model: PeptideModel | None) -> pd.DataFrame:
        best = np.flatnonzero(self.labels["rank"] == 1)
        first, last = self.digest.protein.searchsorted([self.slot[best], self.slot[best] + 1])
        of_best, step = expand_counts(last - first)
        listed = pd.DataFrame({"row": best[of_best], "form": first[of_best] + step})
        peak = listed.merge(self.matches.drop_duplicates(["row", "form"]), "left").peak
        peak = peak.fillna(-1).to_numpy(int)
        digest = self.digest[listed.form.to_numpy()]
        ends = np.cumsum(last - first)
        observations = [
            _observations(self.rows[row], peak[start:end], digest.mz[start:end])
            for row, start, end in zip(best, ends - (last - first), ends, strict=True)
        ]
        measured, calibrated, intensity, is_hidden = np.hstack([np.empty((4, 0)), *observations])

        predictions = np.full((2, len(self.digest.mz)), np.nan)
        if model is not None:
            needed = np.unique(listed.form)
            predictions[:, needed] = predict_forms(self.digest[needed], model)
        log_odds, predicted = predictions[:, listed.form]
        border = self.reported.borders[digest.protein]
        labels = self.labels.drop(columns="rank").iloc[listed.row].reset_index(drop=True)
        return labels.assign(
            identified=False,
            **{name: _text(cells) for name, cells in describe_forms(digest.peptides).items()},
            start=digest.peptides.starts - border,
            end=digest.peptides.ends - border - 1,
            missed_cleavages=digest.missed_cleavages.astype(int),
            mz=digest.mz,
            matched=peak >= 0,
            hidden=is_hidden > 0,
            observed_mz=measured,
            error_ppm=1e6 * (calibrated / digest.mz - 1),
            intensity=intensity,
            predicted_log_intensity=predicted,
            detectability=1 / (1 + np.exp(-log_odds)),
        )


def _text(cells: Sequence[str]) -> pd.Series:
    return pd.Series(cells, dtype=str)


def _observations(row: Row, peak: Ints, mz: Floats) -> Floats:
    """Measured and calibrated m/z, intensity, and whether an unmatched form was hidden."""
    peaks, calibration = row.searched.spot.peaks, row.hit.calibration
    heights = np.full(len(peaks), np.nan) if peaks.intensity is None else peaks.intensity
    calibrated = calibration.correct(peaks.mz)
    values = np.where(peak >= 0, np.array([peaks.mz, calibrated, heights])[:, peak], np.nan)
    ppm = 1e6 * np.abs(calibrated[nearest(calibrated, mz)] / mz - 1)
    is_outside = (mz < calibrated[0]) | (mz > calibrated[-1])
    return np.vstack([values, (peak < 0) & ((ppm < WINDOW * calibration.noise) | is_outside)])


def _intensity_explained(row: Row) -> float:
    """As a share of the peaks that are not background."""
    heights = row.searched.spot.peaks.intensity
    if heights is None or not (total := heights[~row.searched.is_background].sum()):
        return np.nan
    return heights[row.hit.peak].sum() / total


def peak_table(spots: Sequence[SearchedSpot]) -> pd.DataFrame:
    """`component` is that of the rank-1 protein which matches the peak, or 0."""
    calibrated, components = [], []
    for searched in spots:
        mz, calibration = searched.spot.peaks.mz, searched.calibration
        calibrated.append(calibration.correct(mz) if calibration else mz)
        components.append(np.zeros(len(mz), int))
        for component, hits in enumerate(searched.components.ranked, 1):
            components[-1][hits[0].peak] = component
    peaks = Batch([searched.spot for searched in spots], Counter()).to_frame()
    return peaks.assign(
        calibrated_mz=np.concatenate(calibrated),
        background=np.concatenate([searched.is_background for searched in spots]),
        component=np.concatenate(components),
    )


def spectrum_table(spots: Sequence[SearchedSpot], average_masses: bool) -> pd.DataFrame:
    return pd.DataFrame(_describe(searched, average_masses) for searched in spots)


def _describe(searched: SearchedSpot, average_masses: bool) -> dict[str, object]:
    spot, calibration = searched.spot, searched.calibration
    n_background = int(searched.is_background.sum())
    n_searched = len(spot.peaks) - n_background
    about: dict[str, object] = {
        "spectrum": spot.name,
        "status": "failed" if spot.failure else "not identified",
        "peaks": searched.n_peaks,
        "background_peaks": n_background,
        "searched_peaks": n_searched,
        "masses": "average" if average_masses else "monoisotopic",
        "calibration": "none",
        "calibrants": 0,
        **dict.fromkeys(["offset_ppm", "slope_ppm_per_kda", "tolerance_ppm"], np.nan),
        "next_expect": searched.components.next_expect,
        "message": spot.failure or f"no protein matches two of the {n_searched} peaks searched",
        "file": str(spot.path or ""),
    }
    if n_searched < FEWEST_PEAKS and not spot.failure:
        about["message"] = f"only {n_searched} peaks are in the mass range and not background"
    if calibration is None:
        return about
    method = calibration.method + ", then the protein" * searched.components.is_plausible
    return about | {
        "calibration": method.removeprefix("none, then "),
        "calibrants": calibration.n_calibrants,
        "offset_ppm": calibration.line[0],
        "slope_ppm_per_kda": calibration.line[1],
        "tolerance_ppm": SCALES_PER_TOLERANCE * calibration.spread(spot.peaks.mz).mean(),
    }

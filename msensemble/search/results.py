"""The three tables of a search."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, expand_counts, nearest
from ..peptides.digestion import Digest
from ..peptides.model import PeptideModel
from ..peptides.notation import describe_forms
from ..peptides.properties import isoelectric_points
from ..spectra.picking import Batch, Spot
from .calibration import Calibration
from .components import Hit
from .index import PeptideIndex, predict_forms
from .plate import SCALES_PER_TOLERANCE, PreparedSpot
from .settings import Settings
from .statistics import q_values

NO_HIT_EXPECT = 100.0


@dataclass(frozen=True)
class SearchedSpot:
    spot: Spot  # with the peaks inside the mass range
    n_peaks: int = 0  # before the mass range was applied
    prepared: PreparedSpot | None = None  # None if it was not searched
    components: list[list[Hit]] = field(default_factory=list)


@dataclass(frozen=True)
class Identification:
    """The result of `identify`. docs/identification.md lists the columns."""

    proteins: pd.DataFrame
    peptides: pd.DataFrame
    spectra: pd.DataFrame
    peaks: pd.DataFrame  # those within the mass range
    sequences: dict[str, str]  # of the rank-1 proteins, by accession
    settings: Settings
    skipped: Counter[str]  # counts, by what was passed over
    inputs: list[Path]  # the files that were read


@dataclass(frozen=True)
class Row:
    searched: SearchedSpot
    component: int
    rank: int
    hit: Hit
    q_value: float
    identified: bool


def ranked_rows(spots: Sequence[SearchedSpot], fdr: float) -> list[Row]:
    """Every first component, and the later ones that are identified, in the order of the spots."""
    rows: list[list[Row]] = [[] for _ in spots]
    still_in = list(range(len(spots)))
    for component in range(max((len(spot.components) for spot in spots), default=0)):
        tested = [i for i in still_in if len(spots[i].components) > component]
        ranked = [spots[i].components[component] for i in tested]
        q = q_values(np.array([hits[0].expect if hits else NO_HIT_EXPECT for hits in ranked]))
        still_in = [i for i, q_value in zip(tested, q, strict=True) if q_value <= fdr]
        for i, hits, q_value in zip(tested, ranked, q, strict=True):
            if component == 0 or q_value <= fdr:
                rows[i] += [
                    Row(
                        spots[i],
                        component + 1,
                        rank,
                        hit,
                        *((q_value, q_value <= fdr) if rank == 1 else (1.0, False)),
                    )
                    for rank, hit in enumerate(hits, 1)
                ]
    return [row for of_spot in rows for row in of_spot]


class Tables:
    """Digests the reported proteins once more, since the index holds no sequences."""

    def __init__(
        self,
        rows: Sequence[Row],
        index: PeptideIndex,
        settings: Settings,
        model: PeptideModel | None,
    ) -> None:
        self.rows, self.index, self.model = rows, index, model
        self.protein = np.array([row.hit.protein for row in rows], int)
        reported, self._slot = np.unique(self.protein, return_inverse=True)
        self.digest: Digest = settings.digestion.digest(index.proteins.select(reported))
        self._order = np.lexsort((self.digest.mz, self.digest.protein))
        self._bounds = self.digest.protein[self._order].searchsorted(np.arange(len(reported) + 1))

    def _forms(self, number: int) -> tuple[Ints, Ints]:
        """The forms of a row's protein in order of mass, and each one's peak or -1."""
        hit, slot = self.rows[number].hit, self._slot[number]
        forms = self._order[self._bounds[slot] : self._bounds[slot + 1]]
        by_mass = np.argsort(hit.form_mz, kind="stable")
        match = by_mass[nearest(hit.form_mz[by_mass], self.digest.mz[forms])]
        is_matched = np.abs(hit.form_mz[match] / self.digest.mz[forms] - 1) < 2e-7
        return forms, np.where(is_matched, hit.peak[match], -1)

    def _coverage(self, number: int) -> float:
        forms, peak = self._forms(number)
        peptides, covered, reach = self.digest.peptides, 0, 0
        matched = forms[peak >= 0]
        for start, end in sorted(
            zip(peptides.starts[matched].tolist(), peptides.ends[matched].tolist(), strict=True)
        ):
            covered += max(end - max(start, reach), 0)
            reach = max(reach, end)
        protein = self.protein[number]
        return covered / (np.diff(self.index.proteins.borders[protein : protein + 2])[0] - 1)

    def proteins(self) -> pd.DataFrame:
        rows, database = self.rows, self.index.proteins
        return pd.DataFrame(
            {
                "spectrum": _text([row.searched.spot.name for row in rows]),
                "component": np.array([row.component for row in rows], int),
                "rank": np.array([row.rank for row in rows], int),
                "protein": _text([database.accession(protein) for protein in self.protein]),
                "description": _text([database.description(protein) for protein in self.protein]),
                "score": np.array([row.hit.score for row in rows]),
                "expect": np.array([row.hit.expect for row in rows]),
                "q_value": np.array([row.q_value for row in rows]),
                "identified": np.array([row.identified for row in rows], bool),
                "matched_peptides": np.array([len(set(row.hit.form_mz)) for row in rows], int),
                "coverage": np.array([self._coverage(number) for number in range(len(rows))]),
                "intensity_explained": np.array([_intensity_explained(row) for row in rows]),
                "mass": self.index.protein_mass[self.protein].astype(float).round(),
                "pI": isoelectric_points(database, self.protein),
                "group": _text([";".join(map(database.accession, row.hit.group)) for row in rows]),
            }
        )

    def sequences(self) -> dict[str, str]:
        database, best = self.index.proteins, [r.hit.protein for r in self.rows if r.rank == 1]
        return {database.accession(protein): database.sequence(protein) for protein in best}

    def peptides(self) -> pd.DataFrame:
        best = [number for number, row in enumerate(self.rows) if row.rank == 1]
        listed = [self._forms(number) for number in best]
        row = np.array(best, int)[expand_counts(np.array([len(f) for f, _ in listed], int))[0]]
        forms = np.concatenate([np.empty(0, int), *(forms for forms, _ in listed)])
        observations = [
            _observations(self.rows[n], peak, self.digest.mz[f])
            for n, (f, peak) in zip(best, listed, strict=True)
        ]
        measured, calibrated, intensity, is_hidden = np.hstack([np.empty((4, 0)), *observations])

        digest = self.digest[forms]
        digest = replace(digest, parent=pd.factorize(digest.parent * len(self.rows) + row)[0])
        log_odds, predicted = (
            predict_forms(digest, self.model) if self.model else np.full((2, len(forms)), np.nan)
        )
        first_residue = np.flatnonzero(digest.peptides.residues == 0)[digest.protein]
        labels = pd.DataFrame(
            {
                "spectrum": _text([row.searched.spot.name for row in self.rows]),
                "component": np.array([row.component for row in self.rows], int),
                "protein": _text([self.index.proteins.accession(p) for p in self.protein]),
                "identified": np.array([row.identified for row in self.rows], bool),
            }
        )
        return (
            labels.iloc[row]
            .reset_index(drop=True)
            .assign(
                **{name: _text(cells) for name, cells in describe_forms(digest.peptides).items()},
                start=digest.peptides.starts - first_residue,
                end=digest.peptides.ends - first_residue - 1,
                missed_cleavages=digest.missed_cleavages.astype(int),
                mz=digest.mz,
                matched=~np.isnan(measured),
                hidden=is_hidden > 0,
                observed_mz=measured,
                error_ppm=1e6 * (calibrated / digest.mz - 1),
                intensity=intensity,
                predicted_log_intensity=predicted.astype(float),
                detectability=1 / (1 + np.exp(-log_odds)),
            )
        )


def _text(cells: Sequence[str]) -> pd.Series:
    return pd.Series(cells, dtype=str)


def _observations(row: Row, peak: Ints, mz: Floats) -> Floats:
    """Measured and calibrated m/z, intensity, and whether an unmatched form was hidden."""
    peaks, calibration = row.searched.spot.peaks, row.hit.calibration
    heights = np.full(len(peaks), np.nan) if peaks.intensity is None else peaks.intensity
    calibrated = calibration.correct(peaks.mz)
    values = np.where(peak >= 0, np.array([peaks.mz, calibrated, heights])[:, peak], np.nan)
    is_near = np.abs(calibrated[nearest(calibrated, mz)] / mz - 1) < 4e-6 * calibration.noise
    is_outside = (mz < calibrated[0]) | (mz > calibrated[-1])
    return np.vstack([values, (peak < 0) & (is_near | is_outside)])


def _intensity_explained(row: Row) -> float:
    """As a share of the peaks that are not background."""
    heights, prepared = row.searched.spot.peaks.intensity, row.searched.prepared
    if heights is None or prepared is None or not (total := heights[~prepared.is_background].sum()):
        return np.nan
    return heights[row.hit.peak].sum() / total


def peak_table(spots: Sequence[SearchedSpot], rows: Sequence[Row]) -> pd.DataFrame:
    """`component` is that of the rank-1 protein which matches the peak, or 0."""
    best: dict[int, list[Row]] = {id(searched): [] for searched in spots}
    for row in rows:
        if row.rank == 1:
            best[id(row.searched)].append(row)
    calibrated, is_background, component = [], [], []
    for searched in spots:
        mz, prepared, own = searched.spot.peaks.mz, searched.prepared, best[id(searched)]
        if own and own[0].identified:
            calibrated.append(own[0].hit.calibration.correct(mz))
        else:
            calibrated.append(prepared.calibration.correct(mz) if prepared else mz)
        is_background.append(prepared.is_background if prepared else np.zeros(len(mz), bool))
        component.append(np.zeros(len(mz), int))
        for row in own:
            component[-1][row.hit.peak] = row.component
    return (
        Batch([searched.spot for searched in spots], Counter())
        .to_frame()
        .assign(
            calibrated_mz=np.concatenate(calibrated),
            background=np.concatenate(is_background),
            component=np.concatenate(component),
        )
    )


def spectrum_table(spots: Sequence[SearchedSpot], rows: Sequence[Row]) -> pd.DataFrame:
    best = {id(row.searched): row for row in rows if row.component == row.rank == 1}
    columns = ["spectrum", "status", "peaks", "background_peaks", "searched_peaks", "calibration"]
    columns += ["calibrants", "offset_ppm", "slope_ppm_per_kda", "tolerance_ppm", "message"]
    table = pd.DataFrame([_describe(spot, best.get(id(spot))) for spot in spots], columns=columns)
    counts = ["peaks", "background_peaks", "searched_peaks", "calibrants"]
    table[counts] = table[counts].fillna(0).astype(int)
    return table


def _describe(searched: SearchedSpot, best: Row | None) -> dict[str, object]:
    spot, prepared = searched.spot, searched.prepared
    about = {"spectrum": spot.name, "status": "not identified", "peaks": searched.n_peaks}
    about |= {"calibration": "none", "message": ""}
    if spot.failure:
        return {**about, "status": "failed", "message": spot.failure}
    if prepared is None:
        return {**about, "message": f"only {len(spot.peaks)} peaks lie within the mass range"}
    calibration: Calibration = prepared.calibration
    n_background = int(prepared.is_background.sum())
    if best is None:
        about["message"] = (
            f"no protein matches two of the {len(spot.peaks) - n_background} peaks searched"
        )
    elif best.identified:
        about["status"] = "identified"
        calibration = replace(
            best.hit.calibration,
            method=f"{calibration.method}, then the protein".removeprefix("none, then "),
        )
    else:
        about["message"] = f"chance gives {best.hit.expect:.2g} hits as good as the best one"
    return {
        **about,
        "background_peaks": n_background,
        "searched_peaks": len(spot.peaks) - n_background,
        "calibration": calibration.method,
        "calibrants": calibration.n_calibrants,
        "offset_ppm": calibration.line[0],
        "slope_ppm_per_kda": calibration.line[1],
        "tolerance_ppm": SCALES_PER_TOLERANCE * calibration.spread(spot.peaks.mz).mean(),
    }

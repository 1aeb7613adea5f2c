"""Fits the `Response` to the hits of a batch that are beyond doubt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, Ints, logistic, nearest
from ..calibration.chance import chance_density
from .candidates import height_scores
from .first_look import FirstLook
from .index import PeptideIndex
from .response import (
    NO_PREDICTIONS,
    RESPONSE_MZ,
    TRAITS,
    TRAITS_OF_KIND,
    TYPICAL_LOG_ODDS,
    Response,
    Satellites,
)
from .satellites import IS_POSSIBLE, SHIFTS

MOST_SPOTS, MOST_SPOTS_OF_A_PROTEIN = 120, 2  # more add time, and nothing else
NEWTON_STEPS = 8
LONGEST_STEP = 3.0  # in log odds; Newton's method overshoots where a prediction is far off
# How far each term is expected to differ between laboratories, as a standard deviation; about
# what benchmarks/fit_scorer.py finds between the three.
TRUST_SD, TRAIT_SD, MZ_SD, SPOT_SD = 0.5, 0.6, 0.6, 1.5
HEIGHT_LEVEL_SD, HEIGHT_SLOPE_SD, HEIGHT_TRAIT_SD = 0.3, 0.3, 0.2
# A satellite counts if the batch's log odds for it reach this. Its rate is sought on this grid.
SATELLITE_EVIDENCE = 5.0
SATELLITE_RATES = np.geomspace(0.01, 1, 11)
HEIGHT_SD_WEIGHT = 30  # in matches


def fit_response(
    looks: Sequence[FirstLook],
    searched: Sequence[Bools],
    index: PeptideIndex,
    has_predictions: bool,
) -> Response:
    """`searched` says for each look which of its peaks are not background."""
    uses: Counter[int] = Counter()
    used = []
    rows: list[Ints] = []
    is_seen, spot, matched, heights = [], [], [], []
    for look, is_searched in zip(looks, searched, strict=True):
        uses[look.protein] += look.is_certain
        if not look.is_certain or uses[look.protein] > MOST_SPOTS_OF_A_PROTEIN:
            continue
        used.append((look, is_searched))
        own = np.arange(*index.first_form[look.protein : look.protein + 2])
        spot.append(np.full(len(own), len(rows)))
        rows.append(own)
        is_seen.append(np.bincount(look.row, minlength=len(own)) > 0)
        if look.peaks.intensity is not None and np.ptp(look.peaks.intensity) > 0:
            scores = np.zeros(len(look.peaks))
            scores[is_searched] = height_scores(look.peaks.intensity[is_searched])
            matched.append(own[look.row[is_searched[look.peak]]])
            heights.append(scores[look.peak[is_searched[look.peak]]])
        if len(rows) == MOST_SPOTS:
            break
    response = Response() if has_predictions else NO_PREDICTIONS
    if rows and has_predictions:
        response = _with_odds(
            response, index, np.concatenate(rows), np.concatenate(is_seen), np.concatenate(spot)
        )
    if matched and has_predictions:
        response = _with_heights(response, index, np.concatenate(matched), np.concatenate(heights))
    return _with_satellites(response, index, used) if used else response


def _with_odds(
    prior: Response, index: PeptideIndex, rows: Ints, seen: Bools, spot: Ints
) -> Response:
    """Logistic regression, with an abundance for each spot."""
    forms, kind = index.forms[rows], index.kind[rows]
    by_mz = [np.interp(forms.mz, RESPONSE_MZ, unit) for unit in np.eye(len(RESPONSE_MZ))]
    X = np.column_stack([np.log(forms.odds) - TYPICAL_LOG_ODDS, TRAITS_OF_KIND[kind], *by_mz])
    precision = np.repeat([TRUST_SD, TRAIT_SD, MZ_SD], [1, len(TRAITS), len(RESPONSE_MZ)]) ** -2.0
    usual = prior.log_odds(forms.odds, kind, forms.mz)
    change, abundance = np.zeros(X.shape[1]), np.zeros(spot.max() + 1)
    starts = np.flatnonzero(np.diff(spot, prepend=-1))
    for _ in range(NEWTON_STEPS):
        p = logistic(usual + X @ change + abundance[spot])
        weighted = X * (p * (1 - p))[:, None]
        # The abundances are solved out of the normal equations, spot by spot.
        own_precision = np.bincount(spot, p * (1 - p)) + SPOT_SD**-2
        own_pull = np.bincount(spot, seen - p) - abundance / SPOT_SD**2
        shared = np.add.reduceat(weighted, starts)
        gram = X.T @ weighted + np.diag(precision) - (shared.T / own_precision) @ shared
        pull = X.T @ (seen - p) - precision * change - shared.T @ (own_pull / own_precision)
        step = np.linalg.solve(gram, pull)
        own_step = (own_pull - shared @ step) / own_precision
        damping = min(1, LONGEST_STEP / (np.abs(X @ step + own_step[spot]).max() + 1e-9))
        change += damping * step
        abundance += damping * own_step
    trust, by_trait, by_mass = np.split(change, [1, 1 + len(TRAITS)])
    # Sure hits are the abundant ones, so their level says nothing of the other spots'.
    level = np.log(np.exp(usual).sum() / np.exp(usual + X @ change).sum())
    return replace(
        prior,
        trust=prior.trust + trust.item(),
        level=float(level),
        by_trait=prior.by_trait + by_trait,
        by_mz=prior.by_mz + by_mass,
    )


def _with_heights(prior: Response, index: PeptideIndex, rows: Ints, heights: Floats) -> Response:
    predicted, kind = index.forms.log_intensity[rows].astype(float), index.kind[rows]
    X = np.column_stack([np.ones(len(rows)), predicted, TRAITS_OF_KIND[kind]])
    spreads = np.array([HEIGHT_LEVEL_SD, HEIGHT_SLOPE_SD, *[HEIGHT_TRAIT_SD] * len(TRAITS)])
    left = heights - prior.heights(predicted, kind)
    change = np.linalg.solve(X.T @ X + np.diag((prior.height_sd / spreads) ** 2), X.T @ left)
    squares = np.sum((left - X @ change) ** 2) + HEIGHT_SD_WEIGHT * prior.height_sd**2
    return replace(
        prior,
        height_level=prior.height_level + change[0],
        height_slope=prior.height_slope + change[1],
        height_by_trait=prior.height_by_trait + change[2:],
        height_sd=float(np.sqrt(squares / (len(rows) + HEIGHT_SD_WEIGHT))),
    )


def _with_satellites(
    response: Response, index: PeptideIndex, used: Sequence[tuple[FirstLook, Bools]]
) -> Response:
    """Each satellite's rate is the likeliest for the peaks that the certain hits leave."""
    ratios, expected, n_peaks = [], np.zeros(len(SHIFTS)), 0
    for look, is_searched in used:
        own = slice(*index.first_form[look.protein : look.protein + 2])
        mz, kind = index.forms.mz[own], index.kind[own]
        seen = logistic(response.log_odds(index.forms.odds[own], kind, mz))
        seen *= len(look.peak) / seen.sum()
        is_left = is_searched & (np.bincount(look.peak, minlength=len(is_searched)) == 0)
        measured, n_peaks = look.peaks.mz[is_left], n_peaks + is_searched.sum()
        weights = seen[:, None] * IS_POSSIBLE[kind]
        expected += weights.sum(axis=0)
        if not len(measured):
            continue
        left, spread = look.calibration.correct(measured), look.calibration.spread(measured)
        closest = nearest(left, mz[:, None] + SHIFTS)
        error = 1e6 * (left[closest] / (mz[:, None] + SHIFTS) - 1)
        density = matching.error_density(error.ravel(), spread[closest].ravel())
        cell = closest * len(SHIFTS) + np.arange(len(SHIFTS))
        by_peak = np.bincount(cell.ravel(), weights.ravel() * density, len(left) * len(SHIFTS))
        chance = len(left) * chance_density(left, spread, look.peaks.average_masses)
        ratios.append(by_peak.reshape(len(left), -1) / chance[:, None])
    if not ratios:
        return response
    ratio = np.concatenate(ratios)
    evidence = np.array([np.log1p(r * ratio).sum(axis=0) - r * expected for r in SATELLITE_RATES])
    rates = SATELLITE_RATES[evidence.argmax(axis=0)] * (evidence.max(axis=0) > SATELLITE_EVIDENCE)
    shown = np.flatnonzero(rates)
    by_kind = (IS_POSSIBLE * rates).take(shown, axis=1)
    shares = rates * expected / n_peaks
    return replace(response, satellites=Satellites(SHIFTS[shown], by_kind, shares[shown]))

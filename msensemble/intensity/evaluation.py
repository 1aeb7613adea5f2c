"""Compares models, learners and feature sets on one table."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from ..arrays import Bools, Floats, Ints
from ..io.files import PathLike
from .model import PeptideModel
from .predictor import PeakIntensityPredictor, as_model
from .training import FEWEST_PEPTIDES, Training, correlation
from .training_options import DEFAULT_ENZYME, DEFAULT_LEARNER, TrainingOptions
from .training_set import TrainingSet

N_RESAMPLES = 1000


def evaluate(
    table: Any,
    models: Sequence[PathLike | PeakIntensityPredictor] = (),
    learners: Sequence[str] = (),
    features: Sequence[str] = (),
    *,
    fasta: Any = None,
    enzyme: Any = DEFAULT_ENZYME,
    n_jobs: int | None = -1,
    **options: Any,
) -> pd.DataFrame:
    """Compares fitted models, learners and feature sets on one table.

    Args:
        table: Measured intensities, as `PeakIntensityPredictor.fit` takes them.
        models: Names, files or predictors. Each is scored only on proteins that it did not see.
        learners: Each is cross-validated by protein with each of `features`. With no candidate
            at all, the default is.
        features: Feature extractors, as "name" or "name(option=value)".
        fasta: The table's proteins, as `PeakIntensityPredictor.fit` takes them.
        enzyme: The one that cut them.
        n_jobs: Threads; -1 is every core.
        **options: The training options of `PeakIntensityPredictor`.

    Returns:
        One row for each candidate: model, learner, features, peptides (the number scored), r, rmse,
        difference and detectability_auc. `difference` is r less that of the first row with any, on
        the peptides that both were scored on. It and r have 95% intervals from resampling
        proteins, in the columns that end in _lower and _upper.

    Example:
        >>> from msensemble import evaluate, identify
        >>> result = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> evaluate(result, learners=["linear", "pls"]).learner.tolist()
        ['linear', 'pls']
    """
    data = TrainingSet.from_table(table, fasta, enzyme)
    fitted = [(str(m), as_model(m)) for m in models]
    extractors: Sequence[str | None] = features or (None,)
    recipes = product(learners or [DEFAULT_LEARNER], extractors)
    trainings = [
        Training(data, TrainingOptions(extractor, learner, **options), None, n_jobs)
        for learner, extractor in (recipes if learners or features or not models else [])
    ]
    candidates = [
        *((name, model.notes, *_apply(model, data, n_jobs)) for name, model in fitted),
        *(("cross-validated", vars(t), t.held_out, t.is_judged, t.accuracy()) for t in trainings),
    ]
    rows, y = [], data.log_intensity
    _, _, first, first_judged, _ = next((c for c in candidates if c[3].any()), candidates[0])
    for name, notes, predicted, judged, figures in candidates:
        both = judged & first_judged
        own = correlation_interval(y[judged], predicted[judged], data.group[judged])
        paired = correlation_interval(y[both], predicted[both], data.group[both], first[both])
        errors = pd.Series((y - predicted)[judged])
        rows.append(
            {
                "model": name,
                **{kind: notes[kind] for kind in ("learner", "features")},
                "peptides": int(judged.sum()),
                **dict(zip(("r", "r_lower", "r_upper"), own, strict=True)),
                "rmse": np.sqrt((errors**2).mean()),
                **dict(
                    zip(("difference", "difference_lower", "difference_upper"), paired, strict=True)
                ),
                "detectability_auc": figures.get("detectability_auc", np.nan),
            }
        )
    return pd.DataFrame(rows)


def _apply(
    model: PeptideModel, data: TrainingSet, n_jobs: int | None
) -> tuple[Floats, Bools, dict[str, float]]:
    values = dict(
        zip(model.heads, model.predict(data.peptides, list(model.heads), n_jobs), strict=True)
    )
    is_new, figures = ~model.domain.knows_group(data.peptides, data.group), {}
    candidates = is_new & data.is_candidate
    was_seen = data.seen_share[candidates] > 0
    if "detectability" in values and 0 < was_seen.sum() < len(was_seen):
        figures["detectability_auc"] = roc_auc_score(was_seen, values["detectability"][candidates])
    return values["intensity"], is_new & data.is_measured, figures


def correlation_interval(
    y: Floats, predicted: Floats, groups: Ints, baseline: Floats | None = None
) -> tuple[float, float, float]:
    """r, or its lead over the baseline's, and the 95% interval from resampling whole groups."""
    if len(y) < FEWEST_PEPTIDES:
        return np.nan, np.nan, np.nan
    group = np.unique(groups, return_inverse=True)[1]
    n_groups = int(group.max()) + 1

    def resampled(x: Floats) -> Floats:
        terms = (np.ones(len(x)), x, y, x * x, y * y, x * y)
        sums = np.array([np.bincount(group, term) for term in terms])
        random = np.random.default_rng(0)
        draws = (
            np.bincount(random.integers(n_groups, size=n_groups), minlength=n_groups)
            for _ in range(N_RESAMPLES)
        )
        n, sx, sy, xx, yy, xy = np.transpose([sums @ counts for counts in draws])
        return (n * xy - sx * sy) / np.sqrt(np.maximum((n * xx - sx**2) * (n * yy - sy**2), 1e-12))

    value, samples = correlation(y, predicted), resampled(predicted)
    if baseline is not None:
        value, samples = value - correlation(y, baseline), samples - resampled(baseline)
    lower, upper = np.quantile(samples, [0.025, 0.975]) if n_groups > 2 else (np.nan, np.nan)
    return value, float(lower), float(upper)

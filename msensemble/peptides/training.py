"""Fits a peptide model."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..arrays import Floats, Ints
from ..errors import InputError
from ..learn.resampling import grouped_folds
from ..registry import resolve
from .model import Head, PeptideModel, extract_features
from .training_set import TrainingSet

FEWEST_PEPTIDES = 10
FEWEST_UNSEEN = 50
CALIBRATION_FOLDS = 3


def train_model(data: TrainingSet, features: str, learner: str) -> PeptideModel:
    extractor, regressor = resolve("feature extractor", features), resolve("learner", learner)
    measured = data.is_measured
    if measured.sum() < FEWEST_PEPTIDES:
        raise InputError(
            f"training needs at least {FEWEST_PEPTIDES} measured peptides that share a protein or "
            f"spectrum with another, and there are {measured.sum()}"
        )
    X = extract_features(extractor, features, data.peptides)
    regressor.fit(X[measured], data.log_intensity[measured])
    heads = {"intensity": Head(regressor)}
    n_unseen = int(np.sum(data.seen_share == 0))
    if n_unseen >= FEWEST_UNSEEN:
        heads["detectability"] = _train_detectability(X, data.seen_share, data.group, learner)
    notes = {"features": features, "learner": learner}
    return PeptideModel(
        extractor, heads, {**notes, "measured": int(measured.sum()), "unseen": n_unseen}
    )


def _train_detectability(X: Floats, seen_share: Floats, group: Ints, learner: str) -> Head:
    """Regresses on the share seen, then maps held-out outputs to log odds (Platt scaling)."""
    if len(np.unique(group)) < CALIBRATION_FOLDS:
        group = np.arange(len(X))
    folds = grouped_folds(group, CALIBRATION_FOLDS)
    held_out = np.empty(len(X))
    for fold in range(CALIBRATION_FOLDS):
        regressor = resolve("learner", learner)
        regressor.fit(X[folds != fold], seen_share[folds != fold])
        held_out[folds == fold] = regressor.predict(X[folds == fold])
    line = LogisticRegression(C=100).fit(
        np.tile(held_out, 2)[:, None],
        np.repeat([1, 0], len(X)),
        sample_weight=np.concatenate([seen_share, 1 - seen_share]),
    )
    regressor = resolve("learner", learner)
    regressor.fit(X, seen_share)
    return Head(regressor, float(line.coef_[0, 0]), float(line.intercept_[0]))

"""What a peptide model responds to, and small maps of a table on those features."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..learn.classifiers import MLSIMEnsembleClassifier
from ..learn.diagnostics import MemberDiagnostics
from ..learn.ensemble import MapEnsemble
from ..learn.estimators import LerrancoRegressor, LocalLinearMap
from ..learn.relevance import prior_relevance
from ..learn.resampling import grouped_folds
from ..peptides.chemistry import AMINO_ACIDS
from ..peptides.notation import parse_peptides
from ..peptides.sequences import Peptides
from ..plugin.registry import plugin_registry
from .model import PeptideModel
from .training import FEWEST_PEPTIDES, Training
from .training_options import TrainingOptions
from .training_set import TrainingSet

MOST_ROWS = 2000
N_SHOWN, MAP_GRID = 10, (2, 4)
STRENGTHS = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1.0)
EPOCHS_STRENGTH = 0.9  # the λ whose training is followed epoch by epoch
FEWEST_RING_VALUES = 20  # with fewer, a feature's points lie on a few lines


class Rings(NamedTuple):
    """MLSIM maps that tell tall peaks from short ones by two features."""

    classifier: MLSIMEnsembleClassifier
    X: Floats
    labels: list[str]
    names: list[str]


class Explanation:
    """With no table, it shows the model's predictions for random tryptic peptides."""

    def __init__(self, model: PeptideModel, data: TrainingSet | None, n_jobs: int | None) -> None:
        self.model, self.data, self.n_jobs = model, data, n_jobs
        self.names = np.array(model.extractor.names)
        random = np.random.default_rng(0)
        if data is None:
            peptides = _random_tryptic_peptides(random)
            self.y, self.group = model.predict(peptides, ["intensity"])[0], np.arange(MOST_ROWS)
        else:
            self.observed, self.predicted, self.how = self._held_out(data)
            rows = random.permutation(np.flatnonzero(data.is_measured))[:MOST_ROWS]
            peptides, self.y = data.peptides[rows], data.log_intensity[rows]
            self.group = data.group[rows]
        self.X = model.extractor.transform(peptides)
        self.relevance = pd.DataFrame({"feature": self.names, "model": self._sensitivity(random)})
        if data is not None:
            standard = _standardised(self.X)
            for name in plugin_registry().names("relevance estimator"):
                self.relevance[name] = prior_relevance(name, "mean", 1, standard, self.y)
        self.shown = np.argsort(-self.relevance.model.to_numpy())[:N_SHOWN]
        self.shown_X, self.shown_names = self.X[:, self.shown], list(self.names[self.shown])

    def single_map(self) -> MapEnsemble:
        return LocalLinearMap(MAP_GRID, random_state=0).fit(self.shown_X, self.y).ensemble_

    def ensemble(self) -> MapEnsemble:
        return _thesis_ensemble(0.0).fit(self.shown_X, self.y).ensemble_

    def rings(self) -> Rings:
        """On two features that take many values and do not repeat each other."""
        X = self.shown_X
        is_coarse = np.array([len(np.unique(x)) < FEWEST_RING_VALUES for x in X.T])
        first, standard = is_coarse.argmin(), _standardised(X)
        likeness = np.abs(standard.T @ standard[:, first]) / len(X)
        pair = [first, np.argmin(likeness + 0.9 * is_coarse)]
        labels = np.where(self.y > np.median(self.y), "tall", "short")
        classifier = MLSIMEnsembleClassifier(random_state=0).fit(X[:, pair], labels)
        return Rings(classifier, X[:, pair], labels.tolist(), [self.shown_names[at] for at in pair])

    def over_strengths(self) -> list[MemberDiagnostics]:
        """An ensemble for each of STRENGTHS, on held-out proteins."""
        training, judging = self._split()
        return [_thesis_ensemble(s).fit(*training).diagnostics(*judging) for s in STRENGTHS]

    def over_epochs(self) -> list[MemberDiagnostics]:
        """One ensemble after each epoch, on held-out proteins."""
        training, judging = self._split()
        fitted = _thesis_ensemble(EPOCHS_STRENGTH).set_params(keep_epochs=True).fit(*training)
        return [MemberDiagnostics(ensemble, *judging) for ensemble in fitted.epochs_]

    def _split(self) -> list[tuple[Floats, Floats]]:
        """X and y of three quarters of the proteins, then of the rest."""
        is_held_out = grouped_folds(self.group, 4) == 0
        return [(self.shown_X[rows], self.y[rows]) for rows in (~is_held_out, is_held_out)]

    def _held_out(self, data: TrainingSet) -> tuple[Floats, Floats, str]:
        new = data.is_measured & ~self.model.domain.knows_group(data.peptides, data.group)
        if new.sum() >= FEWEST_PEPTIDES:
            (predicted,) = self.model.predict(data.peptides[new], ["intensity"], self.n_jobs)
            return data.log_intensity[new], predicted, "of proteins new to the model"
        options = TrainingOptions(
            **{f.name: self.model.notes[f.name] for f in fields(TrainingOptions)}
        )
        predicted, rows = Training(data, options, None, self.n_jobs).held_out, data.is_measured
        return data.log_intensity[rows], predicted[rows], "cross-validated with the model's options"

    def _sensitivity(self, random: np.random.Generator) -> Floats:
        """The root mean square change in log intensity."""
        head, X = self.model.heads["intensity"], self.X.copy()

        def predict() -> Floats:
            return head.combine(
                {at: self.model.learners[at].learner.predict(X) for at in head.weights}
            )

        before, order, changes = predict(), random.permutation(len(X)), []
        for column, values in enumerate(self.X.T):
            X[:, column] = values[order]
            changes.append(np.sqrt(np.mean((predict() - before) ** 2)))
            X[:, column] = values
        return np.array(changes)


def _thesis_ensemble(strength: float) -> LerrancoRegressor:
    return LerrancoRegressor(grid=(2, 3), ncl_strength=strength, solver="online", random_state=0)


def _standardised(X: Floats) -> Floats:
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)


def _random_tryptic_peptides(random: np.random.Generator) -> Peptides:
    inner = [letter for letter in AMINO_ACIDS if letter not in "KR"]
    return parse_peptides(
        "".join([*random.choice(inner, length), random.choice(["K", "R"])])
        for length in random.integers(6, 22, MOST_ROWS)
    )

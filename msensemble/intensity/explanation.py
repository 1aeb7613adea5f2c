"""What a peptide model responds to, and small maps of a table on those features."""

from dataclasses import fields
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..learn.classifiers import MLSIMEnsembleClassifier
from ..learn.diagnostics import MemberDiagnostics
from ..learn.effects import partial_dependence, shuffle_effects
from ..learn.ensemble import MapEnsemble
from ..learn.estimators import LerrancoRegressor, LocalLinearMap
from ..learn.relevance import prior_relevance
from ..learn.resampling import grouped_folds
from ..peptides.chemistry import AMINO_ACIDS
from ..peptides.digestion import Digestion
from ..peptides.fasta import Proteins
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
RANDOM_PROTEINS_SHAPE = (200, 400)  # proteins and residues; they give over MOST_ROWS peptides
CURVE_QUANTILES = np.linspace(0.01, 0.99, 15)
LEAST_TREND = 0.5  # below it, a straight line holds less than a quarter of a feature's effect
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
        self.effects = {
            head: shuffle_effects(partial(self._predict, head), self.X, random)
            for head in sorted(model.heads, key=lambda head: head != "intensity")
        }
        self.estimates = {}  # of each feature's relevance to the table, by estimator
        if data is not None:
            standard = _standardised(self.X)
            for name in plugin_registry().names("relevance estimator"):
                self.estimates[name] = prior_relevance(name, "mean", 1, standard, self.y)
        self.shown = self.strongest("intensity", N_SHOWN)
        self.shown_X, self.shown_names = self.X[:, self.shown], list(self.names[self.shown])

    def strongest(self, head: str, count: int) -> Ints:
        return np.argsort(-self.effects[head].size)[:count]

    def directions(self, head: str) -> list[str]:
        """What more of each feature does to the prediction, all else being equal."""
        return [_direction(*effect) for effect in zip(*self.effects[head], strict=True)]

    def relevance(self) -> pd.DataFrame:
        """A row for each feature, the strongest effect on the intensity first."""
        table = pd.DataFrame({"feature": self.names})
        table["model"] = self.effects["intensity"].size
        table["direction"] = self.directions("intensity")
        if "detectability" in self.effects:
            table["detectability"] = self.effects["detectability"].size
            table["detectability_direction"] = self.directions("detectability")
        return table.assign(**self.estimates).sort_values("model", ascending=False)

    def curve(self, head: str, column: int) -> tuple[Floats, Floats]:
        """Values that a feature takes, and how far each moves the mean prediction."""
        values = np.unique(np.quantile(self.X[:, column], CURVE_QUANTILES, method="nearest"))
        if len(values) == 1:  # a rare feature
            values = np.unique(self.X[:, column])[[0, -1]]
        return values, partial_dependence(partial(self._predict, head), self.X, column, values)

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
        names = {field.name for field in fields(TrainingOptions)} & set(self.model.notes)
        options = TrainingOptions(**{name: self.model.notes[name] for name in names})
        predicted, rows = Training(data, options, None, self.n_jobs).held_out, data.is_measured
        return data.log_intensity[rows], predicted[rows], "cross-validated with the model's options"

    def _predict(self, name: str, X: Floats) -> Floats:
        head = self.model.heads[name]
        return head.combine({at: self.model.learners[at].learner.predict(X) for at in head.weights})


def _direction(size: float, trend: float) -> str:
    if size == 0:
        return "none"
    if abs(trend) < LEAST_TREND:
        return "mixed"
    return "raises" if trend > 0 else "lowers"


def _thesis_ensemble(strength: float) -> LerrancoRegressor:
    return LerrancoRegressor(grid=(2, 3), ncl_strength=strength, solver="online", random_state=0)


def _standardised(X: Floats) -> Floats:
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)


def _random_tryptic_peptides(random: np.random.Generator) -> Peptides:
    """Cut from random proteins, so that they have flanks."""
    letters = random.choice(list(AMINO_ACIDS), RANDOM_PROTEINS_SHAPE)
    proteins = Proteins.from_records([("random", "".join(row)) for row in letters])
    digest = Digestion(missed_cleavages=0, variable=(), mass_range=(700, 3000)).digest(proteins)
    return digest.peptides[:MOST_ROWS]

"""The figures of `msensemble explain`: what a peptide model responds to, and what a table holds."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..arrays import Floats, Ints
from ..intensity.model import PeptideModel
from ..intensity.training import FEWEST_PEPTIDES, Training
from ..intensity.training_options import TrainingOptions
from ..intensity.training_set import TrainingSet
from ..learn.classifiers import MLSIMEnsembleClassifier
from ..learn.diagnostics import MemberDiagnostics
from ..learn.estimators import LerrancoRegressor, LocalLinearMap
from ..learn.relevance import prior_relevance
from ..learn.resampling import grouped_folds
from ..peptides.chemistry import AMINO_ACIDS
from ..peptides.notation import parse_peptides
from ..peptides.sequences import Peptides
from ..plugin.registry import plugin_registry
from . import plots

MOST_ROWS = 2000
N_SHOWN, MAP_GRID = 10, (2, 4)
STRENGTHS = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1.0)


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
            standard = (self.X - self.X.mean(axis=0)) / (self.X.std(axis=0) + 1e-9)
            for name in plugin_registry().names("relevance estimator"):
                self.relevance[name] = prior_relevance(name, "mean", 1, standard, self.y)

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Each with a name for its file."""
        for name, drawn in self._drawings():
            yield name, np.array(drawn).flat[0].figure

    def _drawings(self) -> Iterator[tuple[str, Axes]]:
        of = "random tryptic peptides' predictions" if self.data is None else "the table"
        ax = _axes("How much the prediction moves when a feature is shuffled")
        yield "relevance", plots.relevance_bars(self.relevance.model, list(self.names), ax=ax)

        top = np.argsort(-self.relevance.model.to_numpy())[:N_SHOWN]
        X, names = self.X[:, top], list(self.names[top])
        single = LocalLinearMap(MAP_GRID, random_state=0).fit(X, self.y).ensemble_
        ax = _axes(f"Prototypes of a map of {of}")
        yield "prototypes", plots.parallel_prototypes(single, names, ax=ax)
        ax = _axes(f"A map of {of}; bars are the most relevant features in turn")
        yield "codebook", plots.codebook(single, MAP_GRID, X, ax=ax)

        ensemble = _thesis_ensemble(0.0).fit(X, self.y).ensemble_
        ax = _axes(f"All prototypes of an ensemble of {of}")
        yield "secondary_som", plots.secondary_som(ensemble, ax=ax)
        figure, shown = Figure((9, 9), layout="constrained"), range(min(5, len(top)))
        figure.suptitle(f"Prototypes of an ensemble of {of}, in standard deviations")
        axes = figure.subplots(len(shown) + 1, len(shown) + 1)
        yield "scatter_matrix", plots.prototype_scatter_matrix(ensemble, shown, names, axes)

        # A ring needs two features that take many values and do not repeat each other.
        is_coarse = np.array([len(np.unique(x)) < 20 for x in X.T])
        first, standard = is_coarse.argmin(), single.scaling.rows(X)
        likeness = np.abs(standard.T @ standard[:, first]) / len(X)
        pair = [first, np.argmin(likeness + 0.9 * is_coarse)]
        labels = np.where(self.y > np.median(self.y), "tall", "short")
        rings = MLSIMEnsembleClassifier(random_state=0).fit(X[:, pair], labels)
        ax, pair_names = _axes(f"MLSIM rings on {of}"), [names[at] for at in pair]
        yield "mlsim_rings", plots.mlsim_rings(rings, X[:, pair], labels, names=pair_names, ax=ax)
        if self.data is not None:
            yield from self._table_drawings(top)

    def _table_drawings(self, top: Ints) -> Iterator[tuple[str, Axes]]:
        ax = _axes(f"Log intensities, {self.how}")
        yield "predicted", plots.predicted_against_observed(self.observed, self.predicted, ax)
        by_estimator = dict(self.relevance.drop(columns="feature").items())
        ax = _axes("Relevance to the model, and to the table by each estimator")
        yield "relevance_levels", plots.relevance_levels(by_estimator, list(self.names), ax=ax)

        test = grouped_folds(self.group, 4) == 0
        training, judging = ((self.X[rows][:, top], self.y[rows]) for rows in (~test, test))
        stages = [_thesis_ensemble(s).fit(*training).diagnostics(*judging) for s in STRENGTHS]
        ax = _axes("An ensemble of the table, on held-out proteins")
        yield "over_strength", plots.error_and_diversity(STRENGTHS, stages, "λ", ax)
        epochs = _thesis_ensemble(0.9).set_params(keep_epochs=True).fit(*training).epochs_
        stages = [MemberDiagnostics(ensemble, *judging) for ensemble in epochs]
        ax = _axes("An ensemble of the table with λ = 0.9, on held-out proteins")
        yield (
            "over_epochs",
            plots.error_and_diversity(range(1, len(stages) + 1), stages, "epoch", ax),
        )

    def _held_out(self, data: TrainingSet) -> tuple[Floats, Floats, str]:
        new = data.is_measured & ~self.model.experience.knows_group(data.peptides, data.group)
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


def _axes(title: str) -> Axes:
    ax = Figure((7.5, 5), layout="constrained").subplots()
    ax.set_title(title, size=10)
    return ax


def _random_tryptic_peptides(random: np.random.Generator) -> Peptides:
    inner = [letter for letter in AMINO_ACIDS if letter not in "KR"]
    return parse_peptides(
        "".join([*random.choice(inner, length), random.choice(["K", "R"])])
        for length in random.integers(6, 22, MOST_ROWS)
    )

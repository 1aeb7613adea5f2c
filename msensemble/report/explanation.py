"""The figures of `msensemble explain`."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..intensity.explanation import EPOCHS_STRENGTH, MAP_GRID, STRENGTHS, Explanation
from . import plots

N_IN_SCATTER_MATRIX = 5


def explanation_figures(explanation: Explanation) -> dict[str, Figure]:
    """Each by a name for its file."""
    drawings = dict(_model_drawings(explanation))
    if explanation.data is not None:
        drawings.update(_table_drawings(explanation))
    return {name: np.array(drawn).flat[0].figure for name, drawn in drawings.items()}


def _model_drawings(explanation: Explanation) -> Iterator[tuple[str, Axes]]:
    of = "random tryptic peptides' predictions" if explanation.data is None else "the table"
    ax = _axes("How much the prediction moves when a feature is shuffled")
    relevance, all_names = explanation.relevance.model, list(explanation.names)
    yield "relevance", plots.relevance_bars(relevance, all_names, ax=ax)

    single, names = explanation.single_map(), explanation.shown_names
    ax = _axes(f"Prototypes of a map of {of}")
    yield "prototypes", plots.parallel_prototypes(single, names, ax=ax)
    ax = _axes(f"A map of {of}; bars are the most relevant features in turn")
    yield "codebook", plots.codebook(single, MAP_GRID, explanation.shown_X, ax=ax)

    ensemble = explanation.ensemble()
    ax = _axes(f"All prototypes of an ensemble of {of}")
    yield "secondary_som", plots.secondary_som(ensemble, ax=ax)
    figure, shown = Figure((9, 9), layout="constrained"), range(len(names))[:N_IN_SCATTER_MATRIX]
    figure.suptitle(f"Prototypes of an ensemble of {of}, in standard deviations")
    axes = figure.subplots(len(shown) + 1, len(shown) + 1)
    yield "scatter_matrix", plots.prototype_scatter_matrix(ensemble, shown, names, axes)

    classifier, X, labels, pair = explanation.rings()
    ax = _axes(f"MLSIM rings on {of}")
    yield "mlsim_rings", plots.mlsim_rings(classifier, X, labels, names=pair, ax=ax)


def _table_drawings(explanation: Explanation) -> Iterator[tuple[str, Axes]]:
    ax = _axes(f"Log intensities, {explanation.how}")
    observed, predicted = explanation.observed, explanation.predicted
    yield "predicted", plots.predicted_against_observed(observed, predicted, ax)
    by_estimator = dict(explanation.relevance.drop(columns="feature").items())
    ax = _axes("Relevance to the model, and to the table by each estimator")
    yield "relevance_levels", plots.relevance_levels(by_estimator, list(explanation.names), ax=ax)

    stages = explanation.over_strengths()
    ax = _axes("An ensemble of the table, on held-out proteins")
    yield "over_strength", plots.error_and_diversity(STRENGTHS, stages, "λ", ax)
    stages = explanation.over_epochs()
    ax = _axes(f"An ensemble of the table with λ = {EPOCHS_STRENGTH}, on held-out proteins")
    yield "over_epochs", plots.error_and_diversity(range(1, len(stages) + 1), stages, "epoch", ax)


def _axes(title: str) -> Axes:
    ax = Figure((7.5, 5), layout="constrained").subplots()
    ax.set_title(title, size=10)
    return ax

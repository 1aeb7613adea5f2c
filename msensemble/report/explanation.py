"""The figures of `msensemble explain`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..intensity.explanation import EPOCHS_STRENGTH, MAP_GRID, STRENGTHS, Explanation
from . import plots

N_IN_SCATTER_MATRIX = 5
CURVE_GRID = (3, 3)
UNITS = {"intensity": "log intensity", "detectability": "log odds of showing"}


class ExplanationFigures(NamedTuple):
    """Each figure by a name for its file."""

    of_the_model: dict[str, Figure]
    of_small_maps: dict[str, Figure]  # fitted only to be drawn


def explanation_figures(explanation: Explanation) -> ExplanationFigures:
    def figures(drawings: Iterable[tuple[str, Axes]]) -> dict[str, Figure]:
        return {name: np.array(drawn).flat[0].figure for name, drawn in drawings}

    of_table = () if explanation.data is None else _table_drawings(explanation)
    return ExplanationFigures(
        figures(_model_drawings(explanation)), figures([*_map_drawings(explanation), *of_table])
    )


def _model_drawings(explanation: Explanation) -> Iterator[tuple[str, Axes]]:
    names = list(explanation.names)
    for head, effects in explanation.effects.items():
        prefix = "" if head == "intensity" else f"{head}_"
        ax = _axes(f"What this model's {head} responds to")
        plots.relevance_bars(effects.size, names, ax=ax, directions=explanation.directions(head))
        ax.set_xlabel(f"typical change in {UNITS[head]} when the feature is shuffled")
        yield f"{prefix}relevance", ax

        figure = Figure((9, 7), layout="constrained")
        figure.suptitle(f"How this model's {head} moves with each feature, all else equal")
        figure.supylabel(f"change in {UNITS[head]}", size=10)
        axes = figure.subplots(*CURVE_GRID, sharey=True).ravel()
        for ax, column in zip(axes, explanation.strongest(head, len(axes)), strict=False):
            ax.axhline(0, color="0.8", linewidth=1)
            ax.plot(*explanation.curve(head, column), ".-")
            ax.set_xlabel(names[column], parse_math=False)
        yield f"{prefix}effects", axes[0]

    if explanation.data is not None:
        ax = _axes(f"Log intensities, {explanation.how}")
        observed, predicted = explanation.observed, explanation.predicted
        yield "predicted", plots.predicted_against_observed(observed, predicted, ax)


def _map_drawings(explanation: Explanation) -> Iterator[tuple[str, Axes]]:
    of = "random tryptic peptides' predictions" if explanation.data is None else "the table"
    single, names = explanation.single_map(), explanation.shown_names
    ax = _axes(f"Prototypes of a map of {of}")
    yield "prototypes", plots.parallel_prototypes(single, names, ax=ax)
    ax = _axes(f"A map of {of}")
    yield "codebook", plots.codebook(single, MAP_GRID, explanation.shown_X, ax=ax, names=names)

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
    by_estimator = {"model": explanation.effects["intensity"].size, **explanation.estimates}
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

"""Figures of maps and ensembles. Each draws on the axes given, or on new ones, and returns them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.patches import Rectangle

from ..arrays import Floats, Ints
from ..learn.diagnostics import MemberDiagnostics
from ..learn.ensemble import MapEnsemble
from ..learn.estimators import LocalLinearMap
from ..learn.quantization import grid_steps

Names = Sequence[str] | None
MOST_POINTS = 5000
FENCE = 3.0  # interquartile ranges beyond the quartiles; Tukey's limit for values that are far out
DIRECTION_COLOURS = {"raises": "#c0392b", "lowers": "#2166ac", "mixed": "0.55"}


def predicted_against_observed(observed: Floats, predicted: Floats, ax: Axes | None = None) -> Axes:
    """A scatter plot with the diagonal and Pearson's r.

    Args:
        observed: Shape (rows,).
        predicted: Shape (rows,).
        ax: The axes to draw on; new ones by default.

    Returns:
        The axes.
    """
    ax = _axes(ax)
    opacity = float(np.clip(15 / np.sqrt(len(observed)), 0.05, 0.8))
    ax.scatter(observed, predicted, s=10, alpha=opacity, linewidths=0, rasterized=True)
    ax.axline((float(np.mean(observed)),) * 2, slope=1, color="0.4", linewidth=1)
    r = np.corrcoef(observed, predicted)[0, 1]
    ax.text(0.03, 0.97, f"r = {r:.2f}, n = {len(observed):,}", transform=ax.transAxes, va="top")
    ax.set(xlabel="observed", ylabel="predicted")
    return ax


def relevance_bars(
    relevance: Floats,
    names: Names = None,
    top: int = 20,
    ax: Axes | None = None,
    directions: Sequence[str] | None = None,
) -> Axes:
    """A bar for each of the most relevant features.

    Args:
        relevance: Shape (features,).
        names: One for each feature; x1, x2, ... by default.
        top: How many of the most relevant features to show.
        ax: The axes to draw on; new ones by default.
        directions: For each feature, whether it "raises" or "lowers" the output, or is "mixed".

    Returns:
        The axes.
    """
    ax, best = _axes(ax), np.argsort(-np.asarray(relevance))[:top][::-1]
    lengths = np.asarray(relevance)[best]
    words = ["" if directions is None else directions[column] for column in best]
    colours = [DIRECTION_COLOURS.get(word, "C0") for word in words]
    bars = ax.barh(range(len(best)), lengths, tick_label=_labels(names, best), color=colours)
    texts = [f"{length:.2g} {word}".strip() for length, word in zip(lengths, words, strict=True)]
    ax.bar_label(bars, texts, padding=3, size=8)
    ax.margins(x=0.18, y=0.01)
    ax.set(xlabel="relevance")
    return ax


def relevance_levels(
    relevances: Mapping[str, Floats], names: Names = None, top: int = 25, ax: Axes | None = None
) -> Axes:
    """One column for each estimator, scaled to its most relevant feature.

    Args:
        relevances: By each estimator's name, an array of shape (features,).
        names: One for each feature; x1, x2, ... by default.
        top: How many of the most relevant features to show.
        ax: The axes to draw on; new ones by default.

    Returns:
        The axes.
    """
    ax, levels = _axes(ax), np.maximum(list(relevances.values()), 0)
    levels = levels / np.maximum(levels.max(axis=1, keepdims=True), 1e-300)
    best = np.argsort(-levels.mean(axis=0))[:top]
    image = ax.imshow(levels[:, best].T, cmap="Greys", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(range(len(levels)), list(relevances), rotation=30, ha="right")
    ax.set_yticks(range(len(best)), _labels(names, best))
    ax.figure.colorbar(image, ax=ax, label="share of the most relevant")
    return ax


def error_and_diversity(
    at: Sequence[float], stages: Sequence[MemberDiagnostics], label: str, ax: Axes | None = None
) -> Axes:
    """Ensembles side by side, such as one for each λ or each epoch.

    Args:
        at: Each ensemble's place on the horizontal axis.
        stages: Each ensemble's `diagnostics` on the same rows.
        label: That axis's label.
        ax: The axes to draw on; new ones by default.

    Returns:
        The axes.
    """
    ax = _axes(ax)
    curves = {
        "mse": "ensemble's error",
        "mse_map": "members' error",
        "div_inter": "diversity between maps",
        "div_intra": "diversity within maps",
    }
    for figure, name in curves.items():
        ax.plot(at, [np.mean(getattr(stage, figure)) for stage in stages], ".-", label=name)
    ax.set(xlabel=label, ylabel="mean square", yscale="log")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def parallel_prototypes(
    ensemble: MapEnsemble, names: Names = None, member: int = 0, ax: Axes | None = None
) -> Axes:
    """One line for each node of a member, coloured by its output.

    Args:
        ensemble: A fitted estimator's `ensemble_`.
        names: One for each feature; x1, x2, ... by default.
        member: Which map of the ensemble.
        ax: The axes to draw on; new ones by default.

    Returns:
        The axes.
    """
    ax, (columns, prototypes, outputs) = _axes(ax), _nodes(ensemble, member)
    colours = _output_colours(ensemble, outputs, ax)
    shown = prototypes.clip(*_usual_range(prototypes))
    for prototype, colour in zip(shown, colours, strict=True):
        ax.plot(prototype, ".-", color=colour, linewidth=2)
    for node, column in np.argwhere(shown != prototypes):  # drawn at the limit, with its value
        ax.annotate(f" {prototypes[node, column]:.3g}", (column, shown[node, column]), size=8)
    ax.set_xticks(range(len(columns)), _labels(names, columns), rotation=45, ha="right")
    ax.set(ylabel="standard deviations", facecolor="0.55")
    return ax


def codebook(
    ensemble: MapEnsemble,
    grid: tuple[int, int],
    X: Floats,
    member: int = 0,
    ax: Axes | None = None,
    names: Names = None,
) -> Axes:
    """A map's nodes on its grid: the prototype as bars, the output as colour, and the rows won.

    Args:
        ensemble: A fitted estimator's `ensemble_`.
        grid: The grid that it was fitted with.
        X: The rows to count, in shape (rows, features).
        member: Which map of the ensemble.
        ax: The axes to draw on; new ones by default.
        names: One for each feature; x1, x2, ... by default.

    Returns:
        The axes.
    """
    ax, (columns, prototypes, outputs) = _axes(ax), _nodes(ensemble, member)
    counts = np.bincount(ensemble.winners(X)[member], minlength=len(outputs))
    positions = _draw_cells(grid, _output_colours(ensemble, outputs, ax), ax)
    shown = prototypes.clip(*_usual_range(prototypes))
    heights = 0.33 * shown / max(np.abs(shown).max(), 1e-9)
    offsets, width = np.linspace(-0.4, 0.4, heights.shape[1], endpoint=False, retstep=True)
    for (x, y), bars, count in zip(positions, heights, counts, strict=True):
        ax.bar(x + offsets, bars, 0.8 * width, y, align="edge", color="0.1", ec="white", lw=0.3)
        ax.text(x, y - 0.45, f"{count:,} rows", ha="center", size=7, backgroundcolor="white")
    places = np.arange(max(grid))[:, None] + offsets + 0.4 * width
    ax.set_xticks(places.ravel(), _labels(names, columns) * max(grid), rotation=90, size=6)
    return ax


def secondary_som(
    ensemble: MapEnsemble, grid: tuple[int, int] = (12, 16), ax: Axes | None = None
) -> Axes:
    """A map of all members' prototypes, with 0 for the features that a member lacks.

    Args:
        ensemble: A fitted estimator's `ensemble_`.
        grid: The size of this second map.
        ax: The axes to draw on; new ones by default.

    Returns:
        The axes.
    """
    ax, (prototypes, outputs) = _axes(ax), _all_nodes(ensemble)
    prototypes = np.nan_to_num(prototypes)
    second = LocalLinearMap(grid, n_epochs=10, step_size=(1e-3, 1e-3), random_state=0)
    (winners,) = second.fit(prototypes, outputs).ensemble_.winners(prototypes)
    counts = np.bincount(winners, minlength=grid[0] * grid[1])
    means = np.bincount(winners, outputs, len(counts)) / np.where(counts, counts, np.nan)
    positions = _draw_cells(grid, _output_colours(ensemble, means, ax), ax)
    ax.scatter(
        positions[:, 0], positions[:, 1], s=25 * counts / counts.max(), color="0.2", linewidths=0
    )
    ax.set_xlabel("dots grow with the number of prototypes")
    return ax


def prototype_scatter_matrix(
    ensemble: MapEnsemble, features: Sequence[int], names: Names = None, axes: Any = None
) -> Any:
    """Some features of all prototypes, and their outputs, against each other.

    Args:
        ensemble: A fitted estimator's `ensemble_`.
        features: The columns to show.
        names: One for each feature; x1, x2, ... by default.
        axes: A square array of axes with one more row than `features`; new ones by default.

    Returns:
        The array of axes.
    """
    prototypes, outputs = _all_nodes(ensemble)
    values = [own.clip(*_usual_range(own)) for own in [*prototypes.T[list(features)], outputs]]
    labels = [*_labels(names, features), "output"]
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(len(values), len(values), layout="constrained")[1]
    for (row, column), ax in np.ndenumerate(axes):
        ax.tick_params(labelsize=6)
        if row == column:
            ax.hist(values[row][np.isfinite(values[row])], 20, color="0.6")
        else:
            ax.scatter(
                values[column], values[row], s=4, c=values[-1], cmap="coolwarm", linewidths=0
            )
        ax.set_xlabel(labels[column] if row == len(values) - 1 else "", size=8)
        ax.set_ylabel(labels[row] if column == 0 else "", size=8)
    return axes


def mlsim_rings(
    classifier: Any,
    X: Floats,
    y: Any,
    features: tuple[int, int] = (0, 1),
    names: Names = None,
    ax: Axes | None = None,
) -> Axes:
    """A classifier's maps over the data. A node has the colour of its label.

    Args:
        classifier: A fitted `MLSIMClassifier` or `MLSIMEnsembleClassifier`.
        X: Shape (rows, features).
        y: The labels, in shape (rows,).
        features: The two columns to show.
        names: One for each feature; x1, x2, ... by default.
        ax: The axes to draw on; new ones by default.

    Returns:
        The axes.
    """
    ax, pair = _axes(ax), list(features)
    for number, label in enumerate(classifier.classes_):
        points = np.asarray(X)[np.asarray(y) == label][:MOST_POINTS, pair]
        ax.scatter(points[:, 0], points[:, 1], s=8, alpha=0.3, color=f"C{number}", linewidths=0)
        nodes = classifier.prototypes_[classifier.node_shares_.argmax(axis=2) == number]
        across, up = nodes[:, pair].T
        ax.scatter(across, up, s=25, c=f"C{number}", ec="black", zorder=3, label=_text(label))
    for ring in classifier.prototypes_:
        path = np.vstack([ring, ring[:1]]) if classifier.is_ring else ring
        ax.plot(*path[:, pair].T, color="0.3", linewidth=0.6)
    ax.set(**dict(zip(("xlabel", "ylabel"), _labels(names, pair), strict=True)))
    ax.legend(frameon=False)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _text(value: object) -> str:
    """Between two dollar signs matplotlib would read a formula."""
    return str(value).replace("$", r"\$")


def _labels(names: Names, columns: Sequence[int] | Ints) -> list[str]:
    return [f"x{column + 1}" if names is None else _text(names[column]) for column in columns]


def _nodes(ensemble: MapEnsemble, member: int) -> tuple[Ints, Floats, Floats]:
    """A member's columns in ascending order, its prototypes in them, and its nodes' outputs."""
    members, scaling = ensemble.members, ensemble.scaling
    n_nodes, n_dims = members.sizes[member]
    order = np.argsort(members.subspaces[member, :n_dims])
    outputs = members.levels[member, :n_nodes] * scaling.target_scale + scaling.target_mean
    return members.subspaces[member, order], members.prototypes[member, :n_nodes][:, order], outputs


def _all_nodes(ensemble: MapEnsemble) -> tuple[Floats, Floats]:
    """Prototypes in all features, NaN where a member lacks one, and outputs. Thinned if many."""
    rows, outputs = [], []
    for member in range(0, len(ensemble.members), ensemble.members.levels.size // MOST_POINTS + 1):
        columns, prototypes, own = _nodes(ensemble, member)
        rows.append(np.full((len(own), len(ensemble.scaling.feature_mean)), np.nan))
        rows[-1][:, columns] = prototypes
        outputs.append(own)
    return np.vstack(rows), np.concatenate(outputs)


def _usual_range(values: Floats) -> tuple[float, float]:
    """The lowest and highest value, short of any so wild that it would flatten the others."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0.0, 0.0
    lower, upper = np.quantile(finite, [0.25, 0.75])
    reach = FENCE * (upper - lower) or np.inf
    return float(max(finite.min(), lower - reach)), float(min(finite.max(), upper + reach))


def _output_colours(ensemble: MapEnsemble, outputs: Floats, ax: Axes) -> Floats:
    centre = ensemble.scaling.target_mean.item()
    reach = max(*np.abs(np.subtract(_usual_range(outputs), centre)), 1e-9)
    scale = ScalarMappable(CenteredNorm(centre, reach), "coolwarm")
    ax.figure.colorbar(scale, ax=ax, label="output")
    return scale.to_rgba(outputs)


def _draw_cells(grid: tuple[int, int], colours: Floats, ax: Axes) -> Ints:
    positions, _ = grid_steps(grid)
    for position, colour in zip(positions, colours, strict=True):
        ax.add_patch(Rectangle(position - 0.5, 1, 1, facecolor=colour, edgecolor="white"))
    ax.set(xlim=(-0.5, max(grid) - 0.5), ylim=(-0.5, min(grid) - 0.5), xticks=[], yticks=[])
    return positions

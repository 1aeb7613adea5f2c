"""Reproduces the tables of both papers: our mean ± standard error, and the published figure.

Tables can be named as arguments, such as 5.1 or mlsim. The plate's peptides stand in for the
thesis's, which are not public.
"""

import sys
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from regression_sets import Split, radial, splits
from scipy.stats import sem
from shared_data import maldi_table
from sklearn.model_selection import KFold, cross_val_score
from tabulate import tabulate

from msensemble import MLSIMClassifier, MLSIMEnsembleClassifier, SOMEnsembleClassifier
from msensemble.intensity.training import Training
from msensemble.intensity.training_options import TrainingOptions
from msensemble.intensity.training_set import TrainingSet
from msensemble.plugin.registry import resolve
from msensemble.threads import thread_map

Rows = Iterator[list[str]]
SETS = ("Friedman", "Boston", "Forestfires", "NO2", "AAindex")
N_SPLITS = {"Friedman": 20, "Boston": 30, "Forestfires": 30, "NO2": 30, "AAindex": 10}

# The thesis's best settings (table 5.2 and section 6.2), in the order of SETS.
GRIDS = ((2, 6), (2, 5), (1, 2), (1, 4), (2, 2))
SUBSPACES = (5, 8, 9, 6, 25)
SUBSPACES_WITHOUT_NCL = (9, 8, 9, 6, 25)
STRENGTHS = (1.0, 0.97, 0.9, 0.9, 0.9)
NODES = {
    "growing-neural-gas": (14, 32, 31, 32, 23),
    "neural-gas": (5, 5, 6, 5, 7),
    "fuzzy-c-means": (2, 4, 4, 6, 3),
}
# ν, ln γ and ln C. For Forestfires and AAindex ln C is 3, not 11 and 9, to bound libsvm's time.
SVR = ((0.2, -5, 9), (0.2, -3, 3), (0.2, 3, 3), (0.2, -3, 1), (0.6, -11, 3))


def summary(values: Iterable[float], published: float | None) -> str:
    values = np.array(list(values))
    digits = max(0, 2 - int(np.floor(np.log10(values.mean()))))
    ours = f"{values.mean():.{digits}f} ± {sem(values):.{digits}f}"
    return ours if published is None else f"{ours} ({published:g})"


@cache
def test_errors(name: str, learner: str) -> list[float]:
    def error(split: Split) -> float:
        X, y, test_X, test_y = split
        return np.mean((resolve("learner", learner).fit(X, y).predict(test_X) - test_y) ** 2)

    return list(thread_map(error, splits(name, N_SPLITS[name]), -1))


def ensemble(at: int, with_ncl: bool, **changes: object) -> str:
    settings = {
        "solver": "online",
        "grid": GRIDS[at],
        "max_features": (SUBSPACES if with_ncl else SUBSPACES_WITHOUT_NCL)[at],
        "ncl_strength": STRENGTHS[at] * with_ncl,
        **changes,
    }
    return f"lerranco({', '.join(f'{key}={value!r}' for key, value in settings.items())})"


def row(label: str, learners: Iterable[str], published: Iterable[float]) -> list[str]:
    cells = zip(SETS, learners, published, strict=True)
    return [
        label,
        *(summary(test_errors(name, learner), theirs) for name, learner, theirs in cells),
    ]


def ensembles(with_ncl: bool, **changes: object) -> list[str]:
    return [ensemble(at, with_ncl, **changes) for at in range(len(SETS))]


def forests() -> list[str]:
    return [*["random-forest"] * 4, "random-forest(n_estimators=100)"]


def machines() -> list[str]:
    return [f"nu-svr(nu={nu}, gamma={np.exp(g)}, C={np.exp(c)})" for nu, g, c in SVR]


@cache
def peptide_errors(features: str, learner: str, duplicates: str) -> list[float]:
    """The RMSE of each of five folds by protein."""
    data = TrainingSet.from_table(maldi_table().query("source == 'plate'").dropna())
    options = TrainingOptions(features, learner, duplicates=duplicates, levels="centred")
    errors = Training(data, options, n_jobs=-1).held_out - data.log_intensity
    return [np.sqrt(np.nanmean(errors[fold] ** 2)) for fold in data.folds()]


def table_2_3() -> Rows:
    names = ("growing-neural-gas", "neural-gas", "som", "fuzzy-c-means")
    learners = [*(f"llm(grid=(2, 2), quantizer={name!r})" for name in names), "nu-svr", "linear"]
    yield ["RMSE", "GNG", "NG", "SOM", "FCL", "ν-SVR", "linear"]
    for features, duplicates, published in (
        ("aaindex", "trimmed-mean", (12.97, 1.2, 1.16, 1.91, 1.03, 1.11)),
        ("heur", "trimmed-mean", (1.65, 1.06, 1.03, 1.10, 1.06, 1.16)),
        ("aaindex", "all", (23.26, 1.19, 1.18, 1.48, 1.09, 1.15)),
        ("heur", "all", (3.57, 1.41, 1.40, 1.66, 1.07, 1.18)),
    ):
        errors = (peptide_errors(features, learner, duplicates) for learner in learners)
        yield [f"{features}, {duplicates}", *map(summary, errors, published)]


def table_2_4() -> Rows:
    names = (
        "linear",
        "random-forest(n_estimators=20)",
        "pls",
        "bagged-trees(n_estimators=10)",
        None,
    )
    learners = [*(f"llm(grid=(2, 2), relevance={name!r})" for name in names), "nu-svr", "linear"]
    yield [
        "RMSE",
        "by linear",
        "by forest",
        "by PLS",
        "by bagged trees",
        "unweighted",
        "ν-SVR",
        "linear",
    ]
    for features, published in (
        ("aaindex", (1.12, 1.01, 1.03, 1.01, 1.33, 1.03, 1.11)),
        ("heur", (1.22, 1.03, 1.09, 1.04, 1.03, 1.06, 1.16)),
    ):
        errors = (peptide_errors(features, learner, "trimmed-mean") for learner in learners)
        yield [features, *map(summary, errors, published)]


def table_5_1() -> Rows:
    yield ["MSE", *SETS]
    for quantizer, published in (
        ("growing-neural-gas", (6.2, 11.7, 4.2, 0.28, 1.37)),
        ("neural-gas", (5.4, 11.7, 4.1, 0.27, 1.05)),
        ("fuzzy-c-means", (7.6, 14.87, 4.1, 0.26, 1.09)),
    ):
        sizes = enumerate(NODES[quantizer])
        yield row(
            quantizer,
            (ensemble(at, False, quantizer=quantizer, grid=(1, n)) for at, n in sizes),
            published,
        )
    yield row("som", ensembles(False), (5.2, 11.3, 4.0, 0.26, 1.04))
    yield row("forest", forests(), (5.7, 10.2, 4.6, 0.22, 1.26))
    yield row("perceptrons", ["mlp-ensemble"] * 5, (7.7, 23.2, 4.3, 0.30, 1.20))
    yield row("ν-SVR", machines(), (5.1, 10.5, 4.2, 0.25, 1.03))


def table_6_1() -> Rows:
    yield ["MSE", *SETS]
    yield row("λ = 0", ensembles(False), (5.2, 11.3, 4.0, 0.26, 1.04))
    yield row("λ → 1", ensembles(True), (3.9, 10.1, 4.1, 0.24, 1.02))
    yield row("forest", forests(), (7.1, 10.7, 4.6, 0.22, 1.16))
    yield row("ν-SVR", machines(), (5.1, 10.5, 4.2, 0.25, 1.03))


def table_6_3() -> Rows:
    yield ["MSE", *SETS]
    for penalty, published in (
        ("local", (4.28, 10.777, 4.667, 0.249, 1.082)),
        ("upsilon(upsilon=1/M)", (8.739, 19.419, 4.549, 0.276, 1.29)),
        ("local(upsilon=1/M)", (9.121, 16.02, 4.353, 0.279, 1.259)),
    ):
        sizes = enumerate((5, 8, 7, 5, 25))
        yield row(
            penalty,
            (ensemble(at, True, penalty=penalty, max_features=k) for at, k in sizes),
            published,
        )


def table_7_1() -> Rows:
    yield ["MSE", *SETS]
    yield row("mean", ensembles(True), (3.9, 10.1, 4.0, 0.24, 1.02))
    yield row(
        "mse-map, β = 1, λ = 0.8",
        ensembles(True, aggregation="mse-map", ncl_strength=0.8),
        (4.0, 9.5, 3.9, 0.22, 0.98),
    )


def table_8_1() -> Rows:
    yield ["MSE", *SETS]
    for relevance, with_ncl, published in (
        (None, False, (5.2, 11.7, 4.0, 0.26, 1.04)),
        (None, True, (3.9, 10.1, 4.1, 0.24, 1.02)),
        ("pls", False, (9.1, 14.3, 4.2, 0.27, 1.04)),
        ("pls", True, (7.4, 11.4, 4.4, 0.25, 0.97)),
        ("lasso", False, (4.6, 17.2, 4.6, 0.26, 1.06)),
        ("lasso", True, (4.6, 12.6, 4.2, 0.24, 1.06)),
    ):
        changes = {"relevance": relevance, "relevance_use": "both"} if relevance else {}
        label = f"{relevance or 'uniform'}, {'λ → 1' if with_ncl else 'λ = 0'}"
        yield row(label, ensembles(with_ncl, **changes), published)


def table_8_5() -> Rows:
    """How the estimates of relevance correlate. W marks an ensemble drawn and scaled by PLS."""
    pairs = (("oob", "linear-map"), ("W oob", "W linear-map"), ("oob", "pls"), ("oob", "W oob"))
    yield ["Pearson's r", *(" with ".join(pair) for pair in pairs)]
    for at in (0, 4):
        correlations = []
        for X, y, _, _ in splits(SETS[at], 10):
            estimates = {"pls": resolve("relevance estimator", "pls").relevance(X, y)}
            for mark, changes in (("", {}), ("W ", {"relevance": "pls", "relevance_use": "both"})):
                model = resolve("learner", ensemble(at, True, **changes)).estimator().fit(X, y)
                for name in ("oob", "linear-map"):
                    estimates[mark + name] = model.feature_relevance(X, y, name)
            correlations.append([np.corrcoef(estimates[a], estimates[b])[0, 1] for a, b in pairs])
        cells = zip(np.mean(correlations, axis=0), sem(correlations), strict=True)
        yield [SETS[at], *(f"{mean:.2f} ± {error:.2f}" for mean, error in cells)]


def table_mlsim() -> Rows:
    """Each of 20 simulated samples gives one ten-fold accuracy."""
    yield ["accuracy, %", "lowest", "highest", "mean"]
    models = {
        "one MLSIM": MLSIMClassifier,
        "10 MLSIMs": MLSIMEnsembleClassifier,
        "10 SOMs": SOMEnsembleClassifier,
    }
    for n_outliers, figures in (
        (0, ((81.28, 86.15, 83.58), (86.15, 88.2, 87.02), (80.76, 86.41, 83.11))),
        (20, ((75.36, 83.17, 79.6), (82.19, 86.34, 84.15), (79.2, 85.6, 82.86))),
    ):
        for (label, model), (lowest, highest, mean) in zip(models.items(), figures, strict=True):
            scores = [
                100
                * cross_val_score(
                    model(random_state=seed),
                    *radial(seed, n_outliers),
                    cv=KFold(10, shuffle=True, random_state=seed),
                ).mean()
                for seed in range(100, 120)
            ]
            extremes = f"{min(scores):.1f} ({lowest})", f"{max(scores):.1f} ({highest})"
            yield [f"{label}, {n_outliers} outliers", *extremes, summary(scores, mean)]


if __name__ == "__main__":
    for name in sys.argv[1:] or ("2.3", "2.4", "5.1", "6.1", "6.3", "7.1", "8.1", "8.5", "mlsim"):
        rows = globals()[f"table_{name.replace('.', '_')}"]()
        print(f"Table {name}\n\n{tabulate(rows, 'firstrow', 'github')}\n", flush=True)

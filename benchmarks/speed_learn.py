"""Times the estimators against scikit-learn, LightGBM and R's kohonen, on simulated tables."""

import subprocess
from collections.abc import Iterator
from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from msensemble_plugins.quantizers import starting_map
from regression_sets import whole_set
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from timing import Row, seconds

from msensemble import LerrancoRegressor
from msensemble.plugin import Codebooks, MemberData, decay, train_prototypes
from msensemble.plugin.registry import resolve

N_ROWS, N_FEATURES, N_EPOCHS, GRID = 5000, 25, 40, (2, 5)
KOHONEN = f"""
X <- matrix(rnorm({N_ROWS} * {N_FEATURES}), {N_ROWS})
grid <- kohonen::somgrid({GRID[1]}, {GRID[0]}, neighbourhood.fct = "gaussian")
train <- function() kohonen::som(X, grid, rlen = {N_EPOCHS}, keep.data = FALSE)
cat(min(replicate(5, system.time(train())[["elapsed"]])))
"""


def thesis(**settings: object) -> LerrancoRegressor:
    return LerrancoRegressor(100, solver="online", random_state=0, **settings)


def fit_rows() -> Iterator[Row]:
    X, y = make_friedman1(200, 10, noise=1, random_state=41)
    model = thesis(max_features=5, grid=(2, 6), ncl_strength=1.0)
    ours = seconds(partial(model.fit, X, y), 20)
    theirs = seconds(partial(RandomForestRegressor(500).fit, X, y), 3)
    yield "thesis ensemble fit, Friedman 200×10", "forest of 500 trees", ours, theirs, 30

    ours = seconds(partial(model.feature_relevance, X, y), 10)
    theirs = seconds(partial(permutation_importance, model, X, y, n_repeats=5), 5)
    yield "`oob` relevance of that model", "`permutation_importance`", ours, theirs, 10

    ours = seconds(lambda: LerrancoRegressor().fit(X, y).predict(X), 3)
    theirs = seconds(lambda: RandomForestRegressor().fit(X, y).predict(X), 3)
    yield "default fit and predict, 200×10", "forest of 100 trees", ours, theirs, None

    X, y = (array[:372] for array in whole_set("AAindex")[:2])
    X, model = np.ascontiguousarray(X[:, :531], float), thesis(max_features=25, grid=(2, 2))
    ours = seconds(partial(model.fit, X, y), 10)
    theirs = seconds(partial(LGBMRegressor(n_jobs=1, verbose=-1).fit, X, y), 3)
    yield "thesis ensemble fit, 372×531 (real peptides)", "default LightGBM", ours, theirs, 12
    ours = seconds(partial(model.feature_relevance, X, y), 3)
    theirs = seconds(partial(permutation_importance, model, X, y, n_repeats=5))
    yield "`oob` relevance of that model", "`permutation_importance`", ours, theirs, 10


def large_rows() -> Iterator[Row]:
    X, y = make_friedman1(200_000, 50, noise=1, random_state=42)

    def run(model: LerrancoRegressor, n_rows: int = 20_000, repeats: int = 2) -> float:
        return seconds(lambda: model.fit(X[:n_rows], y[:n_rows]).predict(X[:n_rows]), repeats)

    one, two = (LerrancoRegressor(n_jobs=n, random_state=0) for n in (1, 2))
    ours, theirs = run(one), run(RandomForestRegressor(), repeats=1)
    yield "default fit and predict, 20,000×50", "forest of 100 trees", ours, theirs, 10
    large = run(one, len(X), 1)
    yield "ten times the rows", "12 × the first", large, 12 * ours, 1
    yield "the same, two threads", "one thread", run(two, len(X), 1), large, 1.7
    small, large = (run(thesis(max_features=10), n) for n in (5_000, 50_000))
    yield (
        "thesis ensemble fit and predict, 50,000×50",
        "12 × a tenth of the rows",
        large,
        12 * small,
        1,
    )
    on_two = run(thesis(max_features=10, n_jobs=2), 50_000)
    yield "the same, two threads", "one thread", on_two, large, 1.7


def quantizer_rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    X = random.normal(size=(N_ROWS, N_FEATURES)).astype(np.float32)
    kohonen = float(subprocess.check_output(["Rscript", "-e", KOHONEN])) / (N_ROWS * N_EPOCHS)

    def mlsim(data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        schedule = decay(0.1, 0.005, n_epochs), decay(2, 0.2, n_epochs)
        return train_prototypes("mlsim", data, starting_map(data, grid, "pca"), *schedule)

    names = ("som", "neural-gas", "growing-neural-gas", "fuzzy-c-means")
    rules = {**{name: resolve("quantizer", name).quantize for name in names}, "mlsim": mlsim}
    for n_maps, target in ((1, 2), (100, 5)):
        subspaces = np.tile(np.arange(N_FEATURES, dtype=np.int32), (n_maps, 1))
        data = MemberData(X, subspaces, np.ones((n_maps, N_ROWS), np.float32), random)
        shown, what = n_maps * N_ROWS * N_EPOCHS, "one map" if n_maps == 1 else f"{n_maps} maps"
        times = {
            name: seconds(partial(rule, data, GRID, N_EPOCHS), 3) / shown
            for name, rule in rules.items()
        }
        som = times.pop("som")
        yield (
            f"SOM, 2×5 nodes, 25 features, {what}, for each sample",
            "kohonen",
            som,
            kohonen,
            target,
        )
        for name, ours in times.items():
            yield f"`{name}`, the same", "4 × our SOM", ours, 4 * som, 1


def rows() -> Iterator[Row]:
    yield from fit_rows()
    yield from quantizer_rows()
    yield from large_rows()

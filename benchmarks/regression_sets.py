"""The benchmarks of the two papers, split as they split them."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from shared_data import DATA, maldi_table
from sklearn.datasets import make_friedman1

from msensemble import Floats
from msensemble.intensity.training_set import TrainingSet
from msensemble.learn.resampling import grouped_folds
from msensemble.plugin import Ints
from msensemble.plugin.registry import resolve

Split = tuple[Floats, Floats, Floats, Floats]  # X and y to train on, then to test on

RADIAL_CENTRES = np.array([(3, 2), (1, 4), (-2, 4), (-3, 1), (-2, -4), (1, -2)])
RADIAL_COUNTS = (50, 100, 70, 50, 20, 100)


@cache
def whole_set(name: str) -> tuple[Floats, Floats, Ints]:
    """X, y and the groups that no split may cut. "AAindex" and "Heur" are the plate's peptides."""
    if name in ("AAindex", "Heur"):
        data = TrainingSet.from_table(maldi_table().query("source == 'plate'"))
        data = data[data.is_measured]
        X = resolve("feature extractor", name).transform(data.peptides)
        return X, data.log_intensity, data.group
    table = pd.read_csv(DATA / "regression" / f"{name.lower()}.csv")
    for column in table.select_dtypes(exclude="number"):
        table[column] = pd.factorize(table[column])[0]
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(float)
    return X, np.log1p(y) if name == "Forestfires" else y, np.arange(len(y))


def splits(name: str, count: int) -> Iterator[Split]:
    """Fresh Friedman samples of 200 and 2,000 rows; for the others, rounds of ten folds."""
    for seed in range(count):
        if name == "Friedman":
            X, y = make_friedman1(2200, 10, noise=1.0, random_state=seed)
            test = np.arange(2200) >= 200
        else:
            X, y, groups = whole_set(name)
            test = grouped_folds(groups, 10, seed // 10) == seed % 10
        yield X[~test], y[~test], X[test], y[test]


def radial(seed: int, n_outliers: int = 0) -> tuple[Floats, Ints]:
    """Six simulated clusters of unit spread. Outliers are points of one with another's label."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(6), RADIAL_COUNTS)
    homes = random.integers(6, size=n_outliers)
    wrong = (homes + random.integers(1, 6, size=n_outliers)) % 6
    centres = RADIAL_CENTRES[np.concatenate([labels, homes])]
    return centres + random.normal(size=centres.shape), np.concatenate([labels, wrong])

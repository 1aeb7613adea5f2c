"""Searches the settings of a LerrancoRegressor on a Dask cluster, with folds by protein."""

from pathlib import Path
from typing import Annotated

import joblib
import pandas as pd
import typer
from distributed import Client
from sklearn.model_selection import GridSearchCV, GroupKFold

from msensemble import InputError, LerrancoRegressor, training_arrays

GRID = {"grid": [(1, 2), (2, 5)], "ncl_strength": [0.0, 0.9]}


def search(table: Path, features: str) -> pd.DataFrame:
    """Each setting's held-out error, best first. It runs wherever joblib is set to run."""
    # The workers get plain arrays, so they need neither the table nor the extractor's plugin.
    X, y, groups, _ = training_arrays(table, features)
    grid_search = GridSearchCV(
        LerrancoRegressor(random_state=0),
        GRID,
        scoring="neg_mean_squared_error",
        cv=GroupKFold(3),
        refit=False,
        error_score="raise",
    )
    results = grid_search.fit(X, y, groups=groups).cv_results_
    errors = pd.DataFrame(results["params"]).assign(mse=-results["mean_test_score"])
    return errors.sort_values("mse", kind="stable")


def main(
    table: Annotated[Path, typer.Argument(help="Measured intensities, or a folder of results.")],
    features: str = "heur",
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask scheduler's address. [default: this machine]")
    ] = None,
    workers: Annotated[int, typer.Option(help="Processes, if there is no scheduler.")] = 2,
) -> None:
    local = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
    with (
        Client(scheduler) if scheduler else Client(**local),
        joblib.parallel_config(backend="dask"),
    ):
        errors = search(table, features)
    print(errors.to_csv(sep="\t", index=False), end="")


if __name__ == "__main__":
    try:
        typer.run(main)
    except InputError as error:
        raise SystemExit(f"error: {error}") from None

"""Fold errors of `quantify` on every public set with known amounts, for docs/quantification.md."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from shared_data import DATA, read_table
from tabulate import tabulate

from msensemble import Floats, quantify
from msensemble.intensity.quantification import calibrated

ESI = DATA / "esi"
N_RESAMPLES = 10_000


def sets_with_amounts() -> Iterator[tuple[str, pd.DataFrame]]:
    spikes = read_table(ESI / "ups2_known_amounts.tsv")
    yeast = read_table(ESI / "lfaq_yeast_ups2.tsv.gz")
    yield "lfaq_yeast_ups2", pd.concat([yeast[~yeast.protein.isin(spikes.protein)], spikes])
    for name in (
        *("lfaq_yeast_ups2_swath", "alfq_ups2_lfq", "alfq_ups2_srm"),
        *("ludwig_leptospira_srm", "giai_yeast_ups1"),
    ):
        yield name, read_table(ESI / f"{name}.tsv.gz")
    ramus = read_table(ESI / "ramus_yeast_ups1.tsv.gz")
    is_equimolar = ramus.protein.str.contains("ups", case=False)
    yield "ramus_yeast_ups1", ramus.assign(amount=np.where(is_equimolar, 1.0, np.nan))


def log_errors(signal: pd.Series, known: pd.Series) -> Floats:
    """Of each protein of known amount, calibrated by the others."""
    values, amounts = signal[known.index].to_numpy(), known.to_numpy()
    left_out = np.where(np.eye(len(amounts)), np.nan, amounts)
    return np.abs(np.log(np.diag([calibrated(values, others) for others in left_out]) / amounts))


def errors_by_method(table: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """And whether the shipped model was used. `quantify` is given no amount."""
    known = table.groupby("protein").amount.first().dropna()
    own = quantify(table.drop(columns="amount"), n_jobs=1).set_index("protein")
    shipped = quantify(table.drop(columns="amount"), model="esi", n_jobs=1).set_index("protein")
    signals = {method: own[method] for method in ("top3", "mean", "corrected")}
    signals["with esi"] = shipped.corrected
    errors = pd.DataFrame({name: log_errors(signal, known) for name, signal in signals.items()})
    return errors, not own.corrected.equals(shipped.corrected)


def summary(name: str, errors: pd.DataFrame, shows_shipped: bool) -> dict[str, str]:
    folds = {method: f"{np.exp(errors[method].mean()):.2f}" for method in errors}
    change = (errors.corrected - errors["mean"]).to_numpy()
    means = np.random.default_rng(0).choice(change, (N_RESAMPLES, len(change))).mean(axis=1)
    ratio, low, high = np.exp([change.mean(), *np.quantile(means, [0.025, 0.975])])
    shipped = folds.pop("with esi")
    return {
        "set": name,
        "proteins": str(len(errors)),
        **folds,
        "corrected over mean": f"{ratio:.2f} ({low:.2f} to {high:.2f})",
        "with esi": shipped if shows_shipped else "",
    }


if __name__ == "__main__":
    results = {name: errors_by_method(table) for name, table in sets_with_amounts()}
    rows = [summary(name, *result) for name, result in results.items()]
    rows.append(summary("all", pd.concat(errors for errors, _ in results.values()), False))
    print(tabulate(rows, "keys", "github", disable_numparse=True))

"""Prints every accuracy figure of docs/prediction.md. Sections can be named as arguments."""

import sys
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pandas as pd
from shared_data import DATA, ESI_SETS, esi_table, maldi_table, read_table
from tabulate import tabulate

from msensemble import PeakIntensityPredictor, evaluate
from msensemble.intensity.evaluation import correlation_interval
from msensemble.learn.resampling import grouped_folds

Row = dict[str, object]
PEERS = ("linear", "random-forest(n_estimators=100)")  # learners on the same features


@cache
def maldi_peptides(source: str) -> pd.DataFrame:
    """Log intensity centred in each spectrum, then averaged for each peptide."""
    table = read_table(DATA / "maldi" / "peptide_intensities.tsv")
    table = table[(table.source == "plate") == (source == "plate")]
    logs = np.log(table.intensity)
    table = table.assign(y=logs - logs.groupby(table.spectrum).transform("mean"))
    peptides = table.groupby("sequence", as_index=False).agg({"y": "mean", "protein": "first"})
    return peptides.merge(read_table(DATA / "maldi" / "openms_3.0_predictions.tsv"))


def esi_peptides(name: str) -> pd.DataFrame:
    table = esi_table(name)
    logs = np.log(table.intensity)
    return table.assign(y=logs - logs.groupby(table.protein).transform("mean"))


def held_out(peptides: pd.DataFrame, table: pd.DataFrame, **options: str) -> pd.DataFrame:
    """Adds predictions by whole trainings that saw neither the protein nor the peptide."""
    fold, parts = grouped_folds(peptides.protein.to_numpy(), 5, seed=7), []
    for _, test in peptides.groupby(fold):
        rest = table[~table.protein.isin(test.protein) & ~table.sequence.isin(test.sequence)]
        predictor = PeakIntensityPredictor(**options).fit(rest)
        covered = test.y.between(*predictor.predict_interval(test.sequence))
        parts.append(test.assign(predicted=predictor.predict(test.sequence), covered=covered))
    return pd.concat(parts)


def interval(value: float, lower: float, upper: float, sign: str = "") -> str:
    return f"{value:{sign}.3f} ({lower:{sign}.2f} to {upper:{sign}.2f})"


def maldi() -> Iterator[Row]:
    plate, albumins = maldi_peptides("plate"), maldi_peptides("albumins")
    table = maldi_table().query("source == 'plate' and sequence not in @albumins.sequence")
    recipes = {
        "defaults": (table, {}),
        "defaults, seen peptides only": (table.dropna(), {}),
        **{name: (table, {"learner": name}) for name in PEERS},
    }
    for name, (rows, options) in recipes.items():
        own = held_out(plate, rows, **options)
        travelled = PeakIntensityPredictor(**options).fit(rows).predict(albumins.sequence)
        y, each_alone = albumins.y.to_numpy(), np.arange(len(albumins))
        lead = correlation_interval(y, travelled, each_alone, albumins.openms.to_numpy())
        yield {
            "training": name,
            "plate r": interval(
                *correlation_interval(*own[["y", "predicted"]].to_numpy().T, own.protein)
            ),
            "90% interval covers": f"{own.covered.mean():.1%}",
            "albumins r": f"{np.corrcoef(y, travelled)[0, 1]:.3f}",
            "less OpenMS's": interval(*lead, "+"),
        }
    yield {
        "training": "OpenMS 3.0",
        "plate r": f"{plate.y.corr(plate.openms):.3f}",
        "albumins r": f"{albumins.y.corr(albumins.openms):.3f}",
    }


def esi() -> Iterator[Row]:
    baselines = read_table(DATA / "esi" / "baselines.tsv").set_index(["set", "model"]).pearson
    for name in ESI_SETS:
        peptides = esi_peptides(name)
        own = held_out(peptides, esi_table(name))
        yield {
            "set": name,
            "peptides": f"{len(own):,}",
            "r": f"{own.y.corr(own.predicted):.3f}",
            "LightGBM": f"{baselines[name, 'lgbm_cv']:.3f}",
            "90% interval covers": f"{own.covered.mean():.1%}",
        }


def learners() -> Iterator[Row]:
    table = maldi_table().query("source == 'plate'")
    thesis = "lerranco(solver=online, grid=(2, 2), max_features=25)"
    names = [
        "lerranco(n_estimators=512)",
        thesis,
        "llm",
        "mlsim",
        "mlsim-ensemble",
        "linear",
        "pls",
    ]
    names += ["nu-svr", "random-forest(n_estimators=100)", "mlp-ensemble"]
    comparison = pd.concat(
        [
            evaluate(table, learners=names, unseen="separate"),
            evaluate(table, features=["heur", "aaindex"], unseen="separate"),
        ]
    )
    yield from (
        comparison[["learner", "features", "r", "detectability_auc"]].round(3).to_dict("records")
    )


def scarce() -> Iterator[Row]:
    """A few proteins of one set, with and without a model of the other sets to start from."""
    name = "gotti_ecoli_dia"
    others, peptides = [esi_table(s) for s in ESI_SETS if s != name], esi_peptides(name)
    start, known = PeakIntensityPredictor().fit(others), pd.concat(others).sequence
    is_new = ~peptides.sequence.isin(known).groupby(peptides.protein).transform("any")
    is_test = is_new & (grouped_folds(peptides.protein.to_numpy(), 2) == 0)
    test, pool = peptides[is_test], peptides[~is_test]
    for n_proteins in (5, 20, 80):
        draws = [
            pool.protein.drop_duplicates().sample(n_proteins, random_state=s) for s in range(5)
        ]
        row: Row = {"proteins": n_proteins}
        for label, start_from in (("alone", None), ("from the others", start)):
            predictor = PeakIntensityPredictor(start_from=start_from)
            fits = (
                predictor.fit(pool[pool.protein.isin(draw)]).predict(test.sequence)
                for draw in draws
            )
            row[label] = f"{np.mean([np.corrcoef(test.y, fit)[0, 1] for fit in fits]):.3f}"
        yield row


if __name__ == "__main__":
    sections: list[Callable[[], Iterator[Row]]] = [maldi, esi, learners, scarce]
    for section in sections:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(
                tabulate(section(), "keys", "github", disable_numparse=True), end="\n\n", flush=True
            )

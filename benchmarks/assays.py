"""Prints the accuracy figures of docs/assays.md. Sections can be named as arguments.

Candidates are the unshared, fully cleaved peptides of 7 to 30 residues, of the proteins that showed
three or more. "Hit" is the share of proteins whose most intense candidate is ranked among the first
three. AUC is that of seen against unseen candidates, averaged over proteins. r is Pearson's, of the
predicted log intensity against the measured one, centred in each protein with four or more.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from shared_data import DATA, fasta, read_table
from tabulate import tabulate
from timing import command, seconds
from train_esi import (
    INSTRUMENTS,
    OPTIONS,
    SETS,
    database,
    detected_proteins,
    instrument_shares,
    set_candidates,
    set_rows,
    training,
)

from msensemble import Floats
from msensemble.arrays import Bools, logistic
from msensemble.intensity.assay import assay_digestion, target_score
from msensemble.intensity.odds_line import OddsLine
from msensemble.intensity.predictor import read_model
from msensemble.intensity.training import Training
from msensemble.intensity.training_options import TrainingOptions
from msensemble.intensity.training_set import TrainingSet
from msensemble.learn.resampling import grouped_folds
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta
from msensemble.peptides.notation import parse_peptides
from msensemble.plugin.registry import resolve

Row = dict[str, object]
TEST_SETS = {
    "Giai": "giai_yeast_ups1",
    "Navarro": "navarro_hye_swath",
    "Mann": "mann_hela_diapasef",
    "Zhu": "zhu_hela_lumos",
}
ASTRAL = "proteobench_hye_astral_slice"
N_FOLDS = 3
LIGHTGBM = {
    **{"n_estimators": 400, "learning_rate": 0.06, "colsample_bytree": 0.5},
    **{"min_child_samples": 50, "max_bin": 63, "n_jobs": 1, "verbose": -1},
}


@dataclass(frozen=True)
class Method:
    features: str = "context"
    lightgbm: bool = False
    levels_proteins: bool = True  # the detector's target allows for each protein's amount


@cache
def unshared_candidates() -> pd.DataFrame:
    digestion = Digestion(missed_cleavages=0, variable=(), methionine_loss=False)
    digest = replace(digestion, mass_range=(300, 6000)).digest(database())
    digest = digest[
        np.flatnonzero((digest.peptides.lengths >= 7) & (digest.peptides.lengths <= 30))
    ]
    table = pd.DataFrame({"sequence": digest.peptides.sequences(), "entry": digest.protein})
    return table.drop_duplicates().drop_duplicates("sequence", keep=False)


@cache
def test_table(name: str) -> pd.DataFrame:
    """The measured peptides and the candidates. A protein of the database has one fold for all."""
    measured = set_rows(name)[["protein", "sequence", "intensity"]]
    entries = unshared_candidates().merge(measured).value_counts(["protein", "entry"]).reset_index()
    entries = entries.drop_duplicates("protein").drop_duplicates("entry")[["protein", "entry"]]
    logs = np.log(measured.intensity).groupby(measured.protein)
    centred = (np.log(measured.intensity) - logs.transform("mean")).where(
        logs.transform("size") > 3
    )
    candidates = unshared_candidates().merge(entries).assign(is_candidate=True)
    table = measured.assign(y=centred).merge(entries).merge(candidates, "outer")
    is_candidate = table.is_candidate.notna()
    n_shown = (is_candidate & table.intensity.notna()).groupby(table.entry).transform("sum")
    pfly = read_table(DATA / "esi" / "pfly_predictions.tsv.gz").set_index("sequence").pfly
    table = table.assign(
        pfly=table.sequence.map(pfly),
        fold=grouped_folds(np.arange(len(database())), N_FOLDS)[table.entry],
    )
    table["is_candidate"] = is_candidate & (n_shown >= 3) & table.pfly.notna()
    return table[table.is_candidate | table.y.notna()].reset_index(drop=True)


def measures(table: pd.DataFrame) -> dict[str, float]:
    """From a test table with the columns score and log_intensity."""
    rows = table[table.is_candidate].assign(seen=table.intensity.notna())
    by_protein = rows.groupby("entry")
    is_tallest = rows.intensity == by_protein.intensity.transform("max")
    is_chosen = by_protein.score.rank(ascending=False, method="first") <= 3
    n_seen = by_protein.seen.sum()
    n_pairs = n_seen * (by_protein.size() - n_seen)
    rank_sums = (by_protein.score.rank() * rows.seen).groupby(rows.entry).sum()
    return {
        "hit": (is_tallest & is_chosen).groupby(rows.entry).any().mean(),
        "AUC": ((rank_sums - n_seen * (n_seen + 1) / 2) / n_pairs)[n_pairs > 0].mean(),
        "r": table.y.corr(table.log_intensity),
    }


def without_fold(data: TrainingSet, fold: int) -> Bools:
    """The rows of the proteins that have no peptide in this fold of any test set."""
    tables = [test_table(name) for name in [*TEST_SETS.values(), ASTRAL]]
    tested = pd.concat([table.sequence[table.fold == fold] for table in tables])
    return ~np.isin(data.group, data.group[data.forms.get_level_values(0).isin(tested)])


@dataclass(frozen=True)
class Fit:
    """A training's two learners, without the cross-validation that a model file needs."""

    extractor: Any
    intensity: Any
    detector: Any
    line: OddsLine

    @classmethod
    def of(cls, own: Training, rows: Bools, lightgbm: bool = False) -> "Fit":
        def fitted(choice: str, forms: Any, y: Floats, weights: Floats | None) -> Any:
            if lightgbm:
                from lightgbm import LGBMRegressor

                scaled = None if weights is None else weights / weights.mean()
                return LGBMRegressor(**LIGHTGBM).fit(own.X[forms], y, scaled).booster_
            return resolve("learner", choice).fit(own.X[forms], y, weights)

        intensity = fitted(own.learner, *own.targets(rows))
        forms, y, weights = own.detector_targets(rows)
        detector = fitted(own.detector, forms, y, weights)
        line = OddsLine.fit(detector.predict(own.X[forms]), own.data.seen_share[forms])
        return cls(own.extractor, intensity, detector, line)

    def predict(self, sequences: pd.Series, bare: bool = False) -> Floats:
        """A row of log intensities, and one of log odds."""
        peptides = parse_peptides(sequences)
        X = self.extractor.transform(peptides if bare else detected_proteins().place(peptides))
        return np.array([self.intensity.predict(X), self.line.apply(self.detector.predict(X))])


def scored(table: pd.DataFrame, predictions: Floats) -> pd.DataFrame:
    log_intensity, log_odds = predictions
    score = target_score(log_intensity, logistic(log_odds))
    return table.assign(log_intensity=log_intensity, score=score)


@cache
def fit_without(names: tuple[str, ...], fold: int, method: Method) -> Fit:
    own = copy(training_of(names, method.features))
    if not method.levels_proteins:
        own.data = replace(own.data, seen_target=own.data.seen_share)
    return Fit.of(own, without_fold(own.data, fold), method.lightgbm)


@cache
def training_of(names: tuple[str, ...], features: str) -> Training:
    return training(list(names), replace(OPTIONS, features=features))


def from_elsewhere(name: str, knows_instrument: bool = True, bare: bool = False) -> pd.DataFrame:
    """A test table, scored by the shipped recipe without its laboratory or its proteins."""
    others = {n: own for n, own in SETS.items() if own.laboratory != SETS[name].laboratory}
    shares, parts = instrument_shares(SETS[name].instrument if knows_instrument else None), []
    for fold in range(N_FOLDS):
        table, predictions = test_table(name).query("fold == @fold"), 0.0
        for kind in INSTRUMENTS:
            names = tuple(n for n, own in others.items() if own.instrument == kind)
            fit = fit_without(names, fold, Method())
            predictions = predictions + shares[kind] * fit.predict(table.sequence, bare)
        parts.append(scored(table, predictions))
    return pd.concat(parts)


def cells(figures: dict[str, float]) -> str:
    return f"{figures['hit']:.1%}, {figures['AUC']:.3f}, {figures['r']:.2f}"


def over_sets(label: str, tables: dict[str, pd.DataFrame]) -> Row:
    each = {short: measures(table) for short, table in tables.items()}
    mean = pd.DataFrame(each).mean(axis=1).to_dict()
    means = {"hit": f"{mean['hit']:.1%}", "AUC": f"{mean['AUC']:.3f}", "r": f"{mean['r']:.3f}"}
    return {"ranking": label, **means, **{short: cells(own) for short, own in each.items()}}


def by_pfly(table: pd.DataFrame) -> pd.DataFrame:
    """Pfly's predictions cover only the candidates, so its r is for those."""
    return table.assign(score=table.pfly, log_intensity=table.pfly)


def elsewhere_row(label: str, **how: bool) -> Row:
    tables = {short: from_elsewhere(name, **how) for short, name in TEST_SETS.items()}
    astral = from_elsewhere(ASTRAL, **how)
    return {**over_sets(label, tables), "Astral r": f"{astral.y.corr(astral.log_intensity):.3f}"}


def laboratories() -> Iterator[Row]:
    yield elsewhere_row("`esi-orbitrap` or `esi-tof`")
    yield elsewhere_row("`esi`", knows_instrument=False)
    yield elsewhere_row("the first, on bare sequences", bare=True)
    tables = {short: from_elsewhere(name) for short, name in TEST_SETS.items()}
    alone = {short: table.assign(score=table.log_intensity) for short, table in tables.items()}
    yield over_sets("the first, by intensity alone", alone)
    yield over_sets("Pfly", {short: by_pfly(table) for short, table in tables.items()})


def parts() -> Iterator[Row]:
    """Each part off in turn, in one model of the other laboratories, on the first fold."""
    tested = {SETS[name].laboratory for name in [*TEST_SETS.values(), ASTRAL]}
    names = tuple(name for name, own in SETS.items() if own.laboratory not in tested)
    tables = {short: test_table(name).query("fold == 0") for short, name in TEST_SETS.items()}
    methods = {
        "our learners": Method(),
        "LightGBM, with the same features and targets": Method(lightgbm=True),
        "ours, without flanks or place": Method(features="composition"),
        "ours, without allowing for protein amounts": Method(levels_proteins=False),
    }
    for label, method in methods.items():
        fit = fit_without(names, 0, method)
        yield over_sets(label, {s: scored(t, fit.predict(t.sequence)) for s, t in tables.items()})


def own_run() -> Iterator[Row]:
    """Trained on two thirds of a set's proteins with the defaults, and scored on the rest."""
    ours, lightgbm = {}, {}
    for short, name in TEST_SETS.items():
        data = TrainingSet.from_rows(set_rows(name), set_candidates(name))
        data = data.within(detected_proteins())[without_fold(data, 0)]
        own, table = Training(data, TrainingOptions()), test_table(name).query("fold == 0")
        peptides = detected_proteins().place(parse_peptides(table.sequence))
        ours[short] = scored(table, own.model().predict(peptides, ["intensity", "detectability"]))
        peer = Fit.of(own, np.ones(len(data), bool), lightgbm=True)
        lightgbm[short] = scored(table, peer.predict(table.sequence))
    yield over_sets("`train --fasta`", ours)
    yield over_sets("LightGBM for both learners", lightgbm)
    yield over_sets("Pfly", {short: by_pfly(table) for short, table in ours.items()})


def speed() -> Iterator[Row]:
    """On one thread, for a quiet machine. Pfly scores 13,000 peptides a CPU second."""
    model, digest = read_model("esi"), assay_digestion({}).digest(read_fasta(fasta("yeast")))
    taken = seconds(lambda: model.predict(digest.peptides, list(model.heads), n_jobs=1), 3)
    yield {
        "work": "both predictions, peptides a second",
        "result": f"{len(digest.mz) / taken:,.0f}",
    }
    with tempfile.TemporaryDirectory() as folder:
        taken, _ = command("predict", *fasta("human"), "--threads", 1, "-o", f"{folder}/all.tsv")
    yield {"work": "`predict` on the human proteome, seconds", "result": f"{taken:.1f}"}


if __name__ == "__main__":
    sections: list[Callable[[], Iterator[Row]]] = [laboratories, parts, own_run, speed]
    for section in sections:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table = tabulate(section(), "keys", "github", disable_numparse=True)
            print(table, end="\n\n", flush=True)

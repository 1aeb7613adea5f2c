"""Prints the accuracy figures of msensemble/models/maldi.md. Arguments name some recipes."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from shared_data import (
    DATA,
    LINEAR,
    fasta,
    forms_of,
    labelled_lists,
    maldi_table,
    read_table,
)
from sklearn.metrics import roc_auc_score
from train_shipped import MALDI_LEARNERS

from msensemble import PeakIntensityPredictor, identify
from msensemble.arrays import logistic
from msensemble.learn.resampling import grouped_folds
from msensemble.peptides.fasta import read_fasta
from msensemble.peptides.notation import parse_forms

RECIPES: dict[str, dict[str, Any]] = {
    "shipped recipe": MALDI_LEARNERS,
    "maps alone": {
        "learner": "lerranco(n_estimators=192)",
        "detectability_learner": "lerranco(n_estimators=96)",
    },
    "linear model": {"features": "shares", "learner": "linear", "weight_by_occurrence": True},
}
SURE_EXPECT = 1e-3
Split = tuple[pd.DataFrame, pd.DataFrame]  # rows to train on, rows to judge


def linear_plate_table() -> pd.DataFrame:
    """The spots of the linear-mode plate that a search by mass alone is sure of."""
    databases, folder = fasta("p_aeruginosa", "human"), LINEAR / "plate" / "peaks"
    hits = identify(folder, databases, average_masses=True, scorer="poisson").proteins
    hits = hits[(hits["rank"] == 1) & (hits.component == 1) & (hits.expect < SURE_EXPECT)]
    proteins, wanted = read_fasta(databases), set(hits.protein)
    proteins = proteins.select(i for i in range(len(proteins)) if proteins.accession(i) in wanted)
    by_spot = dict(zip(hits.spectrum, hits.protein, strict=True))
    return labelled_lists(folder, by_spot, forms_of(proteins, average_masses=True))


def splits() -> Iterator[tuple[str, list[Split]]]:
    table = maldi_table()
    plate, albumins, linear = (table[table.source == s] for s in ("plate", "albumins", "linear"))
    folds = [rows for _, rows in plate.groupby(grouped_folds(plate.protein.to_numpy(), 5, seed=7))]
    reflector = table[table.source != "linear"]
    other_plate = linear_plate_table()
    yield "plate, from the plate", [(plate, fold) for fold in folds]
    yield "plate, from all", [(table, fold) for fold in folds]
    yield "albumins, laboratory held out", [(table[table.source != "albumins"], albumins)]
    yield "linear, laboratory held out", [(reflector, linear)]
    yield "linear plate, laboratory held out", [(reflector, other_plate)]
    yield "linear plate, from all", [(table, other_plate)]


def predicted(training: pd.DataFrame, test: pd.DataFrame, recipe: dict[str, Any]) -> pd.DataFrame:
    """By a model that saw none of the proteins and none of the peptides."""
    is_new = ~training.protein.isin(test.protein) & ~training.sequence.isin(test.sequence)
    model = PeakIntensityPredictor(**recipe).fit(training[is_new]).model
    peptides = parse_forms(test.sequence, test.modifications)
    log_intensity, log_odds = model.predict(peptides, ["intensity", "detectability"])
    return test.assign(predicted=log_intensity, detectability=logistic(log_odds))


def measured_peptides(rows: pd.DataFrame) -> pd.DataFrame:
    """Unmodified peptides' log intensity, centred in each spectrum and then averaged."""
    rows = rows[rows.intensity.notna() & (rows.modifications == "")]
    if "source" in rows and (rows.source != "linear").all():  # as the data's own table has them
        listed = read_table(DATA / "maldi" / "peptide_intensities.tsv")
        rows = rows.merge(listed[["spectrum", "sequence"]].drop_duplicates())
    logs = np.log(rows.intensity)
    rows = rows.assign(y=logs - logs.groupby(rows.spectrum).transform("mean"))
    return rows.groupby("sequence")[["y", "predicted"]].mean()


def figures(rows: pd.DataFrame) -> dict[str, object]:
    peptides, is_seen = measured_peptides(rows), rows.intensity.notna()
    twice_missed = rows.sequence.str.count("[KR](?=[^P])") == 2
    expected, seen = rows.detectability[twice_missed].mean(), is_seen[twice_missed].mean()
    return {
        "peptides": len(peptides),
        "r": f"{peptides.y.corr(peptides.predicted):.3f}",
        "r of ending in R": f"{np.corrcoef(peptides.y, peptides.index.str[-1] == 'R')[0, 1]:.3f}",
        "AUC": f"{roc_auc_score(is_seen, rows.detectability):.3f}",
        "two missed: expected, seen": f"{expected:.1%}, {seen:.1%}",
    }


def main() -> None:
    tests = list(splits())
    for name in sys.argv[1:] or RECIPES:
        recipe = RECIPES[name]
        table = {
            test: figures(pd.concat([predicted(*split, recipe) for split in parts]))
            for test, parts in tests
        }
        print(name, pd.DataFrame(table).T.to_markdown(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()

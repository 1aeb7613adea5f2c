"""Trains the shipped models from the public data and writes them to msensemble/models."""

import pandas as pd
from shared_data import ESI_SETS, esi_table, maldi_table

from msensemble import PeakIntensityPredictor
from msensemble.intensity.predictor import MODEL_FOLDER

# Small, because every peptide of a database passes through both.
MALDI_LEARNERS = {
    "learner": "lerranco(n_estimators=192)",
    "detectability_learner": "lerranco(n_estimators=96)",
}


def train_maldi(table: pd.DataFrame) -> PeakIntensityPredictor:
    return PeakIntensityPredictor(**MALDI_LEARNERS).fit(table)


def train_esi(names: list[str]) -> PeakIntensityPredictor:
    return PeakIntensityPredictor().fit([esi_table(name) for name in names])


if __name__ == "__main__":
    for name, predictor in {
        "maldi": train_maldi(maldi_table()),
        "esi": train_esi(ESI_SETS),
    }.items():
        predictor.save(MODEL_FOLDER / f"{name}.msmodel")
        print(name, predictor.model.notes)

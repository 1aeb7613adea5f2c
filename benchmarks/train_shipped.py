"""Trains the shipped models from the public data and writes them to msensemble/models."""

import pandas as pd
from shared_data import maldi_table

from msensemble import PeakIntensityPredictor
from msensemble.peptides.predictor import MODEL_FOLDER

MALDI_LEARNER = (
    "lerranco(n_estimators=48, max_features=10, grid=(2, 3), ncl_strength=0.85, relevance=linear)"
)


def train_maldi(table: pd.DataFrame) -> PeakIntensityPredictor:
    return PeakIntensityPredictor(learner=MALDI_LEARNER).fit(table)


if __name__ == "__main__":
    train_maldi(maldi_table()).save(MODEL_FOLDER / "maldi.msmodel")

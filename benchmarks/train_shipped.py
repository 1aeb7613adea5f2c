"""Trains the shipped `maldi` model from the public data and writes it to msensemble/models."""

from typing import Any

import pandas as pd
from shared_data import maldi_table

from msensemble import PeakIntensityPredictor
from msensemble.intensity.predictor import MODEL_FOLDER

# Small, because every peptide of a database passes through both.
MALDI_LEARNERS: dict[str, Any] = {
    "features": "shares",
    "learner": "ridge-maps(n_estimators=128)",
    "detectability_learner": "logistic-maps(alpha=10, n_estimators=64)",
    # Which peptides show carries over to other instruments better than how tall they are.
    "censoring_weight": 0.15,
    "weight_by_occurrence": True,
}


def train_maldi(table: pd.DataFrame) -> PeakIntensityPredictor:
    return PeakIntensityPredictor(**MALDI_LEARNERS).fit(table)


if __name__ == "__main__":
    predictor = train_maldi(maldi_table())
    predictor.save(MODEL_FOLDER / "maldi.msmodel")
    print(predictor.model.notes)

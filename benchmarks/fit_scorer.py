"""Fits the constants of the `intensity` scorer, on the plate's tuning spots alone."""

import numpy as np
import pandas as pd
from held_out import TUNING_FOLDS, cross_fitted_predictor, labels
from plate_search import FOUR_PROTEOMES
from shared_data import PLATE

from msensemble import identify


def tuning_forms() -> pd.DataFrame:
    """Every form of each tuning spot's labelled protein, with the height score of its peak."""
    result = identify(PLATE / "spots", FOUR_PROTEOMES, model=cross_fitted_predictor())
    peaks = result.peaks.query("not background")
    logs = np.log(peaks.intensity).groupby(peaks.spectrum)
    centred = np.log(peaks.intensity) - logs.transform("mean")
    peaks = peaks.assign(height=centred / ((1 + logs.transform("std", ddof=0)) / 2))
    tuning = (
        labels()
        .query("labelled and fold in @folds", local_dict={"folds": TUNING_FOLDS})
        .protein.reset_index()
    )
    forms = result.peptides.query("component == 1 and not hidden").merge(tuning)
    return forms.merge(peaks[["spectrum", "peak", "height"]], "left")


if __name__ == "__main__":
    forms = tuning_forms()
    seen = forms.query("matched")
    slope, level = np.polyfit(seen.predicted_log_intensity, seen.height, 1)
    left = seen.height - level - slope * seen.predicted_log_intensity
    print(f"HEIGHT_LEVEL = {level:.2f}\nHEIGHT_SLOPE = {slope:.2f}\nHEIGHT_SD = {left.std():.2f}")
    print(f"TYPICAL_ODDS = {forms.matched.mean() / (1 - forms.matched.mean()):.2f}")

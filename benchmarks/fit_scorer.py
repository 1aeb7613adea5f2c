"""Where the constants of the `intensity` scorer and of `Response` come from.

`response` fits each instrument with a model that has not seen its proteins. The defaults are the
mean, and the spreads of response_fit.py about how far the three differ. `scorer` tries other values
of the scorer's own constants on the thinned tuning spots.
"""

import sys
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from held_out import TUNING_FOLDS, cross_fitted_predictor, labels, plate_only_predictor
from instruments import KNOWN_DATABASES, LINEAR
from msensemble_plugins import scorers
from plate_search import FOUR_PROTEOMES, judge_thinned, plate_spectra
from shared_data import ALBUMINS, fasta

from msensemble import identify
from msensemble.search import batch
from msensemble.search.response import TRAITS, Response


def fitted_response(spectra: Any, databases: Any, model: Any) -> Response:
    fits, fit = [], batch.fit_response

    def recorded(*arguments: Any) -> Response:
        fits.append(fit(*arguments))
        return fits[-1]

    with patch.object(batch, "fit_response", recorded):
        identify(spectra, databases, model=model)
    return fits[0]


def response() -> None:
    tuning = [spot for spot in plate_spectra() if labels().fold[spot.id] in TUNING_FOLDS]
    albumins = [ALBUMINS / "standards.fasta", *fasta("e_coli")]
    fits = {
        "plate": fitted_response(tuning, FOUR_PROTEOMES, cross_fitted_predictor()),
        "albumins": fitted_response(ALBUMINS / "spots", albumins, plate_only_predictor()),
        "linear": fitted_response(
            LINEAR / "known" / "peaks", KNOWN_DATABASES, plate_only_predictor()
        ),
    }
    names = "trust", "height_level", "height_slope", "height_sd"
    table = pd.DataFrame(
        {
            instrument: {name: getattr(fit, name) for name in names}
            | dict(zip(TRAITS, fit.by_trait, strict=True))
            for instrument, fit in fits.items()
        }
    )
    print(table.assign(mean=table.mean(axis=1), spread=table.std(axis=1)).round(2))


def scorer() -> None:
    tuning = labels().query("labelled").fold.isin(TUNING_FOLDS)
    for name in "absence_weight", "distrust", "abundances", "odd_height_share":
        for factor in 0.5, 1, 1.5:
            value = np.multiply(factor, getattr(scorers.REGIMES, name))
            with patch.object(scorers, "REGIMES", replace(scorers.REGIMES, **{name: value})):
                right = judge_thinned(0.35, 3, model=cross_fitted_predictor()).right
            print(f"{name} × {factor}: {100 * right[tuning.index[tuning]].mean():.1f}% right")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("response", "scorer"):
        {"response": response, "scorer": scorer}[part]()

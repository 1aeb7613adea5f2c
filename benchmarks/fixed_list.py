"""A baseline for the explanations: any peak within the tolerance of a mass on a list has one.

The short list holds what is common on the reflector plate, and the long one all that is tried.
"""

import numpy as np
import pandas as pd
from msensemble_plugins.analyses.batch import batches
from msensemble_plugins.analyses.inference import pairs_of
from msensemble_plugins.analyses.peak_table import OF_THE_PROTEIN

from msensemble.plugin import SCALES_PER_TOLERANCE, Evidence, hookimpl

COMMON = {
    *("methyl ester", "two methyl esters", "overalkylation", "acetaldehyde adduct"),
    *("sodium salt", "potassium salt", "pyroglutamate from Q", "pyroglutamate from E"),
    *("metastable loss from oxidised M", "loss of CH3SOH from oxidised M"),
    *("oxidised W", "doubly oxidised W", "W oxidised to kynurenine"),
    *("cleavage after F, Y, W or L", "cleavage before P", "further missed cleavage"),
}


class FixedLists:
    def tables(self, evidence: Evidence) -> dict[str, pd.DataFrame]:
        parts = []
        for batch in batches(evidence):
            peaks = batch.peaks[batch.is_open]
            tried = [own for source in OF_THE_PROTEIN for own in source(batch)]
            pairs = pairs_of(peaks, np.zeros(1, int), tried)
            pairs = pairs[np.abs(pairs.error) < SCALES_PER_TOLERANCE * peaks.spread[pairs.peak]]
            is_common = np.array([own.cause.words in COMMON for own in tried])[pairs.cause]
            rows = np.arange(len(peaks.mz))
            columns = {
                "spectrum": [batch.spots[spot].name for spot in peaks.spot],
                "peak": peaks.number,
                "short_list": np.isin(rows, pairs.peak[is_common]),
                "long_list": np.isin(rows, pairs.peak),
            }
            parts.append(pd.DataFrame(columns))
        return {"peaks": pd.concat(parts)}


@hookimpl
def msensemble_analyses() -> dict[str, type[FixedLists]]:
    return {"fixed-lists": FixedLists}

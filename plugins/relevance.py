"""Estimates of how much each feature matters."""

import numpy as np

from msensemble import Floats, RelevanceEstimator, hookimpl


class LinearRelevance:
    """The size of each feature's least-squares coefficient."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        return np.abs(np.linalg.lstsq(X, y, rcond=1e-5)[0])


@hookimpl
def msensemble_relevance_estimators() -> dict[str, type[RelevanceEstimator]]:
    return {"linear": LinearRelevance}

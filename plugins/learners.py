"""Learners built on our own maps."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

import msensemble
from msensemble.plugin import Floats, Learner, MapEnsemble, State, hookimpl


class Lerranco:
    """Boosted local linear maps, or with solver=online the thesis's; see LerrancoRegressor."""

    ensemble: MapEnsemble
    method: str  # the algorithm that ran, in words; set by fitting
    estimator_name = "LerrancoRegressor"

    def __init__(self, **options: Any) -> None:
        self.options = {"random_state": 0, **options}

    def estimator(self) -> Any:
        # Looked up only now, so that loading and predicting never import scikit-learn.
        return getattr(msensemble, self.estimator_name)(**self.options)

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        return self._keep(self.estimator().fit(X, y, sample_weight))

    def fit_with_unlabelled(
        self, X: Floats, y: Floats, sample_weight: Floats | None, X_unlabelled: Floats
    ) -> Self:
        return self._keep(self.estimator().fit(X, y, sample_weight, X_unlabelled))

    def _keep(self, regressor: Any) -> Self:
        self.ensemble, self.method = regressor.ensemble_, regressor.method_
        return self

    def predict(self, X: Floats) -> Floats:
        return self.ensemble.predict(X)

    def get_state(self) -> State:
        return self.ensemble.to_state()

    def set_state(self, state: State) -> None:
        self.ensemble = MapEnsemble.from_state(state)


class SingleMap(Lerranco):
    """One local linear map; takes the options of LocalLinearMap."""

    estimator_name = "LocalLinearMap"


class MLSIM(Lerranco):
    """One scale invariant map that tells high from low; takes the options of MLSIMClassifier."""

    estimator_name = "MLSIMClassifier"

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        """A node answers with the two classes' mean targets, mixed as in the rows that it won."""
        is_high = y > np.mean(y)
        classifier = self.estimator().fit(X, is_high, sample_weight)
        means = [np.mean(y[is_high == label]) for label in classifier.classes_]
        ensemble, levels = classifier.ensemble_, classifier.node_shares_ @ means
        members = replace(ensemble.members, levels=levels.astype(np.float32))
        self.ensemble = replace(ensemble, members=members)
        maps = "one scale invariant map" if len(members) == 1 else "averaged scale invariant maps"
        self.method = f"{maps} (MLSIM)"
        return self

    fit_with_unlabelled = None  # type: ignore[assignment]


class MLSIMEnsemble(MLSIM):
    """Bagged scale invariant maps; takes the options of MLSIMEnsembleClassifier."""

    estimator_name = "MLSIMEnsembleClassifier"


@hookimpl
def msensemble_learners() -> dict[str, type[Learner]]:
    return {"lerranco": Lerranco, "llm": SingleMap, "mlsim": MLSIM, "mlsim-ensemble": MLSIMEnsemble}

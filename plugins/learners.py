"""Learners that a peak intensity predictor can use."""

from typing import Any, Self

import msensemble
from msensemble import Floats, Learner, MapEnsemble, State, hookimpl


class Lerranco:
    """An ensemble of local linear maps; takes the options of LerrancoRegressor."""

    ensemble: MapEnsemble

    def __init__(self, **options: Any) -> None:
        self.options = {"random_state": 0, **options}

    def estimator(self) -> Any:
        # Looked up only now, so that loading and predicting never import scikit-learn.
        return msensemble.LerrancoRegressor(**self.options)

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        self.ensemble = self.estimator().fit(X, y, sample_weight).ensemble_
        return self

    def predict(self, X: Floats) -> Floats:
        return self.ensemble.predict(X)

    def get_state(self) -> State:
        return self.ensemble.to_state()

    def set_state(self, state: State) -> None:
        self.ensemble = MapEnsemble.from_state(state)


class SingleMap(Lerranco):
    """One local linear map; takes the options of LocalLinearMap."""

    def estimator(self) -> Any:
        return msensemble.LocalLinearMap(**self.options)


@hookimpl
def msensemble_learners() -> dict[str, type[Learner]]:
    return {"lerranco": Lerranco, "llm": SingleMap}

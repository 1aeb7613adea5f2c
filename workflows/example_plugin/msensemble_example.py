"""A plugin to copy: a learner that saves what it has learned, a scorer and a reader."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from msensemble.plugin import Candidates, Floats, InputError, Spectrum, State, hookimpl, read_text


@dataclass
class Ridge:
    """Ridge regression on standardised features."""

    alpha: float = 10.0

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        centre, level = np.average(X, 0, weights), np.average(y, 0, weights)
        scale = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        rows = (X - centre) / scale
        gram = (rows.T * weights) @ rows + self.alpha * np.eye(X.shape[1])
        self.slopes = np.linalg.solve(gram, (rows.T * weights) @ (y - level)) / scale
        self.intercept = float(level - centre @ self.slopes)
        return self

    def predict(self, X: Floats) -> Floats:
        return X @ self.slopes + self.intercept

    def get_state(self) -> State:
        return State(1, values={"intercept": self.intercept}, arrays={"slopes": self.slopes})

    def set_state(self, state: State) -> None:
        state.require_version(1)
        self.intercept, self.slopes = state.values["intercept"], state.arrays["slopes"]


class SharedPeaks:
    """The number of peaks that a protein explains."""

    uses_predictions = False

    def score(self, candidates: Candidates) -> Floats:
        once = candidates.best_for_each_peak(-np.abs(candidates.error))
        return once.sum_by_candidate(np.ones(len(once.peak)))


class JsonPeaks:
    """Peak lists as {"A1": [[m/z, intensity], ...], ...}."""

    suffixes = (".jpeaks",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        text = read_text(path)
        try:
            for well, peaks in json.loads(text).items():
                mz, intensity = np.array(peaks, float).T
                yield Spectrum(mz, intensity, id=well, is_profile=False)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"these are not JSON peak lists ({error})") from None


@hookimpl
def msensemble_learners() -> dict[str, type]:
    return {"example-ridge": Ridge}


@hookimpl
def msensemble_scorers() -> dict[str, type]:
    return {"shared-peaks": SharedPeaks}


@hookimpl
def msensemble_spectrum_readers() -> dict[str, type]:
    return {"json-peaks": JsonPeaks}

"""Predicts from its sequence how tall a peptide's peak is, and whether it shows at all."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..files import PathLike
from .model import PeptideModel
from .model_file import reading_parts, write_parts
from .notation import parse_peptides
from .sequences import Peptides

if TYPE_CHECKING:
    import pandas as pd

MODEL_FOLDER = Path(__file__).parents[1] / "models"
DEFAULT_MODEL, DEFAULT_FEATURES, DEFAULT_LEARNER = "maldi", "composition", "lerranco"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MODEL_FOLDER.glob("*.msmodel"))}


def model_path(name: PathLike) -> Path:
    """A shipped model's name wins over a file of that name."""
    shipped = shipped_models()
    path = shipped.get(str(name).lower(), Path(name))
    if not path.exists():
        raise InputError(f"{name}: no such file; the shipped models are {', '.join(shipped)}")
    return path


def read_model(name: PathLike) -> PeptideModel:
    with reading_parts(model_path(name)) as parts:
        return PeptideModel.from_parts(parts)


@cache
def default_model() -> PeptideModel:
    return read_model(DEFAULT_MODEL)


class PeakIntensityPredictor:
    """With no arguments, and until it is fitted, it predicts with the shipped `maldi` model.

    Args:
        features: The feature extractor for `fit`, as "name" or "name(option=value)".
        learner: The learner for `fit`, likewise.
        n_jobs: Threads for large predictions; -1 is every core.
    """

    def __init__(
        self, features: str | None = None, learner: str | None = None, *, n_jobs: int | None = -1
    ) -> None:
        self.features = features
        self.learner = learner
        self.n_jobs = n_jobs
        self._model: PeptideModel | None = None

    @classmethod
    def load(cls, name: PathLike = DEFAULT_MODEL, *, n_jobs: int | None = -1) -> Self:
        """A shipped model by its name, or a model file."""
        model = read_model(name)
        predictor = cls(model.notes["features"], model.notes["learner"], n_jobs=n_jobs)
        predictor._model = model
        return predictor

    @property
    def model(self) -> PeptideModel:
        if self._model is not None:
            return self._model
        if self.features or self.learner:
            raise InputError("this predictor has no model yet; call fit() first")
        return default_model()

    def fit(self, table: pd.DataFrame) -> Self:
        """Learns from the columns sequence and intensity, and protein and spectrum if present."""
        from .training import train_model
        from .training_set import TrainingSet

        self._model = train_model(
            TrainingSet.from_table(table),
            self.features or DEFAULT_FEATURES,
            self.learner or DEFAULT_LEARNER,
        )
        return self

    def save(self, path: PathLike) -> None:
        write_parts(Path(path), self.model.to_parts())

    @overload
    def predict(self, peptides: str) -> float: ...
    @overload
    def predict(self, peptides: Peptides | Iterable[Any]) -> Floats: ...
    def predict(self, peptides: Any) -> float | Floats:
        """The natural log of the intensity, relative to an average peptide of the same protein.

        One string or `AASequence` gives a float, and any sequence of them an array.
        """
        (values,) = self.model.predict(_as_peptides(peptides), ["intensity"], self.n_jobs)
        return float(values[0]) if _is_single(peptides) else values.astype(float)

    def detectability(self, peptides: Any) -> float | Floats:
        """The chance that a peptide shows, in a spectrum of its protein like those trained on."""
        (log_odds,) = self.model.predict(_as_peptides(peptides), ["detectability"], self.n_jobs)
        chance = (1 + np.tanh(log_odds.astype(float) / 2)) / 2
        return float(chance[0]) if _is_single(peptides) else chance

    def annotate(self, identifications: Any) -> int:
        """Adds predictions to the hits of pyopenms `PeptideIdentification`s, and counts those hits.

        The meta values are predicted_log_intensity and, if the model has it, detectability.
        A hit with an unknown residue or modification gets neither.
        """
        from .openms import annotate

        return annotate(self, identifications)

    def theoretical_spectrum(self, peptides: Iterable[Any], charge: int = 1) -> Any:
        """A pyopenms `MSSpectrum` of monoisotopic peaks. An average peptide has a height of 1."""
        from .openms import theoretical_spectrum

        return theoretical_spectrum(self, peptides, charge)


def _is_single(peptides: Any) -> bool:
    return isinstance(peptides, str) or hasattr(peptides, "toUnmodifiedString")


def _as_peptides(peptides: Any) -> Peptides:
    if isinstance(peptides, Peptides):
        return peptides
    return parse_peptides([peptides] if _is_single(peptides) else peptides)

"""Predicts from its sequence how tall a peptide's peak is, and whether it shows at all."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Self, overload

from ..arrays import Bools, Floats, logistic
from ..errors import InputError
from ..io.files import PathLike
from ..peptides.notation import parse_peptides
from ..peptides.sequences import Peptides
from .model import UNFAMILIAR, PeptideModel
from .model_file import reading_parts, write_parts
from .training_options import TrainingOptions

MODEL_FOLDER = Path(__file__).parents[1] / "models"
DEFAULT_MODEL = "maldi"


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
        n_jobs: Threads for training and large predictions; -1 is every core.
        start_from: A model whose predictions `fit` refines, for when data is scarce.
        options: The other fields of `TrainingOptions`.
    """

    def __init__(
        self,
        features: str | None = None,
        learner: str | None = None,
        *,
        n_jobs: int | None = -1,
        start_from: PathLike | PeakIntensityPredictor | None = None,
        **options: Any,
    ) -> None:
        self.features = features
        self.learner = learner
        self.n_jobs = n_jobs
        self.start_from = start_from
        self.options = options
        self._model: PeptideModel | None = None
        TrainingOptions(**options)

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
        if self.features or self.learner or self.start_from or self.options:
            raise InputError("this predictor has no model yet; call fit() first")
        return default_model()

    def fit(self, table: Any) -> Self:
        """Learns from a DataFrame, a file, an `identify` result or folder, or a list of these.

        A plain table has the columns sequence and intensity, and protein or spectrum.
        """
        from .training import Training
        from .training_set import TrainingSet

        options = TrainingOptions(self.features, self.learner, **self.options)
        start = None if self.start_from is None else as_model(self.start_from)
        self._model = Training(TrainingSet.from_table(table), options, start, self.n_jobs).model()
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
        if _is_single(peptides):
            return self.model.predict_one(_as_peptides(peptides), "intensity")
        return self.model.predict(_as_peptides(peptides), ["intensity"], self.n_jobs)[0].astype(
            float
        )

    def predict_interval(self, peptides: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The bounds within which this share of held-out measurements fell, in training's data."""
        predicted = self.predict(peptides)
        below, above = self.model.experience.error_range(level)
        return predicted + below, predicted + above

    def is_unfamiliar(self, peptides: Any) -> bool | Bools:
        """True where a feature is outside the range trained on, or a modification is new."""
        flags = self.model.predict(_as_peptides(peptides), [UNFAMILIAR], self.n_jobs)[0] > 0
        return bool(flags[0]) if _is_single(peptides) else flags

    def detectability(self, peptides: Any) -> float | Floats:
        """The chance that a peptide shows, in a spectrum of its protein like those trained on."""
        (log_odds,) = self.model.predict(_as_peptides(peptides), ["detectability"], self.n_jobs)
        return float(logistic(log_odds)[0]) if _is_single(peptides) else logistic(log_odds)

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


def as_model(choice: PathLike | PeakIntensityPredictor) -> PeptideModel:
    return choice.model if isinstance(choice, PeakIntensityPredictor) else read_model(choice)


def _is_single(peptides: Any) -> bool:
    return isinstance(peptides, str) or hasattr(peptides, "toUnmodifiedString")


def _as_peptides(peptides: Any) -> Peptides:
    if isinstance(peptides, Peptides):
        return peptides
    if not _is_single(peptides):
        return parse_peptides(peptides)
    return Peptides.lone(
        peptides if isinstance(peptides, str) else peptides.toString()
    ) or parse_peptides([peptides])

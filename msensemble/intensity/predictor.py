"""Predicts from its sequence how tall a peptide's peak is, and whether it shows at all."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Self, overload

from ..arrays import Bools, Floats, logistic
from ..errors import InputError
from ..io.files import PathLike, as_paths
from ..peptides.notation import parse_peptides
from ..peptides.sequences import Peptides
from .model import UNFAMILIAR, PeptideModel
from .model_file import reading_parts, write_parts
from .training_options import DEFAULT_ENZYME, TrainingOptions

MODEL_FOLDER = Path(__file__).parents[1] / "models"
DEFAULT_MODEL = "maldi"
LC_MS_MODEL = "esi"
# Names for the LC-MS model as it is weighted for one kind of instrument.
INSTRUMENT_MODELS = {"esi-orbitrap": "orbitrap", "esi-tof": "tof"}


def shipped_models() -> dict[str, Path]:
    files = {path.stem: path for path in MODEL_FOLDER.glob("*.msmodel")}
    return dict(sorted((files | dict.fromkeys(INSTRUMENT_MODELS, files[LC_MS_MODEL])).items()))


def model_path(name: PathLike) -> Path:
    """A shipped model's name wins over a file of that name."""
    shipped = shipped_models()
    path = shipped.get(str(name).lower(), Path(name))
    if not path.exists():
        raise InputError(f"{name}: no such file; the shipped models are {', '.join(shipped)}")
    return path


def read_model(name: PathLike) -> PeptideModel:
    with reading_parts(model_path(name)) as parts:
        model = PeptideModel.from_parts(parts)
    instrument = INSTRUMENT_MODELS.get(str(name).lower())
    return model.for_instrument(instrument) if instrument else model


@cache
def default_model() -> PeptideModel:
    return read_model(DEFAULT_MODEL)


class PeakIntensityPredictor:
    """Predicts from its sequence how tall a peptide's peak is, and whether it shows at all.

    With no arguments, and until it is fitted, it predicts with the shipped `maldi` model.

    Args:
        features: The feature extractor for `fit`, as "name" or "name(option=value)". The default
            is "composition", or "context" if `fit` is given a FASTA.
        learner: The learner for `fit`, likewise. The default is "lerranco(n_estimators=512)",
            boosted local linear maps; "lerranco(solver=online)" is the thesis's ensemble.
        n_jobs: Threads for training and large predictions; -1 is every core.
        start_from: A model whose predictions `fit` refines, for when data is scarce.
        **options: Any of the following, for `fit`.

    Keyword Args:
        detectability_learner: The learner of which peptides show. The default is `learner`.
        duplicates: A peptide's measurements become their "mean" (the default), the mean of their
            middle half ("trimmed-mean"), or "all" stay rows of their own.
        weight_by_occurrence: If True, peptides measured once count for less (thesis, 2.3.5.4).
        levels: A protein's level in a run allows for how well its peptides fly ("joint", the
            default), or is the plain mean of their log intensities ("centred").
        unseen: Peptides that did not show train the detectability model. That also lowers their
            predicted intensity ("censored", the default), or not ("separate"), or they also help
            to place the prototypes ("quantization"). "ignored" trains no detectability model.
        censoring_weight: With "censored", the weight of the detectability learner's output in the
            log intensity. By default it is set by cross-validation.

    Example:
        >>> from msensemble import PeakIntensityPredictor
        >>> low, high = PeakIntensityPredictor().predict(["LVNELTEFAK", "YLYEIAR"])
        >>> bool(low < high)
        True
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
        """Opens a trained model. No code in the file is ever run.

        Args:
            name: A shipped model ("maldi", "esi", "esi-orbitrap" or "esi-tof"), or a file's path.
            n_jobs: Threads for large predictions; -1 is every core.

        Returns:
            A predictor with that model.
        """
        model = read_model(name)
        predictor = cls(model.notes["features"], model.notes["learner"], n_jobs=n_jobs)
        predictor._model = model
        return predictor

    @property
    def model(self) -> PeptideModel:
        """The fitted model. Its `notes` hold the training's options, counts and accuracy."""
        if self._model is not None:
            return self._model
        if self.features or self.learner or self.start_from or self.options:
            raise InputError("this predictor has no model yet; call fit() first")
        return default_model()

    def fit(self, table: Any, fasta: Any = None, enzyme: Any = DEFAULT_ENZYME) -> Self:
        """Learns from measured intensities, and cross-validates by protein.

        Args:
            table: A DataFrame, a file, an `identify` result or folder, or a list of these. A plain
                table has the columns sequence and intensity, and protein or spectrum.
            fasta: One or more files with the table's proteins. The model then learns from each
                peptide's flanks, and learns detectability from the peptides that did not show.
            enzyme: The one that cut those proteins, or several.

        Returns:
            This predictor.

        Example:
            >>> from msensemble import PeakIntensityPredictor, identify
            >>> folder = "workflows/example"
            >>> result = identify(f"{folder}/plate.mzML.gz", f"{folder}/proteins.fasta")
            >>> lab = PeakIntensityPredictor(learner="linear").fit(result)
            >>> lab.model.notes["learner"]
            'linear'
        """
        from .training import Training
        from .training_set import TrainingSet

        options = TrainingOptions(self.features, self.learner, **self.options)
        start = None if self.start_from is None else as_model(self.start_from)
        data = TrainingSet.from_table(table, fasta, enzyme)
        self._model = Training(data, options, start, self.n_jobs).model()
        return self

    def save(self, path: PathLike) -> None:
        """Writes the model to a file that `load` and `--model` take.

        Args:
            path: The file, by custom with the suffix .msmodel. One that exists is replaced.
        """
        write_parts(Path(path), self.model.to_parts())

    @overload
    def predict(self, peptides: str) -> float: ...
    @overload
    def predict(self, peptides: Peptides | Iterable[Any]) -> Floats: ...
    def predict(self, peptides: Any) -> float | Floats:
        """The natural log of the intensity, relative to an average peptide of the same protein.

        Args:
            peptides: One string or `AASequence`, or any sequence of them.

        Returns:
            A float for one peptide, else an array of shape (peptides,).
        """
        if _is_single(peptides):
            return self.model.predict_one(_as_peptides(peptides), "intensity")
        return self.model.predict(_as_peptides(peptides), ["intensity"], self.n_jobs)[0].astype(
            float
        )

    def predict_interval(self, peptides: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The range in which a measured log intensity is expected, on data like the training's.

        Args:
            peptides: One string or `AASequence`, or any sequence of them.
            level: The share of the training's held-out measurements that fell within the range.

        Returns:
            The lower and the upper bound, each shaped as by `predict`.
        """
        predicted = self.predict(peptides)
        below, above = self.model.domain.error_range(level)
        return predicted + below, predicted + above

    def is_unfamiliar(self, peptides: Any) -> bool | Bools:
        """Whether peptides lie outside the model's applicability domain.

        Args:
            peptides: One string or `AASequence`, or any sequence of them.

        Returns:
            True where a feature is outside the range trained on, or a modification is new: a bool
            for one peptide, else an array of shape (peptides,).
        """
        flags = self.model.predict(_as_peptides(peptides), [UNFAMILIAR], self.n_jobs)[0] > 0
        return bool(flags[0]) if _is_single(peptides) else flags

    def detectability(self, peptides: Any) -> float | Floats:
        """The chance that a peptide shows, in a spectrum of its protein like those trained on.

        Args:
            peptides: One string or `AASequence`, or any sequence of them.

        Returns:
            A probability for one peptide, else an array of shape (peptides,).

        Raises:
            InputError: If the model was trained without unseen peptides.
        """
        (log_odds,) = self.model.predict(_as_peptides(peptides), ["detectability"], self.n_jobs)
        return float(logistic(log_odds)[0]) if _is_single(peptides) else logistic(log_odds)

    def rank_peptides(
        self, fasta: Any, background: Any = None, top: int | None = None, **digestion: Any
    ) -> Any:
        """Ranks each protein's peptides as targets for an assay. Load "esi" for LC-MS.

        Args:
            fasta: One or more files of target proteins.
            background: Files of the sample's other proteins, which a unique peptide is not in.
            top: Keeps only so many peptides of each protein.
            **digestion: The settings of `identify` from `enzyme` to `mass_range`. By default the
                peptides are fully cleaved, and have no variable modification.

        Returns:
            A DataFrame with a row for each peptide of each protein, the best first.

        Example:
            >>> from msensemble import PeakIntensityPredictor
            >>> esi = PeakIntensityPredictor.load("esi")
            >>> esi.rank_peptides("workflows/example/proteins.fasta", top=2)["rank"][:4].tolist()
            [1, 2, 1, 2]
        """
        import pandas as pd

        from ..peptides.fasta import read_fasta
        from .assay import assay_digestion, ranked_targets

        proteins, rules = read_fasta(as_paths(fasta)), assay_digestion(digestion)
        others = read_fasta(as_paths(background)) if background else None
        pieces = ranked_targets(proteins, self.model, rules, others, top, self.n_jobs)
        return pd.concat(pieces, ignore_index=True)

    def annotate(self, identifications: Any) -> int:
        """Adds predictions to the hits of pyopenms identifications, in place.

        The meta values are predicted_log_intensity and, if the model has it, detectability.
        A hit with an unknown residue or modification gets neither.

        Args:
            identifications: A `PeptideIdentification`, or a list or `PeptideIdentificationList`.

        Returns:
            The number of hits that were annotated.
        """
        from .openms import annotate

        return annotate(self.model, self.n_jobs, identifications)

    def theoretical_spectrum(self, peptides: Iterable[Any], charge: int = 1) -> Any:
        """One monoisotopic peak for each peptide. An average peptide has a height of 1.

        Args:
            peptides: Strings or `AASequence`s.
            charge: It moves the peaks, and leaves their heights.

        Returns:
            A pyopenms `MSSpectrum`, with the peptides in its string array "IonNames".
        """
        from .openms import theoretical_spectrum

        return theoretical_spectrum(self.model, self.n_jobs, peptides, charge)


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

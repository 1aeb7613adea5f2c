"""Every extension point: one hook and one Protocol for each kind of component.

A hook returns `{name: factory}`. A factory takes options as keywords and returns a component;
a class will do. Hooks are called once, and components work on whole arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from .arrays import Floats
    from .learn.diagnostics import MemberDiagnostics
    from .learn.quantization import Codebooks, MemberData
    from .peptides.sequences import Peptides
    from .search.candidates import Candidates
    from .spectra.spectrum import PeakList, Spectrum
    from .state import State

hookspec = pluggy.HookspecMarker("msensemble")
hookimpl = pluggy.HookimplMarker("msensemble")


class Saveable(Protocol):
    """A component that is stored in model files. Inherit `Stateless` if there is nothing to store.

    To load it, its factory is called with no options and `set_state` gets what `get_state` gave.
    """

    def get_state(self) -> State: ...

    def set_state(self, state: State) -> None: ...


class FeatureExtractor(Saveable, Protocol):
    """Describes peptides by numbers."""

    @property
    def names(self) -> Sequence[str]:
        """One name for each column."""

    def transform(self, peptides: Peptides) -> Floats:
        """A finite array of shape (peptides, names). May be called from several threads."""


class Learner(Saveable, Protocol):
    """A regression model on unscaled features."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> object: ...

    def predict(self, X: Floats) -> Floats:
        """One value for each row. May be called from several threads."""


class SemiSupervisedLearner(Learner, Protocol):
    """A learner that can also use rows with no target, such as unseen peptides."""

    def fit_with_unlabelled(
        self, X: Floats, y: Floats, sample_weight: Floats | None, X_unlabelled: Floats
    ) -> object: ...


class Quantizer(Protocol):
    """The unsupervised phase of a local linear map."""

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        """Prototypes for each member, and how many steps apart they are."""


class Penalty(Protocol):
    """How negative correlation learning couples the members."""

    def coefficients(
        self, strength: float, data: MemberData, codebooks: Codebooks
    ) -> tuple[float, float | Floats]:
        """(a, b) in a member's error, a·(y − own output) + b·(y − ensemble mean).

        b is a number, or an array of shape (members, rows).
        """


class AggregationRule(Protocol):
    """How much each member counts in the ensemble's output."""

    def member_weights(self, diagnostics: MemberDiagnostics) -> Floats:
        """One weight of at least 0 for each member. The caller scales them to add up to 1."""


class RelevanceEstimator(Protocol):
    """Says how much each feature matters."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        """One value of at least 0 for each column of the standardised X."""


class ModelRelevanceEstimator(RelevanceEstimator, Protocol):
    """A relevance estimator that can also judge an ensemble that is already fitted."""

    def model_relevance(self, diagnostics: MemberDiagnostics) -> Floats:
        """One value for each feature. Chance can make that of a useless feature negative."""


class Scorer(Protocol):
    """Ranks the candidate proteins of one peak list. Decoys are among them, unmarked."""

    @property
    def uses_predictions(self) -> bool:
        """If False, no model is loaded and every peptide is taken to be alike."""

    def score(self, candidates: Candidates) -> Floats:
        """One score for each candidate; higher is better. May be called from several threads.

        Expect values assume that chance scores have an exponential tail, as logs of likelihood
        ratios and of p-values do.
        """


class SpectrumReader(Protocol):
    """Reads one file format."""

    @property
    def suffixes(self) -> Sequence[str]:
        """In lower case with the dot, such as ".mzml". ".fid" also matches a file named "fid"."""

    def read(self, path: Path) -> Iterable[Spectrum]:
        """The file's spectra. `open_unpacked` and `read_text` open it even if it is gzipped.

        Raises `InputError` with the cause, or `NotSpectraError` for a file of another kind, which
        is passed over in a folder. The caller names the file.
        """


class PeakPicker(Protocol):
    """Turns a spectrum into one peak for each peptide."""

    def pick(self, spectrum: Spectrum) -> PeakList:
        """Monoisotopic peaks, from a profile or a centroided spectrum."""


class Hooks(Protocol):
    """A plugin is a module or object with any of these, marked `@hookimpl`."""

    @hookspec
    def msensemble_feature_extractors(self) -> Mapping[str, Callable[..., FeatureExtractor]]:
        """Chosen by `PeakIntensityPredictor(features=...)`."""

    @hookspec
    def msensemble_learners(self) -> Mapping[str, Callable[..., Learner]]:
        """Chosen by `PeakIntensityPredictor(learner=...)`."""

    @hookspec
    def msensemble_quantizers(self) -> Mapping[str, Callable[..., Quantizer]]:
        """Chosen by `LerrancoRegressor(quantizer=...)` and `LocalLinearMap(quantizer=...)`."""

    @hookspec
    def msensemble_penalties(self) -> Mapping[str, Callable[..., Penalty]]:
        """Chosen by `LerrancoRegressor(penalty=...)`."""

    @hookspec
    def msensemble_aggregation_rules(self) -> Mapping[str, Callable[..., AggregationRule]]:
        """Chosen by `LerrancoRegressor(aggregation=...)`."""

    @hookspec
    def msensemble_relevance_estimators(self) -> Mapping[str, Callable[..., RelevanceEstimator]]:
        """Chosen by `LerrancoRegressor(relevance=...)` and its `feature_relevance`."""

    @hookspec
    def msensemble_scorers(self) -> Mapping[str, Callable[..., Scorer]]:
        """Chosen by `identify(scorer=...)` and `--scorer`."""

    @hookspec
    def msensemble_spectrum_readers(self) -> Mapping[str, Callable[..., SpectrumReader]]:
        """Chosen by a file's suffix."""

    @hookspec
    def msensemble_peak_pickers(self) -> Mapping[str, Callable[..., PeakPicker]]:
        """Chosen by `identify(picker=...)` and `--picker`."""

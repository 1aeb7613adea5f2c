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

    import pandas as pd

    from .arrays import Floats
    from .learn.diagnostics import MemberDiagnostics
    from .learn.quantization import Codebooks, MemberData
    from .peptides.sequences import Peptides
    from .search.candidates import Candidates
    from .search.evidence import Evidence
    from .spectra.spectrum import PeakList, Spectrum
    from .state import State

hookspec = pluggy.HookspecMarker("msensemble")
hookimpl = pluggy.HookimplMarker("msensemble")


class Saveable(Protocol):
    """A component that is stored in model files. Inherit `Stateless` if there is nothing to store.

    To load it, its factory is called with no options and `set_state` gets what `get_state` gave.
    """

    def get_state(self) -> State:
        """Hands over what was learned.

        Returns:
            A version, JSON values and numeric arrays.
        """

    def set_state(self, state: State) -> None:
        """Takes it back.

        Args:
            state: As `get_state` gave it, perhaps in an earlier release of the plugin.
        """


class FeatureExtractor(Saveable, Protocol):
    """Describes peptides by numbers."""

    @property
    def names(self) -> Sequence[str]:
        """One name for each column."""

    def transform(self, peptides: Peptides) -> Floats:
        """Computes the features. May be called from several threads.

        Args:
            peptides: A batch.

        Returns:
            A finite array of shape (peptides, names).
        """


class Learner(Saveable, Protocol):
    """A regression model on unscaled features."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> object:
        """Learns, and leaves its arguments unchanged.

        Args:
            X: Shape (rows, features).
            y: One target for each row.
            sample_weight: One for each row, or None if all count alike.

        Returns:
            Anything; it is not used.
        """

    def predict(self, X: Floats) -> Floats:
        """Applies what was learned. May be called from several threads.

        Args:
            X: Shape (rows, features).

        Returns:
            One finite value for each row.
        """


class SemiSupervisedLearner(Learner, Protocol):
    """A learner that can also use rows with no target, such as unseen peptides."""

    def fit_with_unlabelled(
        self, X: Floats, y: Floats, sample_weight: Floats | None, X_unlabelled: Floats
    ) -> object:
        """As `fit`.

        Args:
            X: Shape (rows, features).
            y: One target for each row.
            sample_weight: One for each row, or None.
            X_unlabelled: More rows of the same features.

        Returns:
            Anything; it is not used.
        """


class Quantizer(Protocol):
    """The unsupervised phase of a local linear map."""

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        """Places the prototypes of all members.

        Args:
            data: The standardised rows, and each member's subspace and bag.
            grid: The rows and columns of a map; their product is its number of nodes.
            n_epochs: Passes over the data.

        Returns:
            Prototypes for each member, and how many steps apart they are.
        """


class Penalty(Protocol):
    """How negative correlation learning couples the members."""

    def coefficients(
        self, strength: float, data: MemberData, codebooks: Codebooks
    ) -> tuple[float, float | Floats]:
        """Sets a member's error, a·(y − own output) + b·(y − ensemble mean).

        Args:
            strength: λ.
            data: The training set of every member.
            codebooks: Their prototypes.

        Returns:
            (a, b). b is a number, or an array of shape (members, rows).
        """


class AggregationRule(Protocol):
    """How much each member counts in the ensemble's output."""

    def member_weights(self, diagnostics: MemberDiagnostics) -> Floats:
        """Weighs the members.

        Args:
            diagnostics: How each does on the training rows.

        Returns:
            One weight of at least 0 for each member. The caller scales them to add up to 1.
        """


class RelevanceEstimator(Protocol):
    """Says how much each feature matters."""

    def relevance(self, X: Floats, y: Floats) -> Floats:
        """Judges the features before training.

        Args:
            X: Standardised, of shape (rows, features).
            y: One target for each row.

        Returns:
            One value of at least 0 for each feature.
        """


class ModelRelevanceEstimator(RelevanceEstimator, Protocol):
    """A relevance estimator that can also judge an ensemble that is already fitted."""

    def model_relevance(self, diagnostics: MemberDiagnostics) -> Floats:
        """Judges the features by what they mean to an ensemble.

        Args:
            diagnostics: The ensemble, with the rows to judge it on.

        Returns:
            One value for each feature. Chance can make that of a useless feature negative.
        """


class Scorer(Protocol):
    """Ranks the candidate proteins of one peak list. Decoys are among them, unmarked.

    It may have a number `least_score`. A hit that scores no higher is never identified.
    """

    @property
    def uses_predictions(self) -> bool:
        """If False, no model is loaded and every peptide is taken to be alike."""

    def score(self, candidates: Candidates) -> Floats:
        """Scores the candidates. May be called from several threads.

        Args:
            candidates: The peaks, the proteins and their matches.

        Returns:
            One finite score for each candidate; higher is better. Expect values assume that chance
            scores have an exponential tail, as logs of likelihood ratios and of p-values do.
        """


class SpectrumReader(Protocol):
    """Reads one file format."""

    @property
    def suffixes(self) -> Sequence[str]:
        """In lower case with the dot, such as ".mzml". ".fid" also matches a file named "fid"."""

    def read(self, path: Path) -> Iterable[Spectrum]:
        """Reads a file. `open_unpacked` and `read_text` open it even if it is gzipped.

        Args:
            path: A file with one of the suffixes.

        Returns:
            Its spectra, as a list or a generator.

        Raises:
            InputError: With the cause; the caller names the file.
            NotSpectraError: For a file of another kind, which is passed over in a folder.
        """


class PeakPicker(Protocol):
    """Turns a spectrum into one peak for each peptide."""

    def pick(self, spectrum: Spectrum) -> PeakList:
        """Picks the peaks. May be called from several threads.

        Args:
            spectrum: A profile or centroids, in rising m/z.

        Returns:
            Monoisotopic peaks in rising m/z, or average ones that are marked as such.
        """


class Analysis(Protocol):
    """Turns the evidence of a search into tables. Every analysis runs after every search."""

    def tables(self, evidence: Evidence) -> Mapping[str, pd.DataFrame]:
        """Makes the tables, which are then written as NAME.tsv, read back and pooled.

        In pooling, a column `spectrum` gets the batch's name in front, and a column `identified`
        beside `spectrum` and `component` follows the new q-values.

        Args:
            evidence: Each spot with its peaks, calibration, hits and matches.

        Returns:
            DataFrames by name, in lower case. One named "spectra", "proteins" or "peaks" adds
            its columns to that table, and names the rows by `spectrum`, with `component` and
            `rank` for a protein or with `peak` for a peak.
        """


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

    @hookspec
    def msensemble_analyses(self) -> Mapping[str, Callable[..., Analysis]]:
        """All run after each search; `--no-plugin NAME` switches one off."""

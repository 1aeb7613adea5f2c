"""Fits a peptide model, and judges it on proteins that it has not seen."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..hookspecs import Learner
from ..plugin.registry import parse_choice, resolve
from ..progress import Progress, silent
from ..threads import thread_map
from .applicability import (
    ERROR_QUANTILES,
    TRYPTIC_SHARE,
    ApplicabilityDomain,
    checksums,
    ends_in_k_or_r,
)
from .held_out import HeldOutShifts, form_keys
from .model import Fitted, Head, PeptideModel
from .odds_line import OddsLine
from .training_options import (
    DEFAULT_FEATURES,
    DEFAULT_LEARNER,
    FEATURES_IN_PROTEINS,
    TrainingOptions,
)
from .training_set import TrainingSet

FEWEST_PEPTIDES = 10
FEWEST_UNSEEN = 50
PRIOR_ROWS = 30  # a starting model's scale of 1 counts as much as so many peptides


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's r. It is 0 where one side is constant, and NaN for too few values."""
    if len(a) < FEWEST_PEPTIDES:
        return float("nan")
    return float(np.corrcoef(a, b)[0, 1]) if min(a.std(), b.std()) > 1e-9 else 0.0


class FormWeights(NamedTuple):
    """How much each row of a training set counts, for each of the two learners."""

    intensity: Floats
    detectability: Floats


class Training:
    """One table with one set of options. Results are computed when first asked for."""

    def __init__(
        self,
        data: TrainingSet,
        options: TrainingOptions,
        start: PeptideModel | None = None,
        n_jobs: int | None = None,
        progress: Progress = silent,
        weights: FormWeights | None = None,
    ) -> None:
        if start and options.features not in (None, start.notes["features"]):
            raise InputError(f"the starting model fixes the features: {start.notes['features']}")
        default = FEATURES_IN_PROTEINS if data.peptides.has_flanks.any() else DEFAULT_FEATURES
        self.features = start.notes["features"] if start else options.features or default
        self.learner = options.learner or DEFAULT_LEARNER
        self.detector = options.detectability_learner or self.learner
        self.data, self.options, self.start, self.n_jobs = data, options, start, n_jobs
        self.progress, self.weights = progress, weights
        self.extractor = start.extractor if start else resolve("feature extractor", self.features)
        for choice in (self.learner, self.detector):
            resolve("learner", choice)
        n_measured = len({*data.peptides[data.is_measured].sequences()})
        if n_measured < FEWEST_PEPTIDES:
            raise InputError(
                f"training needs at least {FEWEST_PEPTIDES} measured peptides that share a protein "
                f"or spectrum with another, and there are {n_measured}"
            )
        self.X = self.extractor.transform(data.peptides)
        self.is_unseen = data.seen_share == 0
        self.has_detector = options.unseen != "ignored" and self.is_unseen.sum() >= FEWEST_UNSEEN
        self.is_used = data.is_measured | self.has_detector
        self.prior = (
            start.predict(data.peptides, ["intensity"])[0] if start else np.zeros(len(data))
        )

    def fit_intensity(self, rows: Bools) -> tuple[Learner, float]:
        """A learner for what the starting model leaves, and that model's weight."""
        forms, y, weights = self.targets(rows)
        prior = self.prior[forms] - self.prior[forms].mean()
        pull = PRIOR_ROWS * prior.var()
        prior_weight = max(0.0, float((prior @ y + pull) / (prior @ prior + pull + 1e-12)))
        arguments = self.X[forms], y - prior_weight * self.prior[forms], weights
        learner, unseen = resolve("learner", self.learner), rows & self.is_unseen
        if self.options.unseen != "quantization" or not unseen.any():
            _refusing(self.learner, learner.fit, *arguments)
        elif getattr(learner, "fit_with_unlabelled", None):
            _refusing(self.learner, learner.fit_with_unlabelled, *arguments, self.X[unseen])
        else:
            raise InputError(f"the learner '{self.learner}' cannot quantize unseen peptides")
        return learner, prior_weight

    def predict_held_out(self, held_out: Bools, rows: Bools) -> Floats:
        """Log intensities for `held_out`, learned from the rest of `rows`."""
        learner, prior_weight = self.fit_intensity(rows & ~held_out)
        return learner.predict(self.X[held_out]) + prior_weight * self.prior[held_out]

    def cross_fit(self, predict: Callable[[Bools], Floats]) -> Floats:
        """Every row's value, from a function that predicts one fold."""
        folds, result = self.data.folds(), np.empty(len(self.data))
        for fold, values in zip(
            folds, self._run([partial(predict, f) for f in folds], "Cross-validating"), strict=True
        ):
            result[fold] = values
        return result

    @cached_property
    def held_out(self) -> Floats:
        """Each row's log intensity, by a model trained without its protein."""
        weight, centre = self._censoring
        return self._held_out_plain + (weight * (self._held_out_seen - centre) if weight else 0)

    @cached_property
    def is_new(self) -> Bools:
        """Of a protein that the starting model did not see."""
        if self.start is None:
            return np.ones(len(self.data), bool)
        return ~self.start.domain.knows_group(self.data.peptides, self.data.group)

    @property
    def is_judged(self) -> Bools:
        return self.data.is_measured & self.is_new

    def accuracy(self) -> dict[str, float]:
        judged = self.is_judged
        figures = {"r": correlation(self.held_out[judged], self.data.log_intensity[judged])}
        if self.has_detector:
            rows, scores = self.data.is_candidate, self._held_out_seen
            if self._prior_odds is not None:
                rows, scores = rows & self.is_new, self._odds.apply(scores, self._prior_odds[1])
            if 0 < self.is_unseen[rows].sum() < rows.sum():
                auc = roc_auc_score(~self.is_unseen[rows], scores[rows])
                figures["detectability_auc"] = float(auc)
        return figures

    def model(self) -> PeptideModel:
        everything, start = np.ones(len(self.data), bool), self.start
        jobs: list[Callable[[], Any]] = [partial(self.fit_intensity, everything)]
        jobs += [partial(self._fit_detector, everything)] * int(self.has_detector)
        (learner, prior_weight), *detector = self._run(jobs, "Training")

        learners, heads = (list(start.learners), dict(start.heads)) if start else ([], {})
        prior = heads.get("intensity", Head({})).times(prior_weight)
        weights = {**prior.weights, len(learners): 1.0}
        learners.append(Fitted(parse_choice(self.learner)[0], learner))
        censoring, centre = self._censoring
        if detector:
            weights |= {len(learners): censoring} if censoring else {}
            inherited = heads.get("detectability", Head({})).times(self._odds.prior_weight)
            heads["detectability"] = Head(
                {**inherited.weights, len(learners): self._odds.slope},
                inherited.intercept + self._odds.intercept,
            )
            learners.append(Fitted(parse_choice(self.detector)[0], detector[0]))
        heads["intensity"] = Head(weights, prior.intercept - censoring * centre)

        notes = asdict(replace(self.options, features=self.features, learner=self.learner))
        notes |= {
            "measured": int(self.data.is_measured.sum()),
            "unseen peptides": int(self.is_unseen.sum()),
            TRYPTIC_SHARE: float(ends_in_k_or_r(self.data.peptides).mean()),
        }
        notes |= {name: value for name, value in self.accuracy().items() if np.isfinite(value)}
        domain = self._domain()
        shifts = self._held_out_shifts(learners, heads, prior_weight, domain.sequences)
        return PeptideModel(self.extractor, learners, heads, domain, notes, shifts)

    def _held_out_shifts(
        self, learners: list[Fitted], heads: dict[str, Head], prior_weight: float, sequences: Ints
    ) -> HeldOutShifts:
        """The cross-validated predictions, less those of the finished model."""
        outputs = {at: fitted.learner.predict(self.X) for at, fitted in enumerate(learners)}
        log_odds = np.zeros(len(self.data))
        if self.has_detector:
            prior = 0.0 if self._prior_odds is None else self._prior_odds[0]
            held_out_odds = self._odds.apply(self._held_out_seen, prior)
            log_odds = held_out_odds - heads["detectability"].combine(outputs)
        log_intensity = self.held_out - heads["intensity"].combine(outputs)
        shifts = np.column_stack([log_odds, log_intensity])[self.is_used]
        own = HeldOutShifts.of_forms(sequences, form_keys(self.data.peptides[self.is_used]), shifts)
        if self.start is None:
            return own
        odds_weight = self._odds.prior_weight if self.has_detector else 1.0
        return own.plus(self.start.held_out, weights=(odds_weight, prior_weight))

    def _run(self, jobs: list[Callable[[], Any]], step: str) -> list[Any]:
        # How BLAS rounds depends on its number of threads, and a model must not.
        with threadpool_limits(1):
            results = thread_map(lambda job: job(), jobs, self.n_jobs)
            return list(self.progress(results, len(jobs), step))

    def targets(self, rows: Bools) -> tuple[Ints, Floats, Floats | None]:
        """The forms to learn from, their targets and their weights."""
        table = self.data.measurements[rows[self.data.measurements.form]]
        if self.options.levels == "joint":
            # Centring took off the protein's level, and with it how well its peptides fly.
            means = table.groupby("form").log.mean()
            line = make_pipeline(StandardScaler(), Ridge(100.0))
            flight = line.fit(self.X[means.index].astype(float), means).predict(self.X)
            samples = table.assign(flight=flight[table.form]).groupby("sample")
            table = table.assign(log=table.log + samples.flight.transform("mean"))
        by_form = table.groupby("form").log
        table = table.assign(occurrences=by_form.transform("size"))
        if self.options.duplicates == "trimmed-mean":
            rank, trimmed = by_form.rank(method="first"), table.occurrences // 4
            table = table[(rank > trimmed) & (rank <= table.occurrences - trimmed)]
        if self.options.duplicates != "all":
            table = table.groupby("form", as_index=False).mean()
        weights = 1.2 - np.exp(-0.25 * table.occurrences.to_numpy() / 0.3)
        weights = weights if self.options.weight_by_occurrence else None
        forms = table.form.to_numpy()
        if self.weights:
            weights = self.weights.intensity[forms] * (1 if weights is None else weights)
        return forms, table.log.to_numpy(), weights

    def detector_targets(self, rows: Bools) -> tuple[Ints, Floats, Floats | None]:
        """As `targets`, for the learner of detectability."""
        forms = np.flatnonzero(rows & self.data.is_candidate)
        weights = self.weights.detectability[forms] if self.weights else None
        return forms, self.data.seen_target[forms], weights

    def _fit_detector(self, rows: Bools) -> Learner:
        learner = resolve("learner", self.detector)
        forms, y, weights = self.detector_targets(rows)
        _refusing(self.detector, learner.fit, self.X[forms], y, weights)
        return learner

    @cached_property
    def _held_out_plain(self) -> Floats:
        return self.cross_fit(lambda fold: self.predict_held_out(fold, ~fold))

    @cached_property
    def _held_out_seen(self) -> Floats:
        return self.cross_fit(lambda fold: self._fit_detector(~fold).predict(self.X[fold]))

    @cached_property
    def _censoring(self) -> tuple[float, float]:
        """The detector's weight in the intensity, and its mean on measured peptides.

        Unseen peptides are faint ones, which r on measured peptides cannot show. So the weight is
        about the largest that does not lower that r: twice the best.
        """
        if not self.has_detector or self.options.unseen != "censored":
            return 0.0, 0.0
        measured = self.data.is_measured
        plain, seen = self._held_out_plain[measured], self._held_out_seen[measured]
        if self.options.censoring_weight is not None:
            return float(self.options.censoring_weight), float(seen.mean())
        line = Ridge(1.0).fit(np.column_stack([plain, seen]), self.data.log_intensity[measured])
        best = line.coef_[1] / max(line.coef_[0], 0.5)
        return max(0.0, 2 * float(best)), float(seen.mean())

    @cached_property
    def _prior_odds(self) -> tuple[Floats, Floats] | None:
        """The starting model's log odds, and the same had it not seen these proteins."""
        if self.start is None or "detectability" not in self.start.heads:
            return None
        (own,) = self.start.predict(self.data.peptides, ["detectability"])
        (held_out,), _ = self.start.predict_held_out(self.data.peptides, ["detectability"])
        return own, held_out

    @cached_property
    def _odds(self) -> OddsLine:
        rows = self.data.is_candidate
        prior = None if self._prior_odds is None else self._prior_odds[1][rows]
        return OddsLine.fit(self._held_out_seen[rows], self.data.seen_share[rows], prior)

    def _domain(self) -> ApplicabilityDomain:
        data, is_used = self.data, self.is_used
        judged = self.is_judged if self.is_judged.sum() >= FEWEST_PEPTIDES else data.is_measured
        errors = (data.log_intensity - self.held_out)[judged]
        peptides, X = data.peptides[is_used], self.X[is_used].astype(float)
        lowest, highest, sequences = X.min(axis=0), X.max(axis=0), checksums(peptides)
        modifications = {name for name, counts in peptides.modifications.items() if counts.any()}
        if self.start:
            old = self.start.domain
            lowest, highest = np.minimum(lowest, old.lowest), np.maximum(highest, old.highest)
            sequences = np.concatenate([sequences, old.sequences])
            modifications |= set(old.modifications)
        quantiles = np.quantile(errors, ERROR_QUANTILES, method="weibull")  # exact coverage
        return ApplicabilityDomain(
            lowest, highest, quantiles, np.unique(sequences), tuple(sorted(modifications))
        )


def _refusing(learner: str, fit: Callable[..., Any], *arguments: Any) -> None:
    """scikit-learn and our estimators find a faulty option only when they fit."""
    try:
        fit(*arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"the learner '{learner}': {error}") from error

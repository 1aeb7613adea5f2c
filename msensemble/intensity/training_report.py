"""What `train` tells of a new model: how good it is, and whether it was worth making."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .evaluation import correlation_interval
from .model import PeptideModel
from .predictor import read_model, shipped_models
from .training import FEWEST_PEPTIDES, FEWEST_UNSEEN, Training, correlation


class Rival(NamedTuple):
    """A shipped model beside the new one, on the peptides of proteins that neither saw."""

    name: str
    n_peptides: int
    r: float
    own_r: float


@dataclass(frozen=True)
class TrainingReport:
    training: Training
    model: PeptideModel

    def lines(self) -> Iterator[str]:
        yield from self._methods()
        yield from self._accuracy()
        yield from self._unscored()
        for rival in self._rivals:
            if rival.n_peptides < FEWEST_PEPTIDES:
                yield f"Shipped {rival.name} model: not scored, as it was trained on these proteins"
            else:
                yield (
                    f"Shipped {rival.name} model: r {rival.r:.3f}, against your {rival.own_r:.3f}, "
                    f"on the {rival.n_peptides:,} peptides of proteins new to it"
                )

    def warnings(self) -> Iterator[str]:
        data, judged = self.training.data, self.training.is_judged
        measured, predicted = data.log_intensity[judged], self.training.held_out[judged]
        r, lowest, _ = correlation_interval(measured, predicted, data.group[judged])
        if r <= 0 or lowest <= 0:
            reason = f"its r is {r:.2f}" + (", within chance of 0" if r > 0 else "")
            yield f"this model predicts intensities no better than no model: {reason}"
        if better := [rival for rival in self._rivals if rival.r >= max(rival.own_r, 0)]:
            best = max(better, key=lambda rival: rival.r - rival.own_r)
            refine = "" if self.training.start else f", or refine it with --start-from {best.name}"
            yield (
                f"this model is no better than the shipped {best.name} (r {best.own_r:.2f} against "
                f"{best.r:.2f}); use that{refine}"
            )

    def _methods(self) -> Iterator[str]:
        """A training adds a learner of intensity and, with enough unseen peptides, a second one."""
        start, data = self.training.start, self.training.data
        if (n_located := data.peptides[data.is_measured].has_flanks.sum()) > 0:
            yield (
                f"Found {n_located:,} of {data.is_measured.sum():,} measured peptides in the "
                f"FASTA; {self.training.is_unseen.sum():,} others of their proteins did not show"
            )
        trained = self.model.learners[len(start.learners) if start else 0 :]
        for target, (name, learner) in zip(("intensity", "detectability"), trained, strict=False):
            yield f"Learned {target} by: {getattr(learner, 'method', None) or name}"
        if not self.training.has_detector and self.training.options.unseen != "ignored":
            remedy = "" if n_located else "; --fasta derives them"
            yield f"Learned no detectability: that needs {FEWEST_UNSEEN} unseen peptides{remedy}"

    def _accuracy(self) -> Iterator[str]:
        accuracy = self.training.accuracy()
        if (n_judged := self.training.is_judged.sum()) < FEWEST_PEPTIDES:
            yield "No cross-validated r: the starting model was trained on these proteins"
        else:
            yield f"Cross-validated r: {accuracy['r']:.3f} on {n_judged:,} peptides"
        if "detectability_auc" in accuracy:
            yield f"Cross-validated detectability AUC: {accuracy['detectability_auc']:.3f}"

    def _unscored(self) -> Iterator[str]:
        data = self.training.data
        causes = {
            "alone in their protein and run, with no other to compare with": (
                data.has_intensity & ~data.is_measured
            ),
            "of proteins that the starting model was trained on": (
                data.is_measured & ~self.training.is_judged
            ),
        }
        for cause, rows in causes.items():
            if rows.any():
                yield f"Not scored: {rows.sum():,} peptides {cause}"

    @cached_property
    def _rivals(self) -> list[Rival]:
        data, rivals = self.training.data, []
        for name in shipped_models():
            shipped = read_model(name)
            known = shipped.domain.knows_group(data.peptides, data.group)
            new = np.flatnonzero(self.training.is_judged & ~known)
            (theirs,) = shipped.predict(data.peptides[new], ["intensity"])
            measured, own = data.log_intensity[new], self.training.held_out[new]
            rivals.append(
                Rival(name, len(new), correlation(measured, theirs), correlation(measured, own))
            )
        return rivals

"""A fitted peptide model: a feature extractor, learners, and sums of their outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..hookspecs import FeatureExtractor, Learner
from ..peptides.sequences import Peptides
from ..plugin.registry import parse_choice, plugin_registry
from ..state import State
from ..threads import chunks, thread_map
from .applicability import ApplicabilityDomain
from .held_out import SHIFTED_HEADS, HeldOutShifts
from .model_file import Parts

# Features are never held for more peptides than this on one thread.
PEPTIDES_PER_TASK = 2048
DOMAIN_PART = "experience"  # the applicability domain's name in model files
UNFAMILIAR = "unfamiliar"  # asked for like a head: 1 for a peptide unlike those trained on


class Fitted(NamedTuple):
    plugin: str
    learner: Learner


@dataclass(frozen=True)
class Head:
    """A weighted sum of a model's learners, which are known by their position."""

    weights: Mapping[int, float]
    intercept: float = 0.0

    def times(self, factor: float) -> "Head":
        weights = {learner: factor * weight for learner, weight in self.weights.items()}
        return Head(weights, factor * self.intercept)

    def combine(self, outputs: Mapping[int, Any]) -> Any:
        total = self.intercept
        for learner, weight in self.weights.items():
            total = total + weight * outputs[learner]
        return total


@dataclass(frozen=True)
class PeptideModel:
    extractor: FeatureExtractor
    learners: Sequence[Fitted]
    # "intensity" gives log intensity. "detectability", if trained, gives log odds of being seen.
    heads: Mapping[str, Head]
    domain: ApplicabilityDomain
    notes: dict[str, Any]  # the training's options, counts and cross-validated accuracy
    held_out: HeldOutShifts
    # Other sums of the same learners, each of which suits one kind of instrument.
    instruments: Mapping[str, Mapping[str, Head]] = field(default_factory=dict)

    def for_instrument(self, name: str) -> Self:
        return replace(self, heads=self.instruments[name], instruments={})

    def predict(
        self, peptides: Peptides, heads: Sequence[str], n_jobs: int | None = None
    ) -> Floats:
        """One row for each of the heads."""
        if absent := set(heads) - {*self.heads, UNFAMILIAR}:
            raise InputError(f"this model has no {absent.pop()}: it was given no unseen peptides")
        needed = {at for name in set(heads) - {UNFAMILIAR} for at in self.heads[name].weights}
        result = np.empty((len(heads), len(peptides)), np.float32)

        def predict_rows(rows: slice) -> None:
            features = self.extractor.transform(part := peptides[rows])
            outputs = {at: self.learners[at].learner.predict(features) for at in needed}
            for row, name in enumerate(heads):
                if name == UNFAMILIAR:
                    result[row, rows] = self.domain.is_unfamiliar(part, features)
                else:
                    result[row, rows] = self.heads[name].combine(outputs)

        if len(peptides):
            list(thread_map(predict_rows, chunks(len(peptides), PEPTIDES_PER_TASK), n_jobs))
        return result

    def predict_held_out(self, peptides: Peptides, heads: Sequence[str]) -> tuple[Floats, Ints]:
        """As `predict`, but cross-validated for the peptides trained on.

        Also gives the rows of those that it saw and has no cross-validated values for.
        """
        values, (rows, recall) = self.predict(peptides, heads), self.held_out.recall(peptides)
        for row, head in enumerate(heads):
            values[row, rows] += recall.shifts[:, SHIFTED_HEADS.index(head)]
        return values, rows[recall.is_unknown]

    def predict_one(self, peptide: Peptides, head: str) -> float:
        """As `predict`, without the arrays and tasks that cost more than one peptide does."""
        features, own = self.extractor.transform(peptide), self.heads[head]
        total = own.intercept
        for at, weight in own.weights.items():
            total += weight * self.learners[at].learner.predict(features).item()
        return float(np.float32(total))

    def to_parts(self) -> Parts:
        values = {
            "heads": _stored_heads(self.heads),
            "instruments": {name: _stored_heads(own) for name, own in self.instruments.items()},
            "learners": len(self.learners),
            "notes": self.notes,
        }
        return {
            "model": ("", State(values=values)),
            DOMAIN_PART: ("", self.domain.to_state()),
            "held_out": ("", self.held_out.to_state()),
            "features": (parse_choice(self.notes["features"])[0], self.extractor.get_state()),
            **{
                f"learner{at}": (plugin, learner.get_state())
                for at, (plugin, learner) in enumerate(self.learners)
            },
        }

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        own, restore = parts["model"][1], plugin_registry().restore
        own.require_version(1)
        extractor = restore("feature extractor", *parts["features"])
        stored = [parts[f"learner{at}"] for at in range(own.values["learners"])]
        heads, notes = _restored_heads(own.values["heads"]), own.values["notes"]
        instruments = own.values.get("instruments", {})
        domain = ApplicabilityDomain.from_state(parts[DOMAIN_PART][1], len(extractor.names))
        held_out = HeldOutShifts.unknown(domain.sequences)  # all that a file of format 1 can say
        if "held_out" in parts:
            held_out = HeldOutShifts.from_state(parts["held_out"][1], domain.sequences)
        model = cls(
            extractor,
            [Fitted(plugin, restore("learner", plugin, state)) for plugin, state in stored],
            heads,
            domain,
            {**notes, "features": str(notes["features"]), "learner": str(notes["learner"])},
            held_out,
            {name: _restored_heads(stored) for name, stored in instruments.items()},
        )
        # A trial run, so that parts that do not fit together are refused now.
        probe = Peptides.lone("PEPTIDER")
        assert probe is not None
        if not np.isfinite(model.predict(probe, ["intensity", *heads, UNFAMILIAR])).all():
            raise InputError("it is damaged: its predictions are not finite")
        return model


def _stored_heads(heads: Mapping[str, Head]) -> dict[str, Any]:
    return {
        name: {"weights": list(head.weights.items()), "intercept": head.intercept}
        for name, head in heads.items()
    }


def _restored_heads(stored: Mapping[str, Any]) -> dict[str, Head]:
    return {
        name: Head({int(at): float(w) for at, w in head["weights"]}, float(head["intercept"]))
        for name, head in stored.items()
    }

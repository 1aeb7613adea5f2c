"""A fitted peptide model: a feature extractor, and one learner for each thing it predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..hookspecs import FeatureExtractor, Learner
from ..registry import parse_choice, plugin_registry
from ..state import State
from ..threads import chunks, thread_map
from .model_file import Parts
from .sequences import Peptides

# Wide features are never held for more peptides than this at once.
PEPTIDES_PER_TASK = 8192


def extract_features(extractor: FeatureExtractor, name: str, peptides: Peptides) -> Floats:
    features = np.asarray(extractor.transform(peptides))
    if features.shape != (expected := (len(peptides), len(extractor.names))):
        raise InputError(f"the feature extractor '{name}' gave {features.shape}, not {expected}")
    if not np.isfinite(features).all():
        raise InputError(f"the feature extractor '{name}' gave a value that is not finite")
    return features


@dataclass(frozen=True)
class Head:
    """A learner, and the straight line that puts its output on the scale wanted."""

    learner: Learner
    slope: float = 1.0
    intercept: float = 0.0

    def predict(self, features: Floats) -> Floats:
        return self.learner.predict(features) * self.slope + self.intercept


@dataclass(frozen=True)
class PeptideModel:
    extractor: FeatureExtractor
    # "intensity" gives log intensity. "detectability", if trained, gives log odds of being seen.
    heads: Mapping[str, Head]
    notes: dict[str, Any]  # "features" and "learner" as chosen, and facts about the training

    def predict(
        self, peptides: Peptides, heads: Sequence[str], n_jobs: int | None = None
    ) -> Floats:
        """One row for each of the heads."""
        if absent := set(heads) - set(self.heads):
            raise InputError(f"this model has no {absent.pop()}: it was given no unseen peptides")
        result = np.empty((len(heads), len(peptides)), np.float32)

        def predict_rows(rows: slice) -> None:
            features = extract_features(self.extractor, self.notes["features"], peptides[rows])
            for row, head in enumerate(heads):
                values = self.heads[head].predict(features)
                if np.shape(values) != (len(features),) or not np.isfinite(values).all():
                    name = self.notes["learner"]
                    raise InputError(f"the learner '{name}' gave no finite value for each row")
                result[row, rows] = values

        if len(peptides):
            list(thread_map(predict_rows, chunks(len(peptides), PEPTIDES_PER_TASK), n_jobs))
        return result

    def to_parts(self) -> Parts:
        features, learner = (parse_choice(self.notes[kind])[0] for kind in ("features", "learner"))
        lines = {name: [head.slope, head.intercept] for name, head in self.heads.items()}
        return {
            "model": ("", State(values={"heads": lines, "notes": self.notes})),
            "features": (features, self.extractor.get_state()),
            **{name: (learner, head.learner.get_state()) for name, head in self.heads.items()},
        }

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        def restore(kind: str, role: str) -> Any:
            name, state = parts[role]
            component = plugin_registry().create(kind, name)
            component.set_state(state)
            return component

        own = parts["model"][1]
        own.require_version(1)
        heads = {
            name: Head(restore("learner", name), float(slope), float(intercept))
            for name, (slope, intercept) in own.values["heads"].items()
        }
        model = cls(restore("feature extractor", "features"), heads, own.values["notes"])
        # A trial run, so that parts that do not fit together are refused now.
        probe = Peptides(np.frombuffer(b"\0PEPTIDER\0", np.uint8), np.array([1]), np.array([9]))
        model.predict(probe, ["intensity", *heads])
        return model

"""The kinds of component, and what a plugin offers of them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import hookspecs
from ..errors import InputError
from .faults import blaming

BUILT_IN = "msensemble_plugins."  # how the module names of our own plugins begin


class Kind(NamedTuple):
    hook: str
    protocol: type


KINDS = {
    "feature extractor": Kind("msensemble_feature_extractors", hookspecs.FeatureExtractor),
    "learner": Kind("msensemble_learners", hookspecs.Learner),
    "quantizer": Kind("msensemble_quantizers", hookspecs.Quantizer),
    "penalty": Kind("msensemble_penalties", hookspecs.Penalty),
    "aggregation rule": Kind("msensemble_aggregation_rules", hookspecs.AggregationRule),
    "relevance estimator": Kind("msensemble_relevance_estimators", hookspecs.RelevanceEstimator),
    "scorer": Kind("msensemble_scorers", hookspecs.Scorer),
    "spectrum reader": Kind("msensemble_spectrum_readers", hookspecs.SpectrumReader),
    "peak picker": Kind("msensemble_peak_pickers", hookspecs.PeakPicker),
    "analysis": Kind("msensemble_analyses", hookspecs.Analysis),
}


@dataclass(frozen=True)
class Offer:
    """A named factory, and the plugin that it comes from: a module's name, or a file's."""

    kind: str
    name: str
    plugin: str
    factory: Callable[..., Any]
    source_hash: str  # of the plugin's module

    @property
    def summary(self) -> str:
        return (self.factory.__doc__ or "").strip().partition("\n")[0]

    @property
    def is_built_in(self) -> bool:
        return self.plugin.startswith(BUILT_IN)

    def build(self, options: Mapping[str, Any]) -> Any:
        try:
            inspect.signature(self.factory).bind(**options)
        except TypeError as error:
            raise InputError(f"the {self.kind} '{self.name}' {error}") from None
        with blaming(self):
            return self.factory(**options)

    def __str__(self) -> str:
        return f"the {self.kind} '{self.name}' of plugin {self.plugin}"

"""Rules that weigh the members of an ensemble (thesis, 7.2). Weights come from training rows."""

from dataclasses import dataclass

import numpy as np

from msensemble.plugin import AggregationRule, Floats, MemberDiagnostics, hookimpl


class Mean:
    """Every member counts alike."""

    def member_weights(self, diagnostics: MemberDiagnostics) -> Floats:
        return np.ones(diagnostics.n_members)


class Majority(Mean):
    """Every map of a classifier has one vote. In a regressor that is the mean."""


@dataclass(frozen=True)
class ByError:
    """In proportion to a member's own error to the power beta, as the thesis has it."""

    beta: float = 1.0
    figure = "mse_map"

    def member_weights(self, diagnostics: MemberDiagnostics) -> Floats:
        logs = self.beta * np.log(np.maximum(getattr(diagnostics, self.figure), 1e-300))
        return np.exp(logs - logs.max())


class ByInterDiversity(ByError):
    """In proportion to a member's distance from the ensemble to the power beta."""

    figure = "div_inter"


class ByIntraDiversity(ByError):
    """In proportion to the spread of a member's nodes to the power beta."""

    figure = "div_intra"


@hookimpl
def msensemble_aggregation_rules() -> dict[str, type[AggregationRule]]:
    return {
        "mean": Mean,
        "mse-map": ByError,
        "div-inter": ByInterDiversity,
        "div-intra": ByIntraDiversity,
        "majority": Majority,
    }

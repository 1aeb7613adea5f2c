"""Rules that weigh the members of an ensemble."""

import numpy as np

from msensemble import AggregationRule, Floats, MemberDiagnostics, hookimpl


class Mean:
    """Every member counts alike."""

    def member_weights(self, diagnostics: MemberDiagnostics) -> Floats:
        return np.ones(diagnostics.n_members)


@hookimpl
def msensemble_aggregation_rules() -> dict[str, type[AggregationRule]]:
    return {"mean": Mean}

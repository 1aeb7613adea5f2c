"""The columns of predictions that every table of `predict` has."""

from typing import Any

from ..arrays import logistic
from ..peptides.sequences import Peptides
from .model import UNFAMILIAR, PeptideModel

INTERVAL_LEVEL = 0.9


def prediction_columns(
    peptides: Peptides, model: PeptideModel, n_jobs: int | None
) -> dict[str, Any]:
    heads = [*model.heads, UNFAMILIAR]
    by_head = dict(zip(heads, model.predict(peptides, heads, n_jobs), strict=True))
    below, above = model.domain.error_range(INTERVAL_LEVEL)
    columns = {
        "log_intensity": by_head["intensity"],
        "lower": by_head["intensity"] + below,
        "upper": by_head["intensity"] + above,
    }
    if "detectability" in by_head:
        columns["detectability"] = logistic(by_head["detectability"])
    return {**columns, "unfamiliar": by_head[UNFAMILIAR] > 0}

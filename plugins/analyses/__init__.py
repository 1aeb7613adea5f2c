"""Analyses of what a search found. docs/explanations.md describes them.

Each imports its modules when it runs, as they need pandas and other commands do not.
"""

from typing import TYPE_CHECKING

from msensemble.plugin import Analysis, Evidence, hookimpl

if TYPE_CHECKING:
    import pandas as pd


class Explanations:
    """What each peak is, and what follows: the chemistry, the mature chains and relatives."""

    def tables(self, evidence: Evidence) -> dict[str, "pd.DataFrame"]:
        from .explanations import explanation_tables

        return explanation_tables(evidence)


class OpenSearch:
    """Mass shifts that recur between matched peptides and other peaks."""

    def tables(self, evidence: Evidence) -> dict[str, "pd.DataFrame"]:
        from .open_search import shift_table

        return {"shifts": shift_table(evidence)}


@hookimpl
def msensemble_analyses() -> dict[str, type[Analysis]]:
    return {"explanations": Explanations, "open-search": OpenSearch}

"""The clade that a hit's peaks support, which is often wider than its own entry's species."""

from typing import TYPE_CHECKING

from msensemble.plugin import Analysis, Evidence, hookimpl

if TYPE_CHECKING:
    import pandas as pd


class TaxonAnalysis:
    """Adds `taxon`, `taxon_rank` and `collagen` to proteins.tsv."""

    def tables(self, evidence: Evidence) -> dict[str, "pd.DataFrame"]:
        from .taxon_table import taxon_table  # it needs pandas, and other commands do not

        return {"proteins": taxon_table(evidence)}


@hookimpl
def msensemble_analyses() -> dict[str, type[Analysis]]:
    return {"taxon": TaxonAnalysis}

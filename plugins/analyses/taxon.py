"""The clade that a hit's peaks support, which is often wider than its own entry's species."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msensemble.plugin import Analysis, Evidence, Hit, header_lineage, hookimpl, shared_lineage

if TYPE_CHECKING:
    import pandas as pd

CLEAR_MARGIN = 3.0  # in score, a log likelihood: twenty to one
HOMOLOGUE_SHARE = 0.5  # of a hit's peaks, that a homologue matches too
COLLAGEN_HELIX = re.compile(r"(?:G..){100}")
COLUMNS = ["spectrum", "component", "rank", "taxon", "taxon_rank", "collagen"]


class TaxonAnalysis:
    """Adds `taxon`, `taxon_rank` and `collagen` to proteins.tsv."""

    def tables(self, evidence: Evidence) -> dict[str, pd.DataFrame]:
        import pandas as pd

        database, rows = evidence.proteins, []
        for spot, component, rank, hit, *_ in evidence.hits():
            rivals = _rivals(hit, spot.components[component - 1].hits)
            lineages = [header_lineage(database.header(protein)) for protein in rivals]
            clade = shared_lineage(filter(None, lineages))
            name, taxon_rank = (clade[-1].name, clade[-1].rank) if clade else ("", "")
            is_collagen = bool(COLLAGEN_HELIX.search(database.sequence(hit.protein)))
            rows.append((spot.name, component, rank, name, taxon_rank, is_collagen))
        return {"proteins": pd.DataFrame(rows, columns=COLUMNS).astype({"collagen": bool})}


def _rivals(hit: Hit, hits: Sequence[Hit]) -> list[int]:
    """The hit's protein, and the homologues that are not clearly worse."""
    own = set(hit.matches.peak.tolist())
    return [
        protein
        for other in hits
        if other.score > hit.score - CLEAR_MARGIN
        and len(own.intersection(other.matches.peak.tolist())) >= HOMOLOGUE_SHARE * len(own)
        for protein in (other.protein, *other.group)
    ]


@hookimpl
def msensemble_analyses() -> dict[str, type[Analysis]]:
    return {"taxon": TaxonAnalysis}

"""The clade that a hit's peaks support, which is often wider than its own entry's species."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from msensemble.plugin import (
    Analysis,
    Evidence,
    Hit,
    collagen_clades,
    header_lineage,
    hookimpl,
    shared_lineage,
)

if TYPE_CHECKING:
    import pandas as pd

CLEAR_MARGIN = 3.0  # in score, a log likelihood: twenty to one
# Ranked protein by protein, real collagens need so much for a clade that is wrong once in thirty.
COLLAGEN_MARGIN = 10.0
HOMOLOGUE_SHARE = 0.5  # of a hit's peaks, that a close homologue matches too
FEWEST_SHARED_PEAKS = 2  # that any homologue does
COLLAGEN_HELIX = re.compile(r"(?:G..){100}")
COLUMNS = ["spectrum", "component", "rank", "taxon", "taxon_rank", "collagen"]


class TaxonAnalysis:
    """Adds `taxon`, `taxon_rank` and `collagen` to proteins.tsv."""

    def tables(self, evidence: Evidence) -> dict[str, "pd.DataFrame"]:
        import pandas as pd

        database, listed = evidence.proteins, list(evidence.hits())
        lineage = cache(lambda protein: header_lineage(database.header(protein)))
        is_collagen = cache(lambda protein: bool(COLLAGEN_HELIX.search(database.sequence(protein))))
        named = [
            own
            for own in listed
            if own.spot.components[own.component - 1].is_plausible and lineage(own.hit.protein)
        ]
        relatives = _relatives(evidence) if named else set()
        # An animal's chains are judged together, and as `zooms` does, where it can.
        spots = {own.spot.name: own.spot for own in named if is_collagen(own.hit.protein)}
        clades = collagen_clades(evidence, list(spots.values())) if spots else []
        by_collagen = dict(zip(spots, clades, strict=True))

        rows = []
        for spot, component, rank, hit, *_ in listed:
            hits, collagen = spot.components[component - 1].hits, is_collagen(hit.protein)
            clade = by_collagen.get(spot.name) if collagen else None
            if not spot.components[component - 1].is_plausible:
                clade = ()
            elif clade is None and (spot.name, component) in relatives:
                # The sample is nearer to this entry than to the others, and that is all.
                clade = shared_lineage(filter(None, map(lineage, _homologues(hit, hits))))
                if any(taxon.rank == "genus" for taxon in clade):
                    clade = ()
            elif clade is None:
                rivals = _rivals(hit, hits, COLLAGEN_MARGIN if collagen else CLEAR_MARGIN)
                clade = shared_lineage(filter(None, map(lineage, rivals)))
            name, taxon_rank = (clade[-1].name, clade[-1].rank) if clade else ("", "")
            rows.append((spot.name, component, rank, name, taxon_rank, collagen))
        return {"proteins": pd.DataFrame(rows, columns=COLUMNS).astype({"collagen": bool})}


def _relatives(evidence: Evidence) -> set[tuple[str, int]]:
    """The spectrum and component of each hit whose peaks point to a relative of its entry."""
    from .explanations import explanation_tables

    proteins = explanation_tables(evidence)["proteins"]
    marked = proteins[proteins.relative]
    return set(zip(marked.spectrum, marked.component, strict=True))


def _n_shared_peaks(hit: Hit, other: Hit) -> int:
    return len(set(hit.matches.peak.tolist()).intersection(other.matches.peak.tolist()))


def _homologues(hit: Hit, hits: Sequence[Hit]) -> list[int]:
    alike = [other for other in hits if _n_shared_peaks(hit, other) >= FEWEST_SHARED_PEAKS]
    return [protein for other in alike for protein in (other.protein, *other.group)]


def _rivals(hit: Hit, hits: Sequence[Hit], margin: float) -> list[int]:
    """The hit's protein, and the close homologues that are not clearly worse."""
    fewest = HOMOLOGUE_SHARE * _n_shared_peaks(hit, hit)
    return [
        protein
        for other in hits
        if other.score > hit.score - margin and _n_shared_peaks(hit, other) >= fewest
        for protein in (other.protein, *other.group)
    ]


@hookimpl
def msensemble_analyses() -> dict[str, type[Analysis]]:
    return {"taxon": TaxonAnalysis}

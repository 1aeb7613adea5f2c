"""Names each hit by the lineage that it shares with its rivals."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from msensemble.plugin import (
    Evidence,
    Hit,
    SpotEvidence,
    collagen_clades,
    header_lineage,
    shared_lineage,
)

from .columns import HIT_KEY, table_of
from .explanations import relatives

CLEAR_MARGIN = 3.0  # in score, a log likelihood: twenty to one
# Ranked protein by protein, real collagens need so much for a clade that is wrong once in thirty.
COLLAGEN_MARGIN = 10.0
HOMOLOGUE_SHARE = 0.5  # of a hit's peaks, that a close homologue matches too
FEWEST_SHARED_PEAKS = 2  # that any homologue does
HELIX_REPEATS = 100  # of Gly-X-Y in a row, which make a collagen
COLLAGEN_HELIX = re.compile(f"(?:G..){{{HELIX_REPEATS}}}")
STRAY_EXPECT = 1.0  # chance gives every spot such a runner-up, so it is no sign of collagen
COLUMNS = HIT_KEY | {"taxon": str, "taxon_rank": str, "collagen": bool}

Lineage = tuple[Any, ...]  # as `header_lineage` gives it


class Entries:
    """What the taxa need of the database's proteins, each read once."""

    def __init__(self, evidence: Evidence) -> None:
        database = evidence.proteins
        distinct: dict[Lineage, Lineage] = {}

        def lineage(protein: int) -> Lineage:
            own = header_lineage(database.header(protein))
            return distinct.setdefault(own, own)  # equal lineages become one object

        self.lineage = cache(lineage)
        self.is_collagen = cache(lambda protein: _has_helix(database.sequence(protein)))

    def shared_lineage(self, hits: Sequence[Hit]) -> Lineage:
        """Of all proteins of these hits that have one."""
        if len(hits) == 1 and not hits[0].group:
            return self.lineage(hits[0].protein)
        every = [self.lineage(own) for hit in hits for own in (hit.protein, *hit.group)]
        distinct = list({id(own): own for own in every if own}.values())
        return distinct[0] if len(distinct) == 1 else shared_lineage(distinct)


def taxon_table(evidence: Evidence) -> pd.DataFrame:
    entries = Entries(evidence)
    components = {
        (spot.name, number): component
        for spot in evidence.spots
        for number, component in enumerate(spot.components, 1)
    }
    clades = {
        key: _among_rivals(component.hits, entries)
        for key, component in components.items()
        if component.is_plausible
    }
    by_collagen = _by_collagen(evidence, entries)
    if any(entries.lineage(hit.protein) for key in clades for hit in components[key].hits):
        clades |= {key: _of_relative(components[key].hits, entries) for key in relatives(evidence)}

    rows = []
    for (name, number), component in components.items():
        own = clades.get((name, number)) or [()] * len(component.hits)
        of_collagen = by_collagen.get(name) if component.is_plausible else None
        for rank, (hit, clade) in enumerate(zip(component.hits, own, strict=True), 1):
            is_collagen = entries.is_collagen(hit.protein)
            if is_collagen and of_collagen is not None:
                clade = of_collagen
            taxon, taxon_rank = (clade[-1].name, clade[-1].rank) if clade else ("", "")
            rows.append((name, number, rank, taxon, taxon_rank, is_collagen))
    return table_of(rows, COLUMNS)


def _among_rivals(hits: Sequence[Hit], entries: Entries) -> list[Lineage]:
    """For each hit, what it shares with its close homologues that are not clearly worse."""
    matched, clades = _with_peaks(hits), []
    for hit, peaks in matched:
        margin = COLLAGEN_MARGIN if entries.is_collagen(hit.protein) else CLEAR_MARGIN
        lowest, fewest = hit.score - margin, HOMOLOGUE_SHARE * len(peaks)
        rivals = [own for own, its in matched if own.score > lowest and len(peaks & its) >= fewest]
        clades.append(entries.shared_lineage(rivals))
    return clades


def _of_relative(hits: Sequence[Hit], entries: Entries) -> list[Lineage]:
    """The sample is nearer to each hit's entry than to the others, and that is all."""
    matched, clades = _with_peaks(hits), []
    for _, peaks in matched:
        homologues = [own for own, its in matched if len(peaks & its) >= FEWEST_SHARED_PEAKS]
        clade = entries.shared_lineage(homologues)
        clades.append(() if any(taxon.rank == "genus" for taxon in clade) else clade)
    return clades


def _with_peaks(hits: Iterable[Hit]) -> list[tuple[Hit, set[int]]]:
    return [(hit, set(hit.matches.peak.tolist())) for hit in hits]


def _by_collagen(evidence: Evidence, entries: Entries) -> dict[str, Lineage | None]:
    """By spectrum. An animal's chains are judged together, and as `zooms` does, where it can."""
    spots = [spot for spot in evidence.spots if _may_hold_collagen(spot, entries)]
    clades = collagen_clades(evidence, spots) if spots else []
    return {spot.name: clade for spot, clade in zip(spots, clades, strict=True)}


def _may_hold_collagen(spot: SpotEvidence, entries: Entries) -> bool:
    return any(
        entries.is_collagen(hit.protein) and entries.lineage(hit.protein)
        for component in spot.components
        if component.is_plausible
        for hit in component.hits
        if hit is component.hits[0] or hit.expect < STRAY_EXPECT
    )


def _has_helix(sequence: str) -> bool:
    return sequence.count("G") >= HELIX_REPEATS and bool(COLLAGEN_HELIX.search(sequence))

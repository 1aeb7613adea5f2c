"""The clade that a hit's peaks support, which is often wider than its own entry's species."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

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
HELIX_REPEATS = 100  # of Gly-X-Y in a row, which make a collagen
COLLAGEN_HELIX = re.compile(f"(?:G..){{{HELIX_REPEATS}}}")
STRAY_EXPECT = 1.0  # chance gives every spot such a runner-up, so it is no sign of collagen
NO_TAXON = ("", "")

Lineage = tuple[Any, ...]  # as `header_lineage` gives it


class TaxonAnalysis:
    """Adds `taxon`, `taxon_rank` and `collagen` to proteins.tsv."""

    def tables(self, evidence: Evidence) -> dict[str, "pd.DataFrame"]:
        import pandas as pd

        database, listed = evidence.proteins, list(evidence.hits())
        lineages = _Lineages(database.header)
        is_collagen = cache(lambda protein: _has_helix(database.sequence(protein)))
        collagen = [is_collagen(own.hit.protein) for own in listed]
        named = [
            row
            for row, own in enumerate(listed)
            if own.spot.components[own.component - 1].is_plausible
        ]
        collagens = [listed[row] for row in named if collagen[row]]
        by_collagen = _clades_by_collagen(evidence, collagens, lineages)
        is_any_named = any(lineages.of(listed[row].hit.protein) for row in named)
        relatives = _relatives(evidence) if is_any_named else set()

        taxa = [NO_TAXON] * len(listed)
        for row in named:
            spot, component, rank, hit, _, _ = listed[row]
            if rank == 1:
                rivalry = _Rivalry(spot.components[component - 1].hits, lineages)
            clade = by_collagen.get(spot.name) if collagen[row] else None
            if clade is None and (spot.name, component) in relatives:
                # The sample is nearer to this entry than to the others, and that is all.
                clade = lineages.shared(rivalry.homologues(hit))
                if any(taxon.rank == "genus" for taxon in clade):
                    clade = ()
            elif clade is None:
                clade = rivalry.clade(hit, COLLAGEN_MARGIN if collagen[row] else CLEAR_MARGIN)
            taxa[row] = (clade[-1].name, clade[-1].rank) if clade else NO_TAXON
        columns = {
            "spectrum": pd.Series([own.spot.name for own in listed], dtype=str),
            "component": np.array([own.component for own in listed], int),
            "rank": np.array([own.rank for own in listed], int),
            "taxon": pd.Series([name for name, _ in taxa], dtype=str),
            "taxon_rank": pd.Series([rank for _, rank in taxa], dtype=str),
            "collagen": np.array(collagen, bool),
        }
        return {"proteins": pd.DataFrame(columns, copy=False)}


class _Lineages:
    """Those of a database's proteins. Few are distinct, and those are numbered."""

    def __init__(self, header: Callable[[int], str]) -> None:
        self._distinct: list[Lineage] = [()]
        numbers: dict[Lineage, int] = {(): 0}

        def number(protein: int) -> int:
            if (lineage := header_lineage(header(protein))) not in numbers:
                numbers[lineage] = len(self._distinct)
                self._distinct.append(lineage)
            return numbers[lineage]

        self.number = cache(number)  # 0 if the header names no organism

    def of(self, protein: int) -> Lineage:
        return self._distinct[self.number(protein)]

    def shared(self, hits: Iterable[Hit]) -> Lineage:
        """Of all proteins of these hits that have one."""
        numbers = {self.number(own) for hit in hits for own in (hit.protein, *hit.group)} - {0}
        if len(numbers) == 1:
            return self._distinct[numbers.pop()]
        return shared_lineage(self._distinct[number] for number in numbers)


class _Rivalry:
    """The hits of one component, compared by the peaks that they match."""

    def __init__(self, hits: Sequence[Hit], lineages: _Lineages) -> None:
        self._hits, self._lineages = hits, lineages
        self._peaks = {id(hit): set(hit.matches.peak.tolist()) for hit in hits}

    def homologues(self, hit: Hit) -> list[Hit]:
        return [own for own in self._hits if self._n_shared(hit, own) >= FEWEST_SHARED_PEAKS]

    def clade(self, hit: Hit, margin: float) -> Lineage:
        """That of the hit and of its close homologues that are not clearly worse."""
        lowest, fewest = hit.score - margin, HOMOLOGUE_SHARE * len(self._peaks[id(hit)])
        return self._lineages.shared(
            [own for own in self._hits if own.score > lowest and self._n_shared(hit, own) >= fewest]
        )

    def _n_shared(self, hit: Hit, other: Hit) -> int:
        return len(self._peaks[id(hit)] & self._peaks[id(other)])


def _has_helix(sequence: str) -> bool:
    return sequence.count("G") >= HELIX_REPEATS and bool(COLLAGEN_HELIX.search(sequence))


def _clades_by_collagen(
    evidence: Evidence, collagens: Sequence[Any], lineages: _Lineages
) -> dict[str, Lineage | None]:
    """An animal's chains are judged together, and as `zooms` does, where it can.

    `collagens` are rows of `evidence.hits()`.
    """
    spots = {
        own.spot.name: own.spot
        for own in collagens
        if (own.rank == 1 or own.hit.expect < STRAY_EXPECT) and lineages.of(own.hit.protein)
    }
    clades = collagen_clades(evidence, list(spots.values())) if spots else []
    return dict(zip(spots, clades, strict=True))


def _relatives(evidence: Evidence) -> set[tuple[str, int]]:
    """The spectrum and component of each hit whose peaks point to a relative of its entry."""
    from .explanations import explanation_tables

    proteins = explanation_tables(evidence)["proteins"]
    marked = proteins[proteins.relative]
    return set(zip(marked.spectrum.tolist(), marked.component.tolist(), strict=True))


@hookimpl
def msensemble_analyses() -> dict[str, type[Analysis]]:
    return {"taxon": TaxonAnalysis}

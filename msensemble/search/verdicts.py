"""Judges the hits of a batch together: which are contaminants, and which are identified."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..peptides.fasta import Proteins
from .contaminants import Suspicion, suspicion_of
from .evidence import Component, Hit, SpotEvidence
from .statistics import BestHits, judge

# A keratin is the sample if it has so many peptides, and so much of the spot's whole intensity.
SAMPLE_PEPTIDES, SAMPLE_SHARE = 10, 0.6
FEWEST_HOSTS = 3  # other proteins that an albumin or casein comes with, to be a contaminant


def with_verdicts(
    spots: Sequence[SpotEvidence], proteins: Proteins, fdr: float
) -> list[SpotEvidence]:
    """With contaminants marked and last in their spots, and with q-values."""
    spots = _with_contaminants(spots, proteins)
    listed = [(spot, c.best) for spot in spots for c in spot.components]
    unlisted = [spot for spot in spots if not np.isnan(spot.next_expect)]
    tests = BestHits(
        spot=np.array([spot.name for spot, _ in listed] + [spot.name for spot in unlisted]),
        sample=np.array([spot.sample for spot, _ in listed] + [spot.sample for spot in unlisted]),
        protein=np.array([hit.protein for _, hit in listed] + [-1] * len(unlisted), int),
        expect=np.array([hit.expect for _, hit in listed] + [s.next_expect for s in unlisted]),
        is_contaminant=np.array(
            [h.is_contaminant for _, h in listed] + [False] * len(unlisted), bool
        ),
    )
    verdicts = zip(*(values.tolist() for values in judge(tests)), strict=True)
    return [
        replace(
            spot,
            components=[
                replace(component, q_value=q, is_identified=q <= fdr, odds=odds)
                for component, (q, odds) in zip(spot.components, verdicts, strict=False)
            ],
        )
        for spot in spots
    ]


def _with_contaminants(spots: Sequence[SpotEvidence], proteins: Proteins) -> list[SpotEvidence]:
    hosts: dict[int, set[int]] = defaultdict(set)
    for spot in spots:
        present = {c.best.protein for c in spot.components if c.is_plausible}
        real = {p for p in present if suspicion_of(proteins, p) is Suspicion.NONE}
        for protein in present - real:
            hosts[protein] |= real

    def marked(hit: Hit, spot: SpotEvidence) -> Hit:
        suspicion = suspicion_of(proteins, hit.protein)
        if suspicion is Suspicion.NONE:
            return hit
        is_contaminant = {
            Suspicion.COMMON: len(hosts[hit.protein]) >= FEWEST_HOSTS and not _is_sample(hit, spot),
            Suspicion.KERATIN: not _is_sample(hit, spot),
            Suspicion.PROTEASE: True,
        }
        return replace(hit, is_contaminant=is_contaminant[suspicion])

    def ordered(spot: SpotEvidence) -> list[Component]:
        components = [
            replace(c, hits=[marked(hit, spot) for hit in c.hits]) for c in spot.components
        ]
        return sorted(components, key=lambda component: component.best.is_contaminant)

    return [replace(spot, components=ordered(spot)) for spot in spots]


def _is_sample(hit: Hit, spot: SpotEvidence) -> bool:
    heights = np.ones(len(spot.peaks)) if spot.peaks.intensity is None else spot.peaks.intensity
    explained = heights[np.unique(hit.matches.peak)].sum()
    return hit.n_peptides >= SAMPLE_PEPTIDES and bool(explained >= SAMPLE_SHARE * heights.sum())

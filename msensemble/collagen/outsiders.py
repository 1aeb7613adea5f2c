"""Says where the peaks point outside the organisms that the user allowed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..results.findings import some_of
from ..search.evidence import SpotEvidence
from ..taxonomy.lineages import is_within
from .fingerprint import CollagenSearch
from .naming import name_clade
from .samples import Sample
from .tree import build_tree


def outsider_remarks(
    search: CollagenSearch, spots: Sequence[SpotEvidence], samples: Sequence[Sample]
) -> tuple[str, ...]:
    """Names each sample again among all animals. A line for each clade with no allowed one."""
    among_all = replace(search, tree=build_tree(search.library))
    allowed = [placement.lineage for placement in search.tree.placements]
    outsiders = defaultdict(list)
    for spot, sample in zip(spots, samples, strict=True):
        if sample.test and sample.findings:
            scores = among_all.fingerprint(spot.peaks, sample.test.calibration).scores
            clade = name_clade(among_all.tree, scores).clade
            if clade and not any(is_within(own, clade) for own in allowed):
                outsiders[clade[-1].name].append(spot.name)
    return tuple(
        f"The peaks of {some_of(names)} point to {taxon}, but the answer is among the organisms "
        "that you stated."
        for taxon, names in outsiders.items()
    )

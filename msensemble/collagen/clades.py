"""The clade of a spot in which `identify` found collagen."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..search.evidence import Evidence, SpotEvidence
from ..search.statistics import most_acceptable_expect
from ..spectra.spectrum import Declared, PeakList
from ..taxonomy.vertebrates import Taxon


def collagen_clades(
    evidence: Evidence, spots: Sequence[SpotEvidence]
) -> list[tuple[Taxon, ...] | None]:
    """Names spots as `zooms` would, by the type I collagens of a search's database.

    Args:
        evidence: Of the search.
        spots: Some of its spots.

    Returns:
        For each spot a lineage, as `header_lineage` gives them. It is None where `zooms` has no
        answer, as for another enzyme, linear mode or another type of collagen.
    """
    from .pipeline import prepare_search  # it loads SciPy, which most searches do without
    from .samples import examine

    settings = evidence.settings
    try:
        search = prepare_search(evidence.proteins, settings)
    except InputError:
        return [None] * len(spots)
    most_expect = most_acceptable_expect(settings.fdr)
    findings = (examine(search, _with_ion(spot), (), most_expect).findings for spot in spots)
    return [found[0].naming.clade if found else None for found in findings]


def _with_ion(spot: SpotEvidence) -> PeakList:
    """The ion that was stated or worked out may not be the one that the file declares."""
    return replace(spot.peaks, declared=Declared.checked(spot.ion).over(spot.peaks.declared))

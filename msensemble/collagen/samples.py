"""All that one spectrum, or one set of replicates, says of its animal."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Ints
from ..calibration.mass_error import relative_noise
from ..spectra.spectrum import PeakList
from .contaminants import find_contaminants
from .deamidation import Deamidation, by_variant, measure_deamidation
from .envelopes import PeaksWithIsotopes
from .fingerprint import CollagenSearch, CollagenTest, Fingerprint, Sighting, chance_of_score
from .mixtures import LEAST_SCORE, likeliest_second, rows_without
from .naming import Naming, name_clade
from .separation import Marker, Separator, markers, separators

FEWEST_PEAKS = 5
N_SCORES_KEPT = 8  # of the best animals


@dataclass(frozen=True)
class Finding:
    """One animal in a sample. It keeps little, since a plate has hundreds."""

    naming: Naming
    score: float  # of its collagen against chance, as a log likelihood ratio
    expect: float
    scores: dict[int, float]  # by placement: of the best animals, the tied and the runner-up
    sightings: list[Sighting]
    separators: list[Separator]
    markers: list[Marker]


@dataclass(frozen=True)
class Sample:
    test: CollagenTest | None = None  # None if the peaks could not be searched
    findings: Sequence[Finding] = ()
    contaminants: dict[str, Ints] = field(default_factory=dict)  # the peaks of each
    deamidation: dict[int, Deamidation] = field(default_factory=dict)  # by variant


def examine(
    search: CollagenSearch, peaks: PeakList, replicates: Sequence[PeakList], most_expect: float
) -> Sample:
    """`replicates` are the lists that `peaks` was merged from, if any."""
    if not _is_searchable(peaks):
        return Sample()
    test = search.test(peaks)
    if test.expect > most_expect:
        return Sample(test)
    found = search.fingerprint(peaks, test.calibration)
    test = test._replace(calibration=found.calibration)

    findings = _two_animals(search, peaks, found, test) or [
        _finding(search, found, np.arange(len(peaks)), test.score, test.expect)
    ]

    is_collagen = np.zeros(len(peaks), bool)
    is_collagen[[seen.peak for finding in findings for seen in finding.sightings]] = True
    spread = found.calibration.spread(peaks.mz, relative_noise(peaks))
    contaminants = find_contaminants(found.calibration.correct(peaks.mz), spread, is_collagen)

    measures = [] if replicates else list(measure_deamidation(search.library, peaks, found))
    for own in replicates:
        if isinstance(own, PeaksWithIsotopes) and _is_searchable(own):
            own_test = search.test(own)
            if own_test.expect <= most_expect:
                own_found = search.fingerprint(own, own_test.calibration)
                measures += measure_deamidation(search.library, own, own_found)
    return Sample(test, findings, contaminants, by_variant(measures))


def examine_with_replicates(
    search: CollagenSearch, most_expect: float, lists: tuple[PeakList, Sequence[PeakList]]
) -> Sample:
    """`examine` with what differs between samples as one last argument, to be mapped over."""
    return examine(search, *lists, most_expect)


def _is_searchable(peaks: PeakList) -> bool:
    return len(peaks) >= FEWEST_PEAKS and not peaks.average_masses


def _two_animals(
    search: CollagenSearch, peaks: PeakList, both: Fingerprint, test: CollagenTest
) -> list[Finding]:
    """Each is named without the other's own peaks. Empty unless there are two."""
    second = likeliest_second(search, peaks, both)
    if second.score < LEAST_SCORE:
        return []
    first, findings = search.tree.sequenced[both.scores[search.tree.sequenced].argmax()], []
    for gone, kept, score, expect in (
        (second.placement, first, test.score, test.expect),
        (first, second.placement, second.score, chance_of_score(second.score)),
    ):
        rows = rows_without(search, both, len(peaks), gone, kept)
        alone = search.fingerprint(peaks[rows], both.calibration)
        findings.append(_finding(search, alone, rows, score, expect))
    # Stray peaks of the first animal can look like another's, but like none in particular.
    ranks = {taxon.rank for taxon in findings[1].naming.clade}
    return findings if ranks & {"order", "family", "genus"} else []


def _finding(
    search: CollagenSearch, found: Fingerprint, rows: Ints, score: float, expect: float
) -> Finding:
    """`found` is of these `rows` of the sample's peaks."""
    found = replace(found, pairs=found.pairs._replace(peak=rows[found.pairs.peak]))
    naming = name_clade(search.tree, found.scores)
    kept = {*naming.ranking[:N_SCORES_KEPT], *naming.tied, naming.runner_up}
    return Finding(
        naming,
        score,
        expect,
        {own: float(found.scores[own]) for own in naming.ranking if own in kept},
        found.sightings,
        separators(search.tree, found, naming),
        markers(search.library, found),
    )

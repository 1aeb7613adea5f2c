"""The mature chain of each identified protein: its ends, its coverage and what it carries."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msensemble.plugin import Bools

from .batch import Batch
from .peak_table import Explained
from .termini import NEW_C_TERMINI, NEW_N_TERMINI, SIGNAL_LENGTHS, signal_sites

COLUMNS = {
    **{"spectrum": str, "component": int, "identified": bool, "protein": str},
    **{"start": int, "end": int, "n_terminus": str, "c_terminus": str, "coverage": float},
    **{"glycans": str, "disulfides": str, "substitutions": str},
}
LONGEST_PROPEPTIDE, FEWEST_BASIC_RESIDUES = 10, 3  # as RGVFRR of the albumins
FURIN_SITE = re.compile(r"(?:[KR]|R..)R$")
SURE_Q_VALUE = 0.02  # an end rests on one peak, so it needs more than any other explanation
CARRIED = ("glycan", "disulfide", "substitution")
NEW_ENDS_AT_N = {cause.words for cause in NEW_N_TERMINI}
NEW_ENDS_AT_C = {cause.words for cause in NEW_C_TERMINI}
AS_IN_FASTA, NOT_SEEN = "as in the FASTA", "not seen"


class End(NamedTuple):
    place: int  # in `Batch.residues`: the first residue, or the one after the last
    words: str


class Finding(NamedTuple):
    """An explained peak that tells of a chain's ends, or of what it carries."""

    protein: int
    start: int
    stop: int
    kind: str
    cause: str
    explanation: str
    q_value: float


def chain_rows(batch: Batch, explained: Explained) -> Iterator[tuple[object, ...]]:
    """With the cells of `COLUMNS`."""
    telling, findings = explained[explained.kind.isin(["terminus", *CARRIED])], defaultdict(list)
    for peak in map(Finding, *(getattr(telling, name).tolist() for name in Finding._fields)):
        findings[peak.protein].append(peak)
    sure, borders = explained.sure_of_protein(), batch.borders.tolist()
    n_covered, is_signal_site = batch.covered_before(sure), signal_sites(batch)
    earliest, latest = batch.borders[1:].copy(), np.zeros(len(batch.identified), int)
    np.minimum.at(earliest, sure.protein, sure.start)
    np.maximum.at(latest, sure.protein, sure.stop)
    for protein in np.flatnonzero(latest).tolist():
        border, peaks, found = borders[protein], findings[protein], batch.identified[protein]
        first = _n_terminus(batch, protein, int(earliest[protein]), peaks, is_signal_site)
        last = _c_terminus(borders[protein + 1], int(latest[protein]), peaks)
        coverage = int(n_covered[last.place] - n_covered[first.place]) / (last.place - first.place)
        yield (
            *(batch.spots[found.spot].name, found.component, True, batch.accessions[protein]),
            *(first.place - border, last.place - border - 1, first.words, last.words, coverage),
            *(_listed(peaks, kind, batch) if peaks else "" for kind in CARRIED),
        )


def _n_terminus(
    batch: Batch, protein: int, earliest: int, peaks: list[Finding], is_signal_site: Bools
) -> End:
    """`earliest` is the start of the first peptide seen."""
    origin, stop = int(batch.borders[protein]) + 1, int(batch.borders[protein + 1])
    for peak in peaks:
        if peak.cause in NEW_ENDS_AT_N and peak.start == earliest:
            words = peak.explanation.removeprefix("N-terminus ").removesuffix(", oxidised M")
            return End(earliest, words) if _is_sure(peak) else End(origin, _as_a_hint(words))
    before = batch.residues[origin:earliest].tobytes().decode()
    if before in ("", "M"):
        # A signal peptide is seldom kept, so the match may well be chance.
        if is_signal_site[origin : min(origin + SIGNAL_LENGTHS.stop, stop)].any():
            return End(origin, "not sure; a match lies in what may be a signal peptide")
        return End(earliest, "without the first M" if before else AS_IN_FASTA)
    if is_signal_site[earliest]:
        return End(earliest, "after a signal peptide")
    # Furin and its kin cut after arginines. So does trypsin, and only their place tells.
    sites = range(max(earliest - LONGEST_PROPEPTIDE, origin), earliest)
    if any(is_signal_site[site] and _is_propeptide(before[site - origin :]) for site in sites):
        return End(earliest, "probably after a signal peptide and a propeptide")
    return End(origin, NOT_SEEN)


def _is_propeptide(sequence: str) -> bool:
    is_basic = sum(map(sequence.count, "KR")) >= FEWEST_BASIC_RESIDUES
    return is_basic and bool(FURIN_SITE.search(sequence))


def _c_terminus(stop: int, latest: int, peaks: list[Finding]) -> End:
    for peak in peaks:
        if peak.cause in NEW_ENDS_AT_C and peak.stop == latest:
            words = peak.cause.removeprefix("C-terminus ")
            return End(latest, words) if _is_sure(peak) else End(stop, _as_a_hint(words))
    return End(stop, AS_IN_FASTA if latest == stop else NOT_SEEN)


def _is_sure(peak: Finding) -> bool:
    return peak.q_value <= SURE_Q_VALUE


def _as_a_hint(words: str) -> str:
    return f"not sure; one peak suggests: {words}"


def _listed(peaks: list[Finding], kind: str, batch: Batch) -> str:
    return "; ".join(
        dict.fromkeys(
            f"{batch.residues[peak.start : peak.stop].tobytes().decode()}: {peak.explanation}"
            for peak in peaks
            if peak.kind == kind
        )
    )

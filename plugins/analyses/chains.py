"""The mature chain of each identified protein: its ends, its coverage and what it carries."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from msensemble.plugin import Bools

from .batch import Batch
from .peak_table import spans_of, sure_of_protein
from .termini import NEW_C_TERMINI, NEW_N_TERMINI, signal_sites

COLUMNS = {
    **{"spectrum": str, "component": int, "identified": bool, "protein": str},
    **{"start": int, "end": int, "n_terminus": str, "c_terminus": str, "coverage": float},
    **{"glycans": str, "disulfides": str, "substitutions": str},
}
LONGEST_PROPEPTIDE, FEWEST_BASIC_RESIDUES = 10, 3  # as RGVFRR of the albumins
FURIN_SITE = re.compile(r"(?:[KR]|R..)R$")
SURE_Q_VALUE = 0.02  # an end rests on one peak, so it needs more than any other explanation
CARRIED = ("glycan", "disulfide", "substitution")
AS_IN_FASTA, NOT_SEEN = "as in the FASTA", "not seen"


class End(NamedTuple):
    place: int  # in `Batch.residues`: the first residue, or the one after the last
    words: str


def chain_rows(batch: Batch, explained: pd.DataFrame) -> Iterator[dict[str, object]]:
    findings = defaultdict(list)
    for peak in explained[explained.kind.isin(["terminus", *CARRIED])].itertuples():
        findings[peak.protein].append(peak)
    sure, is_signal_site = sure_of_protein(explained), signal_sites(batch)
    n_covered = batch.covered_before(spans_of(batch, sure))
    extents = sure.groupby("protein").agg({"start": "min", "stop": "max"})
    for protein, earliest, latest in extents.itertuples():
        border, peaks = batch.borders[protein], findings[protein]
        first = _n_terminus(batch, border + 1, earliest, peaks, is_signal_site)
        last = _c_terminus(batch.borders[protein + 1], latest, peaks)
        found = batch.identified[protein]
        yield {
            "spectrum": batch.spots[found.spot].name,
            "component": found.component,
            "identified": True,
            "protein": batch.proteins.accession(protein),
            "start": first.place - border,
            "end": last.place - border - 1,
            "n_terminus": first.words,
            "c_terminus": last.words,
            "coverage": (n_covered[last.place] - n_covered[first.place])
            / (last.place - first.place),
            **{f"{kind}s": _listed(peaks, kind, batch) for kind in CARRIED},
        }


def _n_terminus(
    batch: Batch, origin: int, earliest: int, peaks: list[Any], is_signal_site: Bools
) -> End:
    """`earliest` is the start of the first peptide seen, and `peaks` are rows of explained ones."""
    new_ends = {cause.words for cause in NEW_N_TERMINI}
    for peak in peaks:
        if peak.cause in new_ends and peak.start == earliest:
            words = peak.explanation.removeprefix("N-terminus ").removesuffix(", oxidised M")
            return End(earliest, _hedged(words, peak.q_value))
    if earliest == origin:
        return End(origin, AS_IN_FASTA)
    before = batch.residues[origin:earliest].tobytes().decode()
    if before == "M":
        return End(earliest, "without the first M")
    if is_signal_site[earliest]:
        return End(earliest, "after a signal peptide")
    # Furin and its kin cut after arginines. So does trypsin, and only their place tells.
    sites = np.flatnonzero(is_signal_site[origin:earliest])
    if any(_is_propeptide(before[site:]) for site in sites):
        return End(earliest, "probably after a signal peptide and a propeptide")
    return End(origin, NOT_SEEN)


def _is_propeptide(sequence: str) -> bool:
    is_basic = sum(map(sequence.count, "KR")) >= FEWEST_BASIC_RESIDUES
    return is_basic and len(sequence) <= LONGEST_PROPEPTIDE and bool(FURIN_SITE.search(sequence))


def _c_terminus(stop: int, latest: int, peaks: list[Any]) -> End:
    new_ends = {cause.words for cause in NEW_C_TERMINI}
    for peak in peaks:
        if peak.cause in new_ends and peak.stop == latest:
            return End(latest, _hedged(peak.cause.removeprefix("C-terminus "), peak.q_value))
    return End(stop, AS_IN_FASTA if latest == stop else NOT_SEEN)


def _hedged(words: str, q_value: float) -> str:
    return words if q_value <= SURE_Q_VALUE else f"probably {words}"


def _listed(peaks: list[Any], kind: str, batch: Batch) -> str:
    return "; ".join(
        dict.fromkeys(
            f"{batch.residues[peak.start : peak.stop].tobytes().decode()}: {peak.explanation}"
            for peak in peaks
            if peak.kind == kind
        )
    )

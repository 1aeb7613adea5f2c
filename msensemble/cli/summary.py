"""What `identify` and `combine` say in the terminal when they have finished."""

from collections.abc import Iterator
from pathlib import Path

from ..io.table_writer import one_line
from ..results import findings
from ..results.identification import Identification
from .common import say

NOTABLE_SHARE = 0.05  # of the peptides that could show a kind of chemistry


def summarise(result: Identification, folder: Path) -> None:
    for line in _lines(result):
        say(one_line(line))
    say(
        f"Identified {findings.share_identified(result)} at a false discovery rate of "
        f"{100 * result.settings.fdr:g}%. The results are in {folder}"
    )


def _lines(result: Identification) -> Iterator[str]:
    found = findings.identified_hits(result)
    yield from findings.describe_readings(result)
    yield from result.remarks
    if notable := [
        f"{row.words} {row.percent}"
        for row in findings.chemistry_of(result)
        if row.peptides >= NOTABLE_SHARE * row.possible
    ]:
        yield f"Chemistry, in the peptides that could show it: {', '.join(notable)}."
    if shifts := findings.shifts_of(result):
        named = (row.words + f" ({row.unimod.split(';')[0]}?)" * bool(row.unimod) for row in shifts)
        yield f"Mass shifts that recur, in Da: {findings.some_of(dict.fromkeys(named))}."
    yield from findings.describe_taxa(found)
    yield from findings.describe_cautions(found)
    limit = findings.DOUBTFUL
    if n_doubtful := sum(hit.error_probability > limit for hit in found if not hit.contaminant):
        yield f"Identified but doubtful, with an error probability above {limit:.0%}: {n_doubtful}"
    if len(alone := result.spectra.protein[result.spectra.status == "contaminant"]):
        names = findings.some_of(alone.value_counts().index)
        yield f"Spectra in which only contaminants were found: {len(alone)} ({names})"

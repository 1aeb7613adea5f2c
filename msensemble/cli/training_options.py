"""Arguments that the commands for intensity tables share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import say

if TYPE_CHECKING:
    from ..intensity.importers.tables import IntensityTable

Tables = Annotated[
    list[Path],
    typer.Argument(help="Tables of peptide intensities, or folders that identify wrote."),
]


def _choice(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, metavar="NAME")


Scale = Annotated[
    str | None, _choice("Of the intensities: log2, log10, ln or linear. [default: linear, checked]")
]
DetectabilityLearner = Annotated[str | None, _choice("[default: the learner]")]
Duplicates = Annotated[str, _choice("A peptide's measurements: mean, trimmed-mean or all.")]
Levels = Annotated[str, _choice("Protein levels: joint or centred.")]
Unseen = Annotated[str, _choice("Unseen peptides: censored, separate, quantization or ignored.")]
ByOccurrence = Annotated[
    bool, typer.Option("--weight-by-occurrence", help="Peptides measured once count for less.")
]


def read_and_report(tables: list[Path], scale: str | None = None) -> "IntensityTable":
    from ..intensity.importers.tables import read_intensities

    table = read_intensities(tables, scale)
    measured = table.rows.dropna(subset="intensity")
    n_runs = measured.spectrum.nunique()
    say(
        f"Read {len(measured):,} intensities of {measured.sequence.nunique():,} peptides "
        f"in {n_runs:,} {'run' if n_runs == 1 else 'runs'} "
        f"({table.layout})"
    )
    if n_unseen := len(table.rows) - len(measured):
        say(f"Looked for and not seen, as their intensity is empty or 0: {n_unseen:,}")
    for cause, count in table.dropped.items():
        say(f"Dropped {count:,} {'row' if count == 1 else 'rows'}: {cause}")
    for note in table.notes:
        say(note)
    return table

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import Picker, Replicates, Threads, finish_batch, progress_bar, text_output

if TYPE_CHECKING:
    from ..spectra.batch import Spot

ROWS_AT_ONCE = 50_000


def pick(
    spectra: Annotated[
        list[Path], typer.Argument(help="Files, folders, masses, or - for standard input.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .tsv or .mzML. [default: standard output]", metavar="FILE"
        ),
    ] = None,
    picker: Picker = None,
    replicates: Replicates = None,
    threads: Threads = None,
) -> None:
    """Pick the monoisotopic peaks of spectra."""
    from ..spectra.picking import Picking

    picking = Picking(spectra, picker or "pyopenms", threads or -1)

    # Only now, so that workers start while pandas is imported.
    from ..io.table_writer import write_table
    from ..spectra.batch import declared_peak_frame
    from ..spectra.mzml_writer import as_mzml

    def spots() -> Iterator["Spot"]:
        for spot in picking.spots(progress_bar, replicates):
            picking.skipped["spectra with no peaks"] += not (spot.failure or len(spot.peaks))
            yield spot

    with text_output(output, picking.paths) as stream:
        if output and output.name.lower().removesuffix(".gz").endswith(".mzml"):
            stream.write(as_mzml(spots()))
        else:
            for number, part in enumerate(_parts(spots())):
                write_table(declared_peak_frame(part), stream, header=number == 0)
    finish_batch(+picking.skipped, picking.failures)


def _parts(spots: Iterable["Spot"]) -> Iterator[list["Spot"]]:
    part: list[Spot] = []
    n_rows = 0
    for spot in spots:
        if n_rows >= ROWS_AT_ONCE:
            yield part
            part, n_rows = [], 0
        part.append(spot)
        n_rows += len(spot.peaks)
    yield part

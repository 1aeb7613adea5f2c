from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import Picker, Replicates, Threads, finish_batch, progress_bar, text_output

if TYPE_CHECKING:
    from ..spectra.batch import Spot

ROWS_AT_ONCE = 50_000


def _start_worker(context: typer.Context, spectra: list[Path]) -> list[Path]:
    """Runs once the options are parsed, which is well before the command does."""
    from ..spectra.sharing import start_worker_early

    if not (context.params.get("plugin") or context.params.get("picker")):
        start_worker_early(spectra, context.params.get("threads") or -1)
    return spectra


def pick(
    spectra: Annotated[
        list[Path],
        typer.Argument(
            help="Files, folders, masses, or - for standard input.", callback=_start_worker
        ),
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
    from ..spectra.batch import write_peaks
    from ..spectra.mzml_writer import as_mzml
    from ..spectra.picking import Picking

    picking = Picking(spectra, picker or "pyopenms", threads or -1)

    def spots() -> Iterator["Spot"]:
        for spot in picking.spots(progress_bar, replicates):
            picking.skipped["spectra with no peaks"] += not (spot.failure or len(spot.peaks))
            yield spot

    with text_output(output, picking.paths) as stream:
        if output and output.name.lower().removesuffix(".gz").endswith(".mzml"):
            stream.write(as_mzml(spots()))
        else:
            for number, part in enumerate(_parts(spots())):
                write_peaks(part, stream, header=number == 0)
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

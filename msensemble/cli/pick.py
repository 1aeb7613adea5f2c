from pathlib import Path
from typing import Annotated

import typer

from .common import Picker, TableOutput, Threads, finish_batch, progress_bar, text_output


def pick(
    spectra: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    output: TableOutput = None,
    picker: Picker = None,
    threads: Threads = None,
) -> None:
    """Pick the monoisotopic peaks of spectra."""
    from ..report.tables import write_table
    from ..spectra.picking import pick_batch

    batch = pick_batch(spectra, picker or "pyopenms", threads or -1, progress_bar)
    with text_output(output, batch.paths) as stream:
        write_table(batch.to_frame(), stream)
    finish_batch(batch.skipped, batch.failures)

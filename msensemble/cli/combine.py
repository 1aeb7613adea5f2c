from pathlib import Path
from typing import Annotated

import typer

from .common import IdXML, say


def combine(
    folders: Annotated[list[Path], typer.Argument(help="Folders that identify wrote.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder for the pooled results.", metavar="DIR")
    ],
    fdr: Annotated[
        float | None,
        typer.Option(help="Highest q-value accepted. [default: the searches']", metavar="SHARE"),
    ] = None,
    idxml: IdXML = False,
) -> None:
    """Pool the results of several plates, with q-values over all of them."""
    from ..report.combining import combine_folders
    from ..report.folder import write_results

    result = combine_folders(folders, fdr)
    write_results(result, output, idxml=idxml)
    status = result.spectra.status
    say(
        f"Over {len(folders)} plates, {(status == 'identified').sum()} of {len(status)} spectra "
        f"are identified at a false discovery rate of {100 * result.settings.fdr:g}%. "
        f"The results are in {output}"
    )

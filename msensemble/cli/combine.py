from pathlib import Path
from typing import Annotated

import typer

from .common import IdXML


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
    """Pool result folders, with q-values over all."""
    from ..report.writing import write_results
    from ..results.pooling import combine_folders
    from .summary import summarise

    result = combine_folders(folders, fdr)
    write_results(result, output, idxml=idxml)
    summarise(result, output)

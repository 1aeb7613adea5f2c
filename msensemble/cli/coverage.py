from pathlib import Path
from typing import Annotated

import typer

from .common import TableOutput, text_output


def coverage(
    folders: Annotated[list[Path], typer.Argument(help="Folders that identify wrote.")],
    output: TableOutput = None,
) -> None:
    """Pool each protein's coverage over digests with different enzymes."""
    from ..io.table_writer import write_table
    from ..results.coverage import pooled_coverage
    from ..results.folder import read_results

    results = [read_results(folder) for folder in dict.fromkeys(folders)]
    with text_output(output, [path for result in results for path in result.inputs]) as stream:
        write_table(pooled_coverage(results), stream)

from pathlib import Path
from typing import Annotated

import typer

from .common import Fasta, TableOutput, Threads, say, text_output
from .training_options import Scale, Tables, read_and_report


def quantify(
    tables: Tables,
    output: TableOutput = None,
    fasta: Fasta = None,
    standards: Annotated[
        Path | None, typer.Option(help="A table of protein and amount.", metavar="FILE")
    ] = None,
    method: Annotated[
        str,
        typer.Option(help="What standards scale: corrected, top3, ibaq or mean.", metavar="NAME"),
    ] = "corrected",
    model: Annotated[
        str | None,
        typer.Option(help="Correct by this model. [default: learn from the table]", metavar="NAME"),
    ] = None,
    enzyme: Annotated[str, typer.Option(help="For iBAQ.", metavar="NAME")] = "Trypsin",
    scale: Scale = None,
    threads: Threads = None,
) -> None:
    """Estimate protein amounts by Top3, iBAQ, the mean and intensities corrected by a model."""
    from ..intensity.quantification import quantify
    from ..io.table_writer import write_table

    table = read_and_report(tables, scale)
    inputs = [*table.inputs, *(fasta or ()), Path(standards or ""), Path(model or "")]
    with text_output(output, inputs) as stream:
        amounts = quantify(
            table,
            fasta or (),
            standards,
            method=method,
            model=model,
            enzyme=enzyme,
            n_jobs=threads or -1,
        )
        write_table(amounts, stream)
    for note in amounts.attrs["notes"]:
        say(note)
    if n_plain := amounts.protein[~amounts.is_corrected].nunique():
        say(f"Not corrected, as the table is too small to learn from: {n_plain}")

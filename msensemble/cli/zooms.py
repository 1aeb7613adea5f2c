from pathlib import Path
from typing import Annotated

import typer

from .common import (
    Config,
    Picker,
    Replicates,
    Threads,
    finish_batch,
    given_options,
    progress_bar,
    say,
)

MOST_TAXA_SHOWN = 12


def zooms(
    context: typer.Context,
    spectra: Annotated[list[Path] | None, typer.Argument(help="Files or folders.")] = None,
    fasta: Annotated[
        list[Path] | None,
        typer.Option(help="Collagens with their organisms; repeatable.", metavar="FILE"),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder for the results.", metavar="DIR")
    ] = Path("msensemble-results"),
    config: Config = None,
    organism: Annotated[
        list[str] | None,
        typer.Option(help="A clade, species or list of them; repeatable.", metavar="NAME|FILE"),
    ] = None,
    replicates: Replicates = None,
    mass_range: Annotated[
        tuple[float, float] | None,
        typer.Option(help="m/z. [default: 700 4000]", metavar="LOW HIGH"),
    ] = None,
    fdr: Annotated[
        float | None,
        typer.Option(help="Highest q-value taken for collagen. [default: 0.01]", metavar="SHARE"),
    ] = None,
    picker: Picker = None,
    threads: Threads = None,
) -> None:
    """Name the animal of bone, parchment or leather by its collagen."""
    from ..collagen import pipeline
    from ..io.table_writer import one_line
    from ..report.writing import write_results
    from ..results.folder import check_folder

    check_folder(output)
    result = pipeline.zooms(progress=progress_bar, **given_options(context, "output"))
    write_results(result, output)

    taxa = result.tables["taxa"]
    counts = taxa.taxon[taxa.identified].value_counts()
    for answer, count in counts[:MOST_TAXA_SHOWN].items():
        say(f"{count:5}  {one_line(answer)}")
    if len(rest := counts[MOST_TAXA_SHOWN:]):
        say(f"{rest.sum():5}  in {len(rest)} other taxa")
    for answer, count in taxa.status[~taxa.identified].value_counts().items():
        say(f"{count:5}  {answer}")
    for remark in result.remarks:
        say(one_line(remark))
    samples = "sample" if len(taxa) == 1 else "samples"
    say(f"Named {taxa.identified.sum()} of {len(taxa)} {samples}. The results are in {output}")
    finish_batch(result.skipped, taxa.message[taxa.status == "failed"].tolist())

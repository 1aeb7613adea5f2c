from pathlib import Path
from typing import Annotated

import typer

from .common import Model, Threads, say, text_output
from .training_options import Scale, read_and_report


def explain(
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.", metavar="DIR")],
    tables: Annotated[
        list[Path] | None, typer.Argument(help="Measured intensities, for more figures.")
    ] = None,
    model: Model = None,
    scale: Scale = None,
    threads: Threads = None,
) -> None:
    """Draw what a model responds to, its prototypes, and how it fits a table."""
    from ..intensity.explanation import Explanation
    from ..intensity.predictor import DEFAULT_MODEL, read_model
    from ..intensity.training_set import TrainingSet
    from ..io.replacement import replacing
    from ..io.table_writer import write_table
    from ..report.explanation import explanation_figures

    explained = read_model(model or DEFAULT_MODEL)
    table = read_and_report(tables, scale) if tables else None
    with text_output(output / "relevance.tsv", table.inputs if table else ()) as stream:
        data = TrainingSet.from_table(table) if table else None
        explanation = Explanation(explained, data, threads or -1)
        write_table(explanation.relevance.sort_values("model", ascending=False), stream)
        figures = explanation_figures(explanation)
    for name, figure in figures.items():
        with replacing(output / f"{name}.png") as scratch:
            figure.savefig(scratch, dpi=130)
    say(f"Wrote relevance.tsv and {len(figures)} figures to {output}")

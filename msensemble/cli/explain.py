from pathlib import Path
from typing import Annotated

import typer

from ..intensity.training_options import DEFAULT_ENZYME
from .common import Fasta, Model, Threads, say, text_output
from .digestion_options import Enzyme
from .training_options import Scale, read_and_report

N_PRINTED = 8


def explain(
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.", metavar="DIR")],
    tables: Annotated[
        list[Path] | None, typer.Argument(help="Measured intensities, for more figures.")
    ] = None,
    model: Model = None,
    fasta: Fasta = None,
    enzyme: Enzyme = None,
    scale: Scale = None,
    threads: Threads = None,
) -> None:
    """Draw what a model responds to, its prototypes, and how it fits a table."""
    from ..intensity.explanation import Explanation
    from ..intensity.predictor import DEFAULT_MODEL, read_model
    from ..intensity.training_set import TrainingSet
    from ..io.replacement import replacing
    from ..io.table_writer import write_table
    from ..report.explanation import UNITS, explanation_figures

    explained = read_model(model or DEFAULT_MODEL)
    table = read_and_report(tables, scale) if tables else None
    with text_output(output / "relevance.tsv", table.inputs if table else ()) as stream:
        data = TrainingSet.from_table(table, fasta, enzyme or DEFAULT_ENZYME) if table else None
        explanation = Explanation(explained, data, threads or -1)
        write_table(explanation.relevance(), stream)
        of_the_model, of_small_maps = explanation_figures(explanation)
    for name, figure in {**of_the_model, **of_small_maps}.items():
        with replacing(output / f"{name}.png") as scratch:
            figure.savefig(scratch, dpi=130)

    for head, effects in explanation.effects.items():
        print(f"What moves the {head} of {model or DEFAULT_MODEL} most ({UNITS[head]}):")
        directions = explanation.directions(head)
        for at in explanation.strongest(head, N_PRINTED):
            print(f"  {effects.size[at]:.2f}  {directions[at]:6}  {explanation.names[at]}")
    say(f"Wrote to {output}, about this model: relevance.tsv, {'.png, '.join(of_the_model)}.png")
    say(f"The other {len(of_small_maps)} figures show small maps that were fitted to be drawn")

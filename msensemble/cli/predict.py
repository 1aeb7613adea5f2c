from pathlib import Path
from typing import Annotated

import typer

from .common import Model, TableOutput, Threads, text_output


def predict(
    peptides: Annotated[
        list[str],
        typer.Argument(help="A list or table of peptides, a FASTA file, or sequences in capitals."),
    ],
    output: TableOutput = None,
    model: Model = None,
    threads: Threads = None,
) -> None:
    """Predict how tall each peptide's peak is, or rank each protein's peptides."""
    from ..intensity.prediction_tables import prediction_tables
    from ..intensity.predictor import DEFAULT_MODEL, PeakIntensityPredictor
    from ..io.table_writer import write_table

    predictor = PeakIntensityPredictor.load(model or DEFAULT_MODEL, n_jobs=threads or -1)
    with text_output(output, map(Path, [*peptides, model or ""])) as stream:
        for number, table in enumerate(prediction_tables(peptides, predictor)):
            write_table(table, stream, header=number == 0)

from pathlib import Path
from typing import Annotated

import typer

from ..intensity.training_options import DEFAULT_ENZYME, TrainingOptions
from .common import Threads, progress_bar, say
from .digestion_options import Enzyme
from .training_options import (
    ByOccurrence,
    DetectabilityLearner,
    Duplicates,
    Levels,
    Scale,
    Tables,
    Unseen,
    read_and_report,
)


def train(
    tables: Tables,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file.", metavar="FILE")],
    fasta: Annotated[
        list[Path] | None,
        typer.Option(
            help="The proteins, for flanks and unseen peptides; repeatable.", metavar="FILE"
        ),
    ] = None,
    enzyme: Enzyme = None,
    features: Annotated[
        str | None,
        typer.Option(help="[default: composition, or context with --fasta]", metavar="NAME"),
    ] = None,
    learner: Annotated[
        str | None, typer.Option(help="[default: lerranco(n_estimators=512)]", metavar="NAME")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(help="A model to refine, when data is scarce.", metavar="NAME")
    ] = None,
    detectability_learner: DetectabilityLearner = None,
    duplicates: Duplicates = TrainingOptions.duplicates,
    levels: Levels = TrainingOptions.levels,
    unseen: Unseen = TrainingOptions.unseen,
    weight_by_occurrence: ByOccurrence = False,
    scale: Scale = None,
    threads: Threads = None,
) -> None:
    """Train a model on your own intensities, and say how well it predicts unseen proteins."""
    from ..intensity.model_file import write_parts
    from ..intensity.predictor import model_path, read_model
    from ..intensity.training import Training
    from ..intensity.training_report import TrainingReport
    from ..intensity.training_set import TrainingSet
    from ..io.files import refuse_overwriting

    options = TrainingOptions(
        features, learner, detectability_learner, duplicates, weight_by_occurrence, levels, unseen
    )
    start = read_model(start_from) if start_from else None
    table = read_and_report(tables, scale)
    models = [model_path(start_from)] if start_from else []
    refuse_overwriting([output], [*table.inputs, *(fasta or ()), *models])
    data = TrainingSet.from_table(table, fasta, enzyme or DEFAULT_ENZYME)
    training = Training(data, options, start, threads or -1, progress_bar)
    model = training.model()
    write_parts(output, model.to_parts())
    report = TrainingReport(training, model)
    print(*report.lines(), sep="\n")
    for warning in report.warnings():
        say(f"warning: {warning}")
    say(f"Wrote {output}")

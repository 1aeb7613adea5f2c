from pathlib import Path
from typing import Annotated

import typer

from ..intensity.training_options import DEFAULT_ENZYME, DEFAULT_LEARNER, TrainingOptions
from .common import Fasta, TableOutput, Threads, text_output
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


def _repeatable(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=f"{text}; repeatable.", metavar="NAME")


def evaluate(
    tables: Tables,
    model: Annotated[list[str] | None, _repeatable("A shipped model or a model file")] = None,
    learner: Annotated[list[str] | None, _repeatable("A learner to cross-validate")] = None,
    features: Annotated[list[str] | None, _repeatable("Features to cross-validate")] = None,
    output: TableOutput = None,
    fasta: Fasta = None,
    enzyme: Enzyme = None,
    detectability_learner: DetectabilityLearner = None,
    duplicates: Duplicates = TrainingOptions.duplicates,
    levels: Levels = TrainingOptions.levels,
    unseen: Unseen = TrainingOptions.unseen,
    weight_by_occurrence: ByOccurrence = False,
    scale: Scale = None,
    threads: Threads = None,
) -> None:
    """Compare models, learners and feature sets on proteins that they have not seen."""
    from ..intensity.evaluation import evaluate
    from ..intensity.predictor import shipped_models
    from ..io.table_writer import write_table

    if not (model or learner or features):
        model, learner = list(shipped_models()), [DEFAULT_LEARNER]
    table = read_and_report(tables, scale)
    with text_output(output, [*table.inputs, *(fasta or ()), *map(Path, model or ())]) as stream:
        comparison = evaluate(
            table,
            model or (),
            learner or (),
            features or (),
            fasta=fasta,
            enzyme=enzyme or DEFAULT_ENZYME,
            n_jobs=threads or -1,
            detectability_learner=detectability_learner,
            duplicates=duplicates,
            levels=levels,
            unseen=unseen,
            weight_by_occurrence=weight_by_occurrence,
        )
        write_table(comparison.round(3), stream)

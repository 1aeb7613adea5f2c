from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..intensity.training_options import TrainingOptions
from .common import Threads, progress_bar, say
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

if TYPE_CHECKING:
    from ..intensity.model import PeptideModel
    from ..intensity.training import Training


def train(
    tables: Tables,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file.", metavar="FILE")],
    features: Annotated[
        str | None, typer.Option(help="[default: composition]", metavar="NAME")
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
    from ..intensity.training_set import TrainingSet
    from ..io.files import refuse_overwriting

    options = TrainingOptions(
        features, learner, detectability_learner, duplicates, weight_by_occurrence, levels, unseen
    )
    start = read_model(start_from) if start_from else None
    table = read_and_report(tables, scale)
    refuse_overwriting([output], [*table.inputs, *([model_path(start_from)] if start_from else [])])
    training = Training(TrainingSet.from_table(table), options, start, threads or -1, progress_bar)
    model = training.model()
    write_parts(output, model.to_parts())
    _print_methods(model, len(start.learners) if start else 0)
    _print_accuracy(training)
    say(f"Wrote {output}")


def _print_methods(model: "PeptideModel", n_inherited: int) -> None:
    """A training adds a learner of intensity and, with enough unseen peptides, a second one."""
    trained = model.learners[n_inherited:]
    for target, (name, learner) in zip(("intensity", "detectability"), trained, strict=False):
        print(f"Learned {target} by: {getattr(learner, 'method', None) or name}")


def _print_accuracy(training: "Training") -> None:
    from ..intensity.predictor import read_model, shipped_models
    from ..intensity.training import FEWEST_PEPTIDES, correlation

    data, accuracy = training.data, training.accuracy()
    if (n_judged := training.is_judged.sum()) < FEWEST_PEPTIDES:
        print("No cross-validated r: the starting model was trained on these proteins")
    else:
        print(f"Cross-validated r: {accuracy['r']:.3f} on {n_judged:,} peptides")
    if "detectability_auc" in accuracy:
        print(f"Cross-validated detectability AUC: {accuracy['detectability_auc']:.3f}")
    for name in shipped_models():
        shipped = read_model(name)
        new = training.is_judged & ~shipped.domain.knows_group(data.peptides, data.group)
        if new.sum() < FEWEST_PEPTIDES:
            print(f"Shipped {name} model: not scored, as it was trained on these proteins")
            continue
        y, (theirs,) = data.log_intensity[new], shipped.predict(data.peptides[new], ["intensity"])
        print(
            f"Shipped {name} model: r {correlation(y, theirs):.3f}, against your "
            f"{correlation(y, training.held_out[new]):.3f}, on the {new.sum():,} peptides "
            "of proteins new to it"
        )

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .common import TableOutput, Threads, finish_batch, given_options, say, text_output
from .digestion_options import (
    AverageMasses,
    Enzyme,
    Fixed,
    MassRange,
    MaxVariable,
    SemiSpecific,
)

if TYPE_CHECKING:
    from ..intensity.prediction_inputs import PeptideList
    from ..peptides.fasta import Proteins


def predict(
    context: typer.Context,
    peptides: Annotated[
        list[str],
        typer.Argument(help="A list or table of peptides, a FASTA file, or sequences in capitals."),
    ],
    output: TableOutput = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="maldi, esi, esi-orbitrap, esi-tof or a model file. "
            "[default: esi for a FASTA, else maldi]",
            metavar="NAME",
        ),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="Keep each protein's best peptides.", metavar="N")
    ] = None,
    background: Annotated[
        list[Path] | None,
        typer.Option(help="The sample's proteome, for uniqueness; repeatable.", metavar="FILE"),
    ] = None,
    skyline: Annotated[
        bool | None, typer.Option("--skyline", help="Write Skyline's peptide lists, not a table.")
    ] = None,
    enzyme: Enzyme = None,
    semi_specific: SemiSpecific = None,
    missed_cleavages: Annotated[int | None, typer.Option(help="[default: 0]", metavar="N")] = None,
    fixed: Fixed = None,
    variable: Annotated[
        list[str] | None, typer.Option(help="Likewise. [default: none]", metavar="MOD")
    ] = None,
    max_variable: MaxVariable = None,
    methionine_loss: Annotated[
        bool | None, typer.Option(help="Also try each protein without its first M. [default: off]")
    ] = None,
    mass_range: MassRange = None,
    average_masses: AverageMasses = None,
    threads: Threads = None,
) -> None:
    """Predict how tall each peptide's peak is, or rank each protein's peptides for an assay."""
    from ..intensity.prediction_inputs import PeptideList, read_prediction_inputs

    given = read_prediction_inputs(peptides)
    inputs = [*map(Path, [*peptides, model or ""]), *(background or [])]
    options = given_options(context, "peptides", "output", "model", "threads")
    if not isinstance(given, PeptideList):
        _rank_proteins(given, model, output, inputs, threads or -1, **options)
    elif options:
        raise InputError(f"--{next(iter(options)).replace('_', '-')} needs a FASTA, not peptides")
    else:
        _predict_peptides(given, model, output, inputs, threads or -1)


def _predict_peptides(
    given: "PeptideList", model: str | None, output: Path | None, inputs: list[Path], n_jobs: int
) -> None:
    import pandas as pd

    from ..intensity.prediction_columns import prediction_columns
    from ..intensity.predictor import DEFAULT_MODEL, read_model
    from ..io.table_writer import write_table

    columns = prediction_columns(given.peptides, read_model(model or DEFAULT_MODEL), n_jobs)
    with text_output(output, inputs) as stream:
        write_table(pd.DataFrame({"sequence": given.texts, **columns}), stream)
    finish_batch(Counter(), given.failures)


def _rank_proteins(
    proteins: "Proteins",
    model: str | None,
    output: Path | None,
    inputs: list[Path],
    n_jobs: int,
    top: int | None = None,
    background: Sequence[str] = (),
    skyline: bool = False,
    **digestion: Any,
) -> None:
    from ..intensity.assay import assay_digestion, ranked_targets, skyline_lines
    from ..intensity.predictor import LC_MS_MODEL, read_model
    from ..io.table_writer import write_table
    from ..peptides.fasta import read_fasta

    name, rules, n_ranked = model or LC_MS_MODEL, assay_digestion(digestion), 0
    others = read_fasta(map(Path, background)) if background else None
    with text_output(output, inputs) as stream:
        pieces = ranked_targets(proteins, read_model(name), rules, others, top, n_jobs)
        for number, table in enumerate(pieces):
            n_ranked += int((table["rank"] == 1).sum())
            if skyline:
                stream.writelines(skyline_lines(table))
            else:
                write_table(table.assign(model=name), stream, header=number == 0)
    advice = "" if model else " (LC-MS; --model has others, by instrument and for MALDI)"
    say(f"Ranked peptides of {n_ranked:,} of {len(proteins):,} proteins with model {name}{advice}")

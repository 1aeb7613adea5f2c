from pathlib import Path
from typing import Annotated, Any

import typer

from . import digestion_options as digestion
from .common import (
    Config,
    Fasta,
    IdXML,
    Model,
    Picker,
    Replicates,
    Threads,
    finish_batch,
    given_options,
    progress_bar,
)


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


def identify(
    context: typer.Context,
    spectra: Annotated[list[Path] | None, typer.Argument(help="Files or folders.")] = None,
    fasta: Fasta = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder for the results.", metavar="DIR")
    ] = Path("msensemble-results"),
    config: Config = None,
    samples: Annotated[
        Path | None, _option("A table of your own names and notes, by well.", "FILE")
    ] = None,
    scorer: Annotated[str | None, _option("intensity (default), poisson or mowse.", "NAME")] = None,
    model: Model = None,
    picker: Picker = None,
    replicates: Replicates = None,
    enzyme: digestion.Enzyme = None,
    semi_specific: digestion.SemiSpecific = None,
    missed_cleavages: digestion.MissedCleavages = None,
    fixed: digestion.FixedOrFound = None,
    variable: digestion.Variable = None,
    max_variable: digestion.MaxVariable = None,
    methionine_loss: digestion.MethionineLoss = None,
    mass_range: digestion.MassRange = None,
    average_masses: digestion.AverageMassesOrFound = None,
    ion: Annotated[
        str | None, _option("MH+, M (neutral) or M-H-. [default: from the data]", "ION")
    ] = None,
    protein_mass: Annotated[
        tuple[float, float] | None, _option("Only proteins within these kDa.", "LOW HIGH")
    ] = None,
    organism: Annotated[list[str] | None, _option("Only these; repeatable.", "NAME")] = None,
    tolerance: Annotated[
        float | None, _option("A hard limit, after calibration. [default: from the data]", "PPM")
    ] = None,
    calibrants: Annotated[
        list[str] | None,
        _option("An m/z that the spots hold, or a list file; repeatable.", "MZ|FILE"),
    ] = None,
    contaminants: Annotated[
        bool | None, _option("Calibrate on known contaminants and mask them. [default: on]")
    ] = None,
    plate_background: Annotated[
        bool | None, _option("Likewise for peaks that recur across the batch. [default: on]")
    ] = None,
    max_components: Annotated[int | None, _option("Proteins in a spot. [default: 3]", "N")] = None,
    fdr: Annotated[
        float | None, _option("Highest q-value accepted. [default: 0.01]", "SHARE")
    ] = None,
    idxml: IdXML = False,
    threads: Threads = None,
) -> None:
    """Identify the proteins in spectra by their peptide masses."""
    from .. import pipeline
    from ..report.writing import write_results
    from ..results.folder import check_folder
    from .summary import summarise

    check_folder(output)
    result = pipeline.identify(progress=progress_bar, **given_options(context, "output", "idxml"))
    write_results(result, output, idxml=idxml)
    summarise(result, output)
    finish_batch(result.skipped, result.spectra.message[result.spectra.status == "failed"].tolist())

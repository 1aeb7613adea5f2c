"""Identifies a plate, trains an intensity model on it, and identifies the next plate with that."""

from pathlib import Path
from typing import Annotated

import typer

from msensemble import InputError, PeakIntensityPredictor, identify, write_results


def main(
    first_plate: Path,
    next_plate: Path,
    fasta: Annotated[list[Path], typer.Option(help="Protein database; repeatable.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("two-plates"),
) -> None:
    first = identify(first_plate, fasta)
    write_results(first, output / "first")

    # It learns from the identified proteins: their peaks' heights, and which peptides gave none.
    PeakIntensityPredictor().fit(first).save(output / "lab.msmodel")

    following = identify(next_plate, fasta, model=output / "lab.msmodel")
    write_results(following, output / "next")

    for plate, result in ((first_plate, first), (next_plate, following)):
        status = result.spectra.status
        print(f"{plate}: {(status == 'identified').sum()} of {len(status)} spectra identified")


if __name__ == "__main__":
    try:
        typer.run(main)
    except InputError as error:
        raise SystemExit(f"error: {error}") from None

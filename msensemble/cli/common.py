"""Options and terminal output that several commands share."""

import csv
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from ..errors import InputError
from ..progress import Item

SOME_INPUTS_FAILED = 3  # exit status

Threads = Annotated[
    int | None, typer.Option(min=1, help="Cores to use. [default: all]", metavar="N")
]
Picker = Annotated[
    str | None, typer.Option(help="Peak picker. [default: pyopenms]", metavar="NAME")
]
Replicates = Annotated[
    str | None, typer.Option(help="Merge spectra whose names differ only in this.", metavar="REGEX")
]
Model = Annotated[
    str | None,
    typer.Option(help="A shipped model or a model file. [default: maldi]", metavar="NAME"),
]
Fasta = Annotated[
    list[Path] | None, typer.Option(help="Protein database; repeatable.", metavar="FILE")
]
Config = Annotated[Path | None, typer.Option(help="Take settings from a run.toml.", metavar="FILE")]
IdXML = Annotated[bool, typer.Option("--idxml", help="Also write results.idXML.")]
TableOutput = Annotated[
    Path | None, typer.Option("--output", "-o", help="[default: standard output]", metavar="FILE")
]


def given_options(context: typer.Context, *but: str) -> dict[str, Any]:
    """Only those that were typed, so that the others can come from a run.toml."""
    return {
        name: value
        for name, value in context.params.items()
        if name not in but and value not in (None, (), [])
    }


def say(message: str) -> None:
    print(message, file=sys.stderr)


def progress_bar(items: Iterable[Item], total: int, step: str, /) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, step, total, console=Console(stderr=True), transient=True)


@contextmanager
def text_output(path: Path | None, inputs: Iterable[Path]) -> Iterator[IO[str]]:
    from ..io.files import refuse_overwriting
    from ..io.replacement import replacing

    if path is None or str(path) == "-":
        yield sys.stdout
        return
    refuse_overwriting([path], inputs)
    if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".parquet"):
        raise InputError(f"{path}: tables are written as text; name it .tsv or .csv")
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        if path.suffix.lower() != ".csv":
            yield stream
            return
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as tabbed:
            yield tabbed
            tabbed.seek(0)
            csv.writer(stream, lineterminator="\n").writerows(csv.reader(tabbed, delimiter="\t"))


def finish_batch(skipped: Counter[str], failures: Sequence[str]) -> None:
    for what, count in skipped.items():
        say(f"Passed over {what}: {count}")
    for failure in failures:
        say(f"error: {failure}")
    if failures:
        raise typer.Exit(SOME_INPUTS_FAILED)

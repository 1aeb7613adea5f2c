"""Writes the result of a search into a folder."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..files import PathLike, refuse_overwriting, replacing
from ..search.results import Identification
from .mztab import write_mztab
from .page import write_page
from .tables import write_table


def write_results(result: Identification, folder: PathLike, *, idxml: bool = False) -> None:
    """Every file is written in full before any takes the place of an earlier one."""
    writers: dict[str, Callable[[Path], object]] = {
        "proteins.tsv": partial(write_table, result.proteins),
        "peptides.tsv": partial(write_table, result.peptides),
        "spectra.tsv": partial(write_table, result.spectra),
        "run.toml": lambda path: path.write_text(result.settings.to_toml(), "utf-8"),
        "report.html": partial(write_page, result),
        "results.mzTab": partial(write_mztab, result),
    }
    if idxml:
        from .idxml import write_idxml

        writers["results.idXML"] = partial(write_idxml, result)
    refuse_overwriting((Path(folder, name) for name in writers), result.inputs)
    with ExitStack() as pending:
        for name, write in writers.items():
            write(pending.enter_context(replacing(Path(folder, name))))

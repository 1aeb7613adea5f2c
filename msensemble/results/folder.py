"""Writes the result of a search into a folder, and reads it back."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..io.files import PathLike, naming, refuse_overwriting
from ..io.replacement import replace_files
from ..io.table_writer import read_table, write_table
from ..plugin.registry import plugin_registry
from ..report.exchange import one_line
from ..report.mztab import write_mztab
from ..report.page import write_page
from ..search.settings import Settings, read_run_file
from .identification import Identification, with_q_values

TABLE_FILES = {
    "proteins": "proteins.tsv",
    "peptides": "peptides.tsv",
    "spectra": "spectra.tsv",
    "peaks": "details/peaks.tsv",
}
SEQUENCES, TESTED, RUN = "details/sequences.tsv", "details/tested.tsv", "run.toml"
PAGE, MZTAB, IDXML = "report.html", "results.mzTab", "results.idXML"
SIGNATURE = b'written_by = "msensemble'


def write_results(result: Identification, folder: PathLike, *, idxml: bool = False) -> None:
    """Replaces an earlier result in the folder whole or not at all, and leaves other files be."""
    folder = Path(folder)
    sequences = pd.DataFrame(result.sequences.items(), columns=["protein", "sequence"])
    writers: dict[str, Callable[[Path], object]] = {
        RUN: partial(_write_run_file, result.settings),
        **{file: partial(write_table, getattr(result, name)) for name, file in TABLE_FILES.items()},
        SEQUENCES: partial(write_table, sequences),
        TESTED: partial(write_table, result.tests, exact=True),
        PAGE: partial(write_page, result),
        MZTAB: partial(write_mztab, result),
    }
    if idxml or (folder / IDXML).exists():  # an earlier run's would pass for this one's
        from ..report.idxml import write_idxml

        writers[IDXML] = partial(write_idxml, result)
    refuse_overwriting((folder / name for name in writers), result.inputs)
    check_folder(folder)
    replace_files(folder, writers)


def check_folder(folder: Path) -> None:
    """Refuses a folder in which a result would take the place of something else."""
    with naming(folder):
        for path in filter(Path.is_file, [folder, *folder.parents]):
            raise InputError(f"the results need a folder, and {path.name} is a file")
        if (folder / RUN).is_file() and SIGNATURE in (folder / RUN).read_bytes():
            return
        for name in (RUN, *TABLE_FILES.values(), SEQUENCES, TESTED, PAGE, MZTAB, IDXML):
            if (folder / name).exists():
                raise InputError(
                    f"its {name} is no part of an earlier result and would be overwritten; "
                    "move it or choose another folder"
                )


def _write_run_file(settings: Settings, path: Path) -> None:
    """Plugin files are only noted, because reading settings must never run code."""
    options = plugin_registry().as_options()
    note = f"# To repeat this run, also give: {one_line(options)}\n" if options else ""
    path.write_text(note + settings.to_toml(), "utf-8", "replace")


def read_results(folder: PathLike) -> Identification:
    """Numbers are as the tables round them, but for the expect values behind the q-values."""
    files = [Path(folder, name) for name in (RUN, *TABLE_FILES.values(), SEQUENCES, TESTED)]
    if absent := [file for file in files if not file.is_file()]:
        name = absent[0].relative_to(folder).as_posix()
        raise InputError(f"{folder}: this is not a folder that identify wrote; it has no {name}")
    settings = Settings.from_options(read_run_file(files[0]))
    proteins, peptides, spectra, peaks, sequences, tested = map(read_table, files[1:])
    try:
        _restore_expect(proteins, spectra, tested)
        by_accession = dict(zip(sequences.protein, sequences.sequence, strict=True))
        return with_q_values(
            Identification(
                proteins, peptides, spectra, peaks, by_accession, settings, Counter(), files
            )
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: its tables were changed after identify wrote them") from error


def _restore_expect(proteins: pd.DataFrame, spectra: pd.DataFrame, tested: pd.DataFrame) -> None:
    """The inverse of `Identification.tests`, in place."""
    expect = tested.set_index(["spectrum", "component"]).expect.astype(float)
    best = proteins["rank"] == 1
    listed = pd.MultiIndex.from_frame(proteins.loc[best, ["spectrum", "component"]])
    proteins["expect"] = proteins.expect.astype(float)
    proteins.loc[best, "expect"] = expect.loc[listed].to_numpy()
    unlisted = expect[~expect.index.isin(listed)].droplevel("component")
    spectra["next_expect"] = unlisted.reindex(spectra.spectrum).to_numpy()

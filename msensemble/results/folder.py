"""A result as a folder: its tables, its settings, and a list of what it holds."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from ..io.files import PathLike, naming, refuse_overwriting
from ..io.replacement import replace_files
from ..io.table_writer import one_line, read_table, write_table
from ..peptides.given_sequences import is_given_sequences
from ..plugin.registry import plugin_registry
from ..search.settings import STORED_MODEL, Settings, read_run_file
from . import migration
from .findings import found_settings
from .identification import OWN_TABLES, TABLE_NAME, Identification
from .significance import COMPONENT, tested_components
from .types import column_types, typed

FOLDER_FORMAT = 2
RUN, CONTENTS, TESTED = "run.toml", "details/contents.json", "details/tested.tsv"
PAGE, MZTAB, IDXML = "report.html", "results.mzTab", "results.idXML"
DETAILS = ("sequences", "modifications", "profiles")  # tables that are there for programs
SIGNATURE = b'written_by = "msensemble'
TESTED_TYPES = {"spectrum": "str", "component": "int64", "expect": "float64"}

Writers = Mapping[str, Callable[[Path], object]]


def table_file(name: str) -> str:
    if not re.fullmatch(TABLE_NAME, name):
        raise InputError(f"a table's name is lower-case letters, digits and _, not '{name}'")
    return f"details/{name}.tsv" if name in DETAILS else f"{name}.tsv"


def write_folder(result: Identification, folder: Path, reports: Writers) -> None:
    """Replaces an earlier result in the folder whole or not at all, and leaves other files be."""
    tables = {name: typed(table) for name, table in result.tables.items()}
    contents = {
        "format": FOLDER_FORMAT,
        "files": {name: table_file(name) for name in tables},
        "columns": {name: column_types(table) for name, table in tables.items()},
        "checksums": dict(result.checksums),
        "has_model": result.model_file is not None,
        "remarks": list(result.remarks),
        "skipped": dict(result.skipped),
    }
    writers: dict[str, Callable[[Path], object]] = {
        RUN: partial(_write_run_file, result),
        CONTENTS: lambda path: path.write_text(json.dumps(contents, indent=1)),
        **{table_file(name): partial(write_table, table) for name, table in tables.items()},
        TESTED: partial(write_table, tested_components(result), exact=True),
        **reports,
    }
    if (model := result.model_file) is not None:
        writers[STORED_MODEL] = lambda path: path.write_bytes(model)
    refuse_overwriting((folder / name for name in writers), result.inputs)
    check_folder(folder, writers)
    # Named after their content, so these overwrite nothing but themselves.
    for path in filter(is_given_sequences, map(Path, result.settings.fasta)):
        writers[_kept_database(path)] = partial(shutil.copyfile, path)
    replace_files(folder, writers, removed=_earlier_files(folder) - set(writers))


def check_folder(folder: Path, more_files: Iterable[str] = ()) -> None:
    """Refuses a folder in which a result would take the place of something else."""
    with naming(folder):
        for path in filter(Path.is_file, [folder, *folder.parents]):
            raise InputError(f"the results need a folder, and {path.name} is a file")
        earlier = _earlier_files(folder)
        usual = RUN, *map(table_file, OWN_TABLES), CONTENTS, TESTED, PAGE, MZTAB, IDXML
        for name in (*usual, *more_files):
            if name not in earlier and (folder / name).exists():
                raise InputError(
                    f"its {name} is no part of an earlier result and would be overwritten; "
                    "move it or choose another folder"
                )


def _earlier_files(folder: Path) -> set[str]:
    if not ((folder / RUN).is_file() and SIGNATURE in (folder / RUN).read_bytes()):
        return set()
    contents = _read_contents(folder)
    model = [STORED_MODEL] if contents["has_model"] else []
    return {RUN, CONTENTS, TESTED, PAGE, MZTAB, IDXML, *contents["files"].values(), *model}


def _write_run_file(result: Identification, path: Path) -> None:
    """Plugin files are only noted, because reading settings must never run code."""
    options, settings = plugin_registry().as_options(), result.settings
    note = f"# To repeat this run, also give: {one_line(options)}\n" if options else ""
    if result.model_file is not None:
        settings = replace(settings, model=STORED_MODEL)
    settings = replace(settings, fasta=tuple(_kept_database(Path(f)) for f in settings.fasta))
    path.write_text(note + settings.to_toml(found_settings(result)), "utf-8", "replace")


def _kept_database(path: Path) -> str:
    """Sequences that were given in memory stay with the result, so that it can be repeated."""
    return f"details/{path.name}" if is_given_sequences(path) else str(path)


def _read_contents(folder: Path) -> dict[str, Any]:
    if not (folder / CONTENTS).is_file():
        return migration.FORMAT_1_CONTENTS
    with naming(folder / CONTENTS):
        try:
            contents = json.loads((folder / CONTENTS).read_bytes())
            is_later = contents["format"] > FOLDER_FORMAT
            # Files of an earlier result get deleted, so this list must not reach any other.
            is_sound = is_later or (
                contents.keys() >= migration.FORMAT_1_CONTENTS.keys()
                and all(
                    re.fullmatch(TABLE_NAME, name)
                    and file in (f"{name}.tsv", f"details/{name}.tsv")
                    for name, file in contents["files"].items()
                )
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            is_later = is_sound = False
        if is_later:
            raise InputError("a later release wrote it; upgrade msensemble")
        if not is_sound:
            raise InputError("it is damaged")
        return contents


def read_results(folder: PathLike) -> Identification:
    """Reads a folder that `write_results` or a command wrote, in this or any earlier release.

    Args:
        folder: The result's folder.

    Returns:
        The result with all its tables. Numbers are as the files round them, but for the expect
        values behind the q-values.

    Raises:
        InputError: If it is no result folder, or its tables were changed.
    """
    folder = Path(folder)
    contents = _read_contents(folder)
    names = [RUN, TESTED, *contents["files"].values(), *[STORED_MODEL] * contents["has_model"]]
    if absent := [name for name in names if not (folder / name).is_file()]:
        raise InputError(
            f"{folder}: this is not a folder that identify wrote; it has no {absent[0]}"
        )
    settings = Settings.from_options(read_run_file(folder / RUN))
    try:
        result = Identification(
            {
                name: read_table(folder / file, contents["columns"][name])
                for name, file in contents["files"].items()
            },
            settings,
            checksums=dict(contents["checksums"]),
            model_file=(folder / STORED_MODEL).read_bytes() if contents["has_model"] else None,
            remarks=tuple(map(str, contents["remarks"])),
            skipped=Counter(contents["skipped"]),
            inputs=[folder / name for name in names],
        )
        result = _with_exact_expect(result, read_table(folder / TESTED, TESTED_TYPES))
        return migration.from_format_1(result) if contents["format"] == 1 else result
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: its tables were changed after identify wrote them") from error


def _with_exact_expect(result: Identification, tested: pd.DataFrame) -> Identification:
    """The inverse of `tested_components`."""
    proteins, expect = result.proteins.copy(), tested.set_index(COMPONENT).expect
    is_best = proteins["rank"] == 1
    listed = pd.MultiIndex.from_frame(proteins.loc[is_best, COMPONENT])
    proteins.loc[is_best, "expect"] = expect.loc[listed].to_numpy()
    unlisted = expect[~expect.index.isin(listed)].droplevel("component")
    next_expect = unlisted.reindex(result.spectra.spectrum).to_numpy()
    return result.with_tables(
        proteins=proteins, spectra=result.spectra.assign(next_expect=next_expect)
    )

"""Joins the results of several plates."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from ..errors import InputError
from ..search.settings import OPEN_SETTINGS
from .folder import read_results
from .identification import OWN_TABLES, Identification
from .significance import with_new_q_values
from .types import typed

PLATE_SETTINGS = {
    "spectra",
    "calibrants",
    "average_calibrants",
    "tolerance",
    "average_masses",
    "ion",
    "threads",
}  # may differ
FILE_SETTINGS = ("fasta", "model")  # each job may have had its own copy


def combine(
    results: Iterable[Identification] | Mapping[str, Identification], fdr: float | None = None
) -> Identification:
    """Pools the results of several batches, with q-values over all of them.

    Args:
        results: Searches of one database, with the same settings but for the spectra, calibrants,
            tolerance, kind of masses, ion and threads. The keys of a mapping go before the names of
            its batches' spectra, as in "plate2/A1".
        fdr: The highest q-value that is identified; at most, and by default, that of the searches.

    Returns:
        One result with the rows of all. A table that has no column `spectrum` gets one called
        `batch`, with the key or the number of each result.

    Raises:
        InputError: If the searches differ, or two spectra would have one name.

    Example:
        >>> from msensemble import combine, identify
        >>> plate = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> combine({"monday": plate, "tuesday": plate}).spectra.spectrum.iloc[-1]
        'tuesday/plate spot=B3'
    """
    if isinstance(results, Mapping):
        parts = {str(name): _prefixed(str(name), part) for name, part in results.items()}
    else:
        parts = {str(number): part for number, part in enumerate(results, 1)}
    if not parts:
        raise InputError("there is no result to combine")
    _require_alike(parts, "{}" if isinstance(results, Mapping) else "result {}")
    first, *_ = every = list(parts.values())
    # A search stops looking for further components where its own limit is out of reach.
    if fdr is not None and fdr > first.settings.fdr:
        raise InputError(f"fdr cannot be above the {first.settings.fdr:g} that the searches had")

    tables = {name: _joined(name, parts) for name in {n: 0 for part in every for n in part.tables}}
    names = tables["spectra"].spectrum
    if names.duplicated().any():
        raise InputError(f"two spectra have the name '{names[names.duplicated()].iloc[0]}'")
    left_open: dict[str, Any] = {name: None for name in OPEN_SETTINGS if _differs(name, every)}
    pooled = Identification(
        tables | {"sequences": tables["sequences"].drop_duplicates(ignore_index=True)},
        replace(
            first.settings,
            spectra=tuple(path for part in every for path in part.settings.spectra),
            **left_open,
            fdr=first.settings.fdr if fdr is None else fdr,
        ),
        checksums={name: value for part in every for name, value in part.checksums.items()},
        model_file=first.model_file,
        remarks=tuple(dict.fromkeys(remark for part in every for remark in part.remarks)),
        skipped=sum((part.skipped for part in every), Counter()),
        inputs=[path for part in every for path in part.inputs],
    )
    return with_new_q_values(pooled)


def combine_folders(folders: Sequence[Path], fdr: float | None = None) -> Identification:
    """Each spectrum's name gets its folder's in front, with as many parents as tell it apart."""
    paths = [folder.resolve() for folder in folders]
    if len(set(paths)) < len(paths):
        raise InputError(f"{max(paths, key=paths.count)}: this folder is given twice")
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    names = [Path(*path.parts[-depth:]).as_posix() for path in paths]
    return combine(dict(zip(names, map(read_results, folders), strict=True)), fdr)


def _differs(setting: str, results: Sequence[Identification]) -> bool:
    return len({getattr(result.settings, setting) for result in results}) > 1


def _prefixed(prefix: str, result: Identification) -> Identification:
    result = result.with_tables(
        spectra=result.spectra.assign(sample=f"{prefix}/" + result.spectra["sample"])
    )
    return result.with_tables(
        **{
            name: table.assign(spectrum=f"{prefix}/" + table.spectrum)
            for name, table in result.tables.items()
            if "spectrum" in table
        }
    )


def _joined(name: str, parts: Mapping[str, Identification]) -> pd.DataFrame:
    pieces = {batch: part.tables[name] for batch, part in parts.items() if name in part.tables}
    for batch, table in pieces.items():
        if "spectrum" not in table and name not in OWN_TABLES:
            batches = f"{batch}/" + table.batch if "batch" in table else batch
            pieces[batch] = table.assign(batch=batches)
    # A table with no rows may have no types either, and would take them from the others.
    filled = [table for table in pieces.values() if len(table)] or [*pieces.values()][:1]
    return typed(pd.concat(filled, ignore_index=True))


def _require_alike(parts: Mapping[str, Identification], label: str) -> None:
    named = {label.format(name): part for name, part in parts.items()}
    # One of each kind is enough, and a setting that one result leaves open must not hide another's.
    kinds = {
        repr((_shared_settings(part), part.checksums)): name
        for name, part in reversed(named.items())
    }
    for first_name, name in combinations([name for name in named if name in kinds.values()], 2):
        first, part = named[first_name], named[name]
        theirs, ours = _shared_settings(part), _shared_settings(first)
        for setting in FILE_SETTINGS:
            if setting in part.checksums and setting in first.checksums:
                if part.checksums[setting] != first.checksums[setting]:
                    raise InputError(
                        f"{name} was searched with another {setting} than {first_name}: the "
                        f"content of {theirs[setting]} differs from that of {ours[setting]}; "
                        "they cannot be combined"
                    )
                theirs[setting] = ours[setting]
        for setting, value in theirs.items():
            # What was left open was fitted to its own plate, and goes with any other.
            if value != ours[setting] and None not in (value, ours[setting]):
                raise InputError(
                    f"{name} was searched with {setting} = {value}, and {first_name} with "
                    f"{ours[setting]}; they cannot be combined"
                )


def _shared_settings(result: Identification) -> dict[str, Any]:
    shared = {k: value for k, value in asdict(result.settings).items() if k not in PLATE_SETTINGS}
    for name in FILE_SETTINGS:
        paths = [shared[name]] if isinstance(shared[name], str) else shared[name]
        shared[name] = ", ".join(PureWindowsPath(path).name for path in paths)
    return shared

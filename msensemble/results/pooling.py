"""Pools the result folders of several plates."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from ..errors import InputError
from ..search.settings import Settings
from .folder import read_results
from .identification import TABLES, Identification, combine

PLATE_SETTINGS = {"spectra", "calibrants", "tolerance", "average_masses", "threads"}  # may differ
PATH_SETTINGS = {"fasta", "model"}


def combine_folders(folders: Sequence[Path], fdr: float | None = None) -> Identification:
    """Each spectrum's name gets its folder's in front, with as many parents as tell it apart."""
    paths = [folder.resolve() for folder in folders]
    if len(set(paths)) < len(paths):
        raise InputError(f"{max(paths, key=paths.count)}: this folder is given twice")
    results = [read_results(folder) for folder in folders]
    first = _shared_settings(results[0].settings)
    for folder, result in zip(folders, results, strict=True):
        for name, value in _shared_settings(result.settings).items():
            if value != first[name]:
                raise InputError(
                    f"{folder} was searched with {name} = {value}, and {folders[0]} with "
                    f"{first[name]}; they cannot be combined"
                )
    # A search stops looking for further components where its own limit is out of reach.
    if fdr is not None and fdr > first["fdr"]:
        raise InputError(f"fdr cannot be above the {first['fdr']:g} that the searches had")
    pooled = combine(dict(zip(_short_names(paths), results, strict=True)), fdr)
    # A table that was read without rows has no types, and takes them from the others too.
    return replace(pooled, **{name: getattr(pooled, name).infer_objects() for name in TABLES})


def _shared_settings(settings: Settings) -> dict[str, Any]:
    """Files count by name, since each job may have had its own copy."""
    shared = {name: v for name, v in asdict(settings).items() if name not in PLATE_SETTINGS}
    for name in PATH_SETTINGS:
        paths = [shared[name]] if isinstance(shared[name], str) else shared[name]
        shared[name] = ", ".join(PureWindowsPath(path).name for path in paths) or "none"
    return shared


def _short_names(paths: Sequence[Path]) -> list[str]:
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return [Path(*path.parts[-depth:]).as_posix() for path in paths]

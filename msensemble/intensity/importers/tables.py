"""Reads measured peptide intensities into one form, and says what was dropped on the way."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import InputError, unknown_name
from ...io.files import naming
from . import identification
from .columns import Columns
from .conversion import Conversion
from .export_files import read_export
from .scale import SCALES


@dataclass(frozen=True)
class IntensityTable:
    """Peptide intensities as they were read.

    Attributes:
        rows: The columns `spectrum` (the run), `protein`, `sequence`, `modifications` and
            `intensity`, which is linear, and NaN for a peptide that was looked for and not seen.
        layout: The program that wrote the table.
        dropped: The number of rows that were left out, by cause.
        inputs: The files that were read.
        notes: What else was passed over or assumed, a sentence each.
    """

    rows: pd.DataFrame
    layout: str
    dropped: Counter[str]
    inputs: list[Path]
    notes: tuple[str, ...] = ()


def read_intensities(source: Any, scale: str | None = None) -> IntensityTable:
    """Reads peptide intensities. Whatever takes a table of them also takes the result.

    Args:
        source: A file, a DataFrame, a result of `identify` or its folder, or a list of these.
        scale: "log2", "log10" or "ln" if the values are logarithms. With None they are linear,
            and refused if they look like logarithms; with "linear" they are not looked at.

    Returns:
        The rows, with what was dropped and why.

    Raises:
        InputError: If a table cannot be read, or could be read in more than one way.

    Example:
        >>> import pandas as pd
        >>> from msensemble import read_intensities
        >>> logs = pd.DataFrame({"sequence": ["LVNELTEFAK", "YLYEIAR"], "intensity": [10, 11]})
        >>> read_intensities(logs, scale="log2").rows.intensity.tolist()
        [1024.0, 2048.0]
    """
    if scale is not None and (scale := scale.lower()) not in SCALES:
        raise unknown_name("scale", scale, SCALES)
    if isinstance(source, IntensityTable):
        return source
    if isinstance(source, list | tuple):
        return _joined({str(n): read_intensities(one, scale) for n, one in enumerate(source, 1)})
    if not isinstance(source, str | os.PathLike):
        if identification.is_result(source):
            return _from_result(source)
        return _convert(Columns.from_frame(pd.DataFrame(source)), scale)
    path = Path(source)
    result = identification.stored_result(path)
    with naming(path):
        if result:
            return replace(_from_result(result), inputs=result.inputs)
        return replace(_from_sheets(read_export(path), scale), inputs=[path])


def _from_result(result: Any) -> IntensityTable:
    table, unwanted = identification.peptides_of(result)
    return replace(_convert(table, "linear", unwanted), layout=identification.NAME)


def _from_sheets(sheets: Mapping[str, Columns | None], scale: str | None) -> IntensityTable:
    tables: dict[str, IntensityTable] = {}
    for name, cells in sheets.items():
        try:
            tables |= {name: _convert(cells, scale)} if cells else {}
        except InputError as error:
            raise InputError(f"sheet '{name}': {error}" if name else str(error)) from None
    table = _joined(tables)
    if others := [name for name in sheets if name not in tables]:
        return replace(table, notes=(*table.notes, f"Passed over sheets: {', '.join(others)}"))
    return table


def _joined(tables: Mapping[str, IntensityTable]) -> IntensityTable:
    """Each table's name goes before those of its runs."""
    if not tables:
        raise InputError("no table was given")
    if len(tables) == 1:
        return next(iter(tables.values()))
    parts = [t.rows.assign(spectrum=f"{name}/" + t.rows.spectrum) for name, t in tables.items()]
    return IntensityTable(
        pd.concat(parts, ignore_index=True),
        ", ".join(dict.fromkeys(table.layout for table in tables.values())),
        sum((table.dropped for table in tables.values()), Counter()),
        [path for table in tables.values() for path in table.inputs],
        tuple(note for table in tables.values() for note in table.notes),
    )


def _convert(
    table: Columns, scale: str | None, also_unwanted: Mapping[str, pd.Series] | None = None
) -> IntensityTable:
    conversion = Conversion(table, scale)
    rows = conversion.rows(also_unwanted or {})
    return IntensityTable(
        rows, conversion.export.name, conversion.dropped, [], tuple(conversion.notes)
    )

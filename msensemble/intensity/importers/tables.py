"""Reads measured peptide intensities into one form, and says what was dropped on the way."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.files import naming
from ...peptides.notation import PeptideError, describe_forms, parse_forms
from . import identification
from .columns import Columns
from .export_files import read_export
from .export_format import ExportFormat
from .formats import recognise
from .unwanted import NO_INTENSITY, unwanted_rows

COLUMNS = ["spectrum", "protein", "sequence", "modifications", "intensity"]


@dataclass(frozen=True)
class IntensityTable:
    rows: pd.DataFrame  # COLUMNS; a peptide that was looked for and not seen has no intensity
    layout: str
    dropped: Counter[str]  # rows, by cause
    inputs: list[Path]


def read_intensities(source: Any) -> IntensityTable:
    """From a file, an `identify` folder or result, a DataFrame, or a list of these."""
    if isinstance(source, IntensityTable):
        return source
    if isinstance(source, list | tuple):
        return _joined([read_intensities(one) for one in source])
    if not isinstance(source, str | os.PathLike):
        if identification.is_result(source):
            return _from_result(source, [])
        return _convert(Columns.from_frame(pd.DataFrame(source)), [])
    path = Path(source)
    result = identification.stored_result(path)
    with naming(path):
        return (
            _from_result(result, result.inputs) if result else _convert(read_export(path), [path])
        )


def _from_result(result: Any, inputs: list[Path]) -> IntensityTable:
    table, unwanted = identification.peptides_of(result)
    return replace(_convert(table, inputs, unwanted), layout=identification.NAME)


def _joined(tables: Sequence[IntensityTable]) -> IntensityTable:
    if len(tables) == 1:
        return tables[0]
    if not tables:
        raise InputError("no table was given")
    parts = [t.rows.assign(spectrum=f"{n}/" + t.rows.spectrum) for n, t in enumerate(tables, 1)]
    return IntensityTable(
        pd.concat(parts, ignore_index=True),
        ", ".join(dict.fromkeys(table.layout for table in tables)),
        sum((table.dropped for table in tables), Counter()),
        [path for table in tables for path in table.inputs],
    )


def _convert(
    table: Columns, inputs: list[Path], also_unwanted: Mapping[str, pd.Series] | None = None
) -> IntensityTable:
    export = recognise(table.header)
    if export is None or not table.header.matching(export.intensity):
        raise InputError(f"the table has no column of {'intensities' if export else 'sequences'}")
    sequences = table.text(*export.sequence)
    table = table[(sequences != "") & ~table.text(table.header.keys[0]).str.startswith("#")]
    dropped: Counter[str] = Counter()
    for cause, is_unwanted in {**unwanted_rows(table, export), **(also_unwanted or {})}.items():
        dropped[cause] = int(is_unwanted.loc[table.cells.index].sum())
        table = table[~is_unwanted]
    forms = _forms(table, export)
    dropped["unknown residues or modifications"] = int(forms.sequence.isna().sum())

    rows = pd.concat(_runs(table, export, forms)).dropna(subset="sequence")
    if not export.lists_unseen:
        dropped[NO_INTENSITY] = int((rows.groupby(level=0).intensity.count() == 0).sum())
        rows = rows.dropna(subset="intensity")
        rows = rows.drop_duplicates() if export.precursor else rows
        rows = rows.groupby(COLUMNS[:-1], sort=False).intensity.sum().reset_index()  # charge states
    if not rows.intensity.count():
        causes = "".join(f"; {count} rows dropped: {cause}" for cause, count in (+dropped).items())
        raise InputError(f"no peptide has an intensity{causes}")
    return IntensityTable(rows[COLUMNS].reset_index(drop=True), export.name, +dropped, inputs)


def _runs(table: Columns, export: ExportFormat, forms: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows once for each column of intensities."""
    rows = forms.assign(
        protein=table.text(*export.protein), precursor=table.text(*export.precursor)
    )
    run, positions = table.text(*export.run), table.header.matching(export.intensity)
    for at in positions:
        intensity = table.numbers(at, "intensity")
        if (faulty := np.isinf(intensity) | (intensity < 0)).any():
            line, value = rows.index[faulty.argmax()], intensity[faulty.argmax()]
            raise InputError(
                f"line {line}: {value:g} is no intensity; give linear values, not logs"
            )
        name = re.sub(r"(?i)^intensity[ _]| intensity$", "", str(table.cells.columns[at]).strip())
        yield rows.assign(
            spectrum=(run + f" {name}").str.lstrip() if len(positions) > 1 else run,
            intensity=np.where(intensity > 0, intensity, np.nan),
        )


def _forms(table: Columns, export: ExportFormat) -> pd.DataFrame:
    """Sequence and modifications as we write them. In an export, NaN where they are unknown."""
    sequences, counted = table.text(*export.sequence), table.text("modifications")
    if export.notation and len(sequences):
        sequences = export.notation(sequences, counted)
    counted = counted if export.lists_unseen else ""
    codes, distinct = pd.factorize(sequences + "\n" + counted)
    texts, listed = ([text.partition("\n")[side] for text in distinct] for side in (0, 2))

    def describe(first: int, last: int) -> pd.DataFrame:
        """Halves a range until each faulty peptide stands alone."""
        try:
            forms = describe_forms(parse_forms(texts[first:last], listed[first:last]))
            return pd.DataFrame(forms, range(first, last), dtype=str)
        except PeptideError as error:
            if export.lists_unseen:
                line = sequences.index[np.argmax(codes == error.index)]
                raise InputError(f"line {line}: {error}") from None
        if last - first == 1:
            return describe(first, first)
        return pd.concat(
            [describe(first, (first + last) // 2), describe((first + last) // 2, last)]
        )

    return describe(0, len(distinct)).reindex(codes).set_axis(sequences.index)

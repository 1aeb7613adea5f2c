"""Reads measured peptide intensities into one form, and says what was dropped on the way."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.files import naming
from ...peptides.notation import PeptideError, describe_forms, parse_forms
from .columns import Columns, intensity_positions, read_export, recognise
from .layouts import IDENTIFY, UNWANTED, Layout

MOST_Q_VALUE = 0.01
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
        table = pd.DataFrame(getattr(source, "peptides", source)).reset_index(drop=True)
        return _convert(Columns(table.set_axis(table.index + 2)), [])
    path = Path(source, "peptides.tsv") if Path(source).is_dir() else Path(source)
    with naming(path):
        return _convert(read_export(path), [path])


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


def _convert(table: Columns, inputs: list[Path]) -> IntensityTable:
    layout = recognise(table.keys)
    if layout is None or not intensity_positions(layout, table.keys):
        raise InputError(f"the table has no column of {'intensities' if layout else 'sequences'}")
    sequences = table.text(*layout.sequence)
    table = table[(sequences != "") & ~table.text(table.keys[0]).str.startswith("#")]
    dropped: Counter[str] = Counter()
    for cause, is_unwanted in _unwanted_rows(table, layout).items():
        dropped[cause] = int(is_unwanted.loc[table.cells.index].sum())
        table = table[~is_unwanted]
    forms = _forms(table, layout)
    dropped["unknown residues or modifications"] = int(forms.sequence.isna().sum())

    rows = pd.concat(_runs(table, layout, forms)).dropna(subset="sequence")
    if not layout.lists_unseen:
        dropped["no intensity"] = int((rows.groupby(level=0).intensity.count() == 0).sum())
        rows = rows.dropna(subset="intensity")
        rows = rows.drop_duplicates() if layout.precursor else rows
        rows = rows.groupby(COLUMNS[:-1], sort=False).intensity.sum().reset_index()  # charge states
    if not rows.intensity.count():
        causes = "".join(f"; {count} rows dropped: {cause}" for cause, count in (+dropped).items())
        raise InputError(f"no peptide has an intensity{causes}")
    return IntensityTable(rows[COLUMNS].reset_index(drop=True), layout.name, +dropped, inputs)


def _runs(table: Columns, layout: Layout, forms: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows once for each column of intensities."""
    rows = forms.assign(
        protein=table.text(*layout.protein), precursor=table.text(*layout.precursor)
    )
    run, positions = table.text(*layout.run), intensity_positions(layout, table.keys)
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


def _unwanted_rows(table: Columns, layout: Layout) -> dict[str, pd.Series]:
    protein = table.text(*layout.protein)
    unwanted = {
        cause: table.is_set(*flags) | protein.str.contains(pattern)
        for cause, (flags, pattern) in UNWANTED.items()
    }
    if (at := table.position(layout.q_value)) is not None:
        is_doubtful = table.numbers(at, "q-value") > MOST_Q_VALUE
        unwanted[f"q-value above {MOST_Q_VALUE}"] = pd.Series(is_doubtful, protein.index)
    if layout is IDENTIFY:
        is_matched, is_identified = table.is_set("matched"), table.is_set("identified")
        peak = (table.text("spectrum") + " " + table.text("observedmz")).where(is_identified)
        unwanted["protein not identified"] = ~is_identified
        unwanted["hidden by another peak, or out of range"] = table.is_set("hidden")
        unwanted["peak shared with another peptide"] = is_matched & peak.duplicated(keep=False)
        unwanted["no intensity"] = is_matched & (table.text("intensity") == "")
    return unwanted


def _forms(table: Columns, layout: Layout) -> pd.DataFrame:
    """Sequence and modifications as we write them. In an export, NaN where they are unknown."""
    sequences, counted = table.text(*layout.sequence), table.text("modifications")
    if layout.notation and len(sequences):
        sequences = layout.notation(sequences, counted)
    counted = counted if layout.lists_unseen else ""
    codes, distinct = pd.factorize(sequences + "\n" + counted)
    texts, listed = ([text.partition("\n")[side] for text in distinct] for side in (0, 2))

    def describe(first: int, last: int) -> pd.DataFrame:
        """Halves a range until each faulty peptide stands alone."""
        try:
            forms = describe_forms(parse_forms(texts[first:last], listed[first:last]))
            return pd.DataFrame(forms, range(first, last), dtype=str)
        except PeptideError as error:
            if layout.lists_unseen:
                line = sequences.index[np.argmax(codes == error.index)]
                raise InputError(f"line {line}: {error}") from None
        if last - first == 1:
            return describe(first, first)
        return pd.concat(
            [describe(first, (first + last) // 2), describe((first + last) // 2, last)]
        )

    return describe(0, len(distinct)).reindex(codes).set_axis(sequences.index)

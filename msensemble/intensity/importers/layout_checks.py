"""Refuses a table that its user laid out in a way that would be misread."""

import re
from collections.abc import Collection

import pandas as pd

from ...errors import InputError
from .columns import Columns
from .export_format import ExportFormat
from .runs import PART_OF_PEPTIDE

MEASUREMENT = ["spectrum", "protein", "sequence", "modifications"]
SHARE_OF_REPEATS_IN_RUNS = 0.2  # of the rows of two runs that share 40% of their peptides
_OF_THE_PEPTIDE = ".*(sequence|peptide|modifications?|score|proteins?).*|start|end|component"


def refuse_side_by_side(table: Columns, export: ExportFormat) -> None:
    header = table.header
    for choices in (export.sequence, export.protein):
        if (first := header.position(choices)) is None:
            continue
        same = re.compile(rf"{header.keys_without_units[first]}\d*")
        found = [at for at, key in enumerate(header.keys_without_units) if same.fullmatch(key)]
        if any(not table.text_at(at).equals(table.text_at(first)) for at in found):
            raise InputError(
                f"several columns are called '{header.headings[first]}'; put tables that stand "
                "side by side below each other, with a column 'run'"
            )


def refuse_merged_cells(proteins: pd.Series) -> None:
    """A spreadsheet saves a cell that spans several rows in the first of them."""
    is_empty = proteins == ""
    is_repeated_below = (proteins == proteins.shift())[~is_empty].any()
    if is_empty.any() and not is_empty.iloc[0] and not is_repeated_below:
        raise InputError(
            f"line {is_empty.idxmax()}: proteins seem to be named in their first row only; "
            "fill in the rows below"
        )


def refuse_unnamed_runs(
    table: Columns, rows: pd.DataFrame, read: Collection[int], gaps: pd.Index
) -> None:
    """Where peptides come twice in a run, looks for a sign that it is several runs.

    Args:
        table: The cells.
        rows: For each of its lines, the columns of MEASUREMENT.
        read: The columns that are already accounted for.
        gaps: The lines between the rows that are empty, comments or titles.
    """
    parts = [table.text_at(at) for at in table.header.matching([PART_OF_PEPTIDE])]
    whole = rows.groupby(MEASUREMENT, dropna=False).ngroup()
    if not whole.duplicated().any():
        return
    # Charges and fragments explain a repeat. A time or m/z differs between runs as well.
    parts = [part for part in parts if not part.str.contains(r"[.,]\d").any()]
    measurement = whole.groupby([whole, *parts]).ngroup()
    is_repeat = measurement.duplicated()

    def tells_repeats_apart(names: pd.Series) -> bool:
        is_still_repeat = pd.concat([measurement, names], axis=1).duplicated()
        return 2 * is_still_repeat.sum() < is_repeat.sum()

    for at, key in enumerate(table.header.keys):
        if at in read or re.fullmatch(f"{PART_OF_PEPTIDE}|{_OF_THE_PEPTIDE}", key):
            continue
        names = table.text_at(at)
        is_measured = table.holds_numbers(at) and 2 * names.nunique() > len(names) + 1
        is_in_blocks = (names != names.shift()).sum() == names.nunique()
        are_runs_likely = is_in_blocks or is_repeat.mean() >= SHARE_OF_REPEATS_IN_RUNS
        if are_runs_likely and not is_measured and tells_repeats_apart(names):
            raise InputError(
                f"line {is_repeat.idxmax()} repeats a peptide with another "
                f"'{table.header.headings[at]}'; if that column names runs call it 'run', "
                "and else delete it"
            )
    blocks = pd.Series(gaps.searchsorted(rows.index), rows.index)
    if tells_repeats_apart(blocks):
        raise InputError(
            f"line {is_repeat.idxmax()} repeats a peptide of a block of rows above; "
            "name the blocks in a column 'run'"
        )

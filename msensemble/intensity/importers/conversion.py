"""Turns the cells of one peptide table into a row for each form in each run."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...errors import InputError
from ...peptides.notation import PeptideError, describe_forms, parse_forms
from . import plain
from .columns import Columns
from .export_format import ExportFormat
from .formats import recognise
from .layout_checks import (
    MEASUREMENT,
    refuse_merged_cells,
    refuse_side_by_side,
    refuse_unnamed_runs,
)
from .runs import PART_OF_PEPTIDE, joined_names, run_columns, with_heavy_channel
from .scale import BASES, as_linear, declared_scale
from .unwanted import (
    CONTAMINANT_FLAGS,
    DECOY_FLAGS,
    NO_INTENSITY,
    doubtful_values,
    is_total,
    unwanted_rows,
)

_NO_NAME = ("null", "NA", "#N/A", "nan", "NaN")
_UNMODIFIED = ("unmodified", "none", "-", "na", "null")


class Conversion:
    """One table on its way. Each step takes rows out of `table` and counts them in `dropped`."""

    def __init__(self, table: Columns, scale: str | None) -> None:
        export = recognise(table.header)
        if export is None:
            raise InputError("the table has no column of sequences")
        self.table, self.export, self.scale = table, export, scale
        self.dropped: Counter[str] = Counter()
        self.notes: list[str] = []

    def rows(self, also_unwanted: Mapping[str, pd.Series]) -> pd.DataFrame:
        """The columns of MEASUREMENT, and the intensity."""
        export = self.export
        if export.is_laid_out_by_user:
            refuse_side_by_side(self.table, export)
        gaps = self._keep_peptide_rows()
        if self.table.cells.empty:
            raise InputError("no row of the table has a sequence")
        columns = self._intensity_columns()
        if export is plain.TABLE:
            refuse_merged_cells(self.table.text(*export.protein))
        for cause, is_unwanted in {**unwanted_rows(self.table, export), **also_unwanted}.items():
            self._drop(is_unwanted, cause)
        rows = _forms(self.table, export)
        self._drop(rows.sequence.isna(), "unknown residues or modifications")
        rows = self._with_runs_and_proteins(rows.loc[self.table.cells.index])
        if export.is_laid_out_by_user:
            self._account_for_columns(rows, columns, gaps)
        intensities = self._intensities(columns)
        self._drop(_is_total_of_runs(rows.spectrum, intensities), "totals")
        intensities = intensities.loc[self.table.cells.index]
        rows = self._one_for_each_run(rows, self._without_doubtful(intensities))
        if not rows.intensity.count():
            causes = "".join(f"; {n} rows dropped: {why}" for why, n in (+self.dropped).items())
            raise InputError(f"no peptide has an intensity{causes}")
        return rows.reset_index(drop=True)

    def _drop(self, is_unwanted: pd.Series, cause: str) -> None:
        if count := int(is_unwanted.loc[self.table.cells.index].sum()):
            self.dropped[cause] += count
            self.table = self.table[~is_unwanted]

    def _keep_peptide_rows(self) -> pd.Index:
        """Leaves out empty rows, comments and totals. Gives the lines that had no peptide."""
        table, export = self.table, self.export
        sequences = table.first_filled(*export.sequence)
        is_comment = table.text_at(0).str.startswith("#") & (table.text_at(0) != "#N/A")
        has_none = is_comment | (sequences == "")
        blank = table[has_none]
        is_empty = has_none.copy()
        is_empty[has_none] = np.all([blank.text_at(at) == "" for at in range(len(table.header))], 0)
        self.table = table[~is_empty]
        self._drop(is_comment, "comments, which start with #")
        totals = is_total(sequences) | (is_total(table.text_at(0)) & has_none)
        self._drop(totals | (table.text(*export.protein).str.lower() == "total"), "totals")
        self._drop(has_none, "no sequence")
        return has_none.index[has_none]

    def _intensity_columns(self) -> dict[int, str]:
        """Their positions, each with the name of its run."""
        table, export = self.table, self.export
        if export is not plain.TABLE:
            columns = export.intensity(table.header)
        else:
            columns = plain.measured_columns(table)
        if not columns:
            kind = f", for one of {export.name}" if export.signature else ""
            raise InputError(f"the table has no column of intensities{kind}")
        if len(set(columns.values())) < len(columns):  # as files of one name in two folders are
            columns = {at: table.header.headings[at] for at in columns}
        if repeated := [name for name, n in Counter(columns.values()).items() if n > 1]:
            raise InputError(f"several columns are called '{repeated[0]}'; name each one's run")
        return columns

    def _with_runs_and_proteins(self, forms: pd.DataFrame) -> pd.DataFrame:
        table, export = self.table, self.export
        proteins = table.text(*export.protein)
        rows = forms.assign(
            spectrum=export.runs(table) if export.runs else table.text(*export.run),
            protein=proteins.mask(proteins.isin(_NO_NAME), ""),
        )
        return rows.assign(spectrum=with_heavy_channel(rows))[MEASUREMENT]

    def _account_for_columns(
        self, rows: pd.DataFrame, intensities: Mapping[int, str], gaps: pd.Index
    ) -> None:
        table, export, header = self.table, self.export, self.table.header
        keys = [*export.sequence, *export.run, *export.precursor, *export.also_reads]
        keys += [*DECOY_FLAGS, *CONTAMINANT_FLAGS, *(run_columns(table) if export.runs else ())]
        found = [header.position(export.protein), *(header.position([key]) for key in keys)]
        read = {at for at in found if at is not None} | set(intensities)
        for pattern in (*export.q_values, PART_OF_PEPTIDE):
            read.update(header.matching([pattern]))
        if export.precursor:
            self._refuse_differing_repeats(rows, intensities)
        else:
            refuse_unnamed_runs(table, rows, read, gaps)
        unread = [name for at, name in enumerate(header.headings) if name and at not in read]
        if export is plain.TABLE and unread:
            self.notes.append(f"Passed over columns: {', '.join(unread)}")

    def _precursors(self) -> list[pd.Series]:
        return [self.table.text(key) for key in self.export.precursor if self.table.has(key)]

    def _refuse_differing_repeats(self, rows: pd.DataFrame, intensities: Mapping[int, str]) -> None:
        """The rows of a precursor's fragments all give its total. If not, a column is missing."""
        values = self.table.text_at(next(iter(intensities)))
        by_precursor = values.groupby([*(rows[name] for name in MEASUREMENT), *self._precursors()])
        if (differs := by_precursor.transform("first") != values).any():
            raise InputError(
                f"line {differs.idxmax()} repeats a peptide with another intensity; add the run's "
                "name, the modified sequence, the charge and the label to the report"
            )

    def _intensities(self, columns: Mapping[int, str]) -> pd.DataFrame:
        """Linear, with a column for each run."""
        table, scale = self.table, self.scale
        if scale is None and self.export is plain.TABLE:
            scale = declared_scale([table.header.headings[at] for at in columns])
        if scale in BASES:
            self.notes.append(f"Took the values for {scale} intensities")
        values = table.numbers(list(columns), "intensity", are_small=scale in BASES)
        values = as_linear(values, scale, table.cells.index)
        if scale not in BASES:
            table.refuse_doubtful_points(list(columns))
        return pd.DataFrame(values, table.cells.index, list(columns.values()))

    def _without_doubtful(self, intensities: pd.DataFrame) -> pd.DataFrame:
        """Drops the rows that fail a q-value. One that fails in only some runs is unseen there."""
        fails = np.zeros(intensities.shape, bool)
        for cause, doubtful in doubtful_values(self.table, self.export, list(intensities)).items():
            fails |= doubtful
            self._drop(pd.Series(fails.all(axis=1), intensities.index), cause)
        if count := intensities.where(fails)[~fails.all(axis=1)].count().sum():
            self.notes.append(f"Dropped intensities for their own run's q-value: {count:,}")
        return intensities.mask(fails).loc[self.table.cells.index]

    def _one_for_each_run(self, rows: pd.DataFrame, intensities: pd.DataFrame) -> pd.DataFrame:
        export = self.export
        if not export.lists_unseen:
            self._drop(intensities.isna().all(axis=1), NO_INTENSITY)
        rows, intensities = (part.loc[self.table.cells.index] for part in (rows, intensities))
        if export.precursor:
            keys = [rows[name] for name in MEASUREMENT]
            by_precursor = intensities.groupby([*keys, *self._precursors()], sort=False)
            is_first = by_precursor.cumcount() == 0
            self._drop(~is_first, "repeats of a precursor's intensity")
            rows, intensities = rows[is_first], by_precursor.transform("max")[is_first]
        long = pd.concat(
            rows.assign(
                spectrum=joined_names(rows.spectrum, run if intensities.shape[1] > 1 else ""),
                intensity=values,
            )
            for run, values in intensities.items()
        )
        if not export.lists_unseen:
            long = long.dropna(subset="intensity")
        elif not self.table.header.matching([PART_OF_PEPTIDE]):
            if count := rows.duplicated().sum():
                self.notes.append(f"Kept rows that repeat a peptide of their run: {count:,}")
            return long
        # Charge states, fragments and fractions add up.
        return long.groupby(MEASUREMENT, sort=False).intensity.sum(min_count=1).reset_index()


def _is_total_of_runs(runs: pd.Series, intensities: pd.DataFrame) -> pd.Series:
    """A run may be called "Total", as a total lysate is. So its values must be the others' sum."""
    is_so_named, values = is_total(runs), intensities.sum(axis=1)
    return is_so_named & np.isclose(values[is_so_named].sum(), values[~is_so_named].sum(), 1e-3)


def _forms(table: Columns, export: ExportFormat) -> pd.DataFrame:
    """Sequence and modifications as we write them. In an export, NaN where they are unknown."""
    sequences = table.first_filled(*export.sequence)
    if export.notation and len(sequences):
        sequences = export.notation(sequences, table)
    counted = table.text(*plain.MODIFICATIONS) if export.lists_unseen else table.text()
    counted = counted.mask(counted.str.lower().isin(_UNMODIFIED), "")
    codes, distinct = pd.MultiIndex.from_arrays([sequences, counted]).factorize()
    texts, listed = (distinct.get_level_values(side).tolist() for side in (0, 1))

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

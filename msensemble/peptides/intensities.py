"""Measured peptide intensities, and the targets that a predictor learns from them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from .notation import describe_forms, parse_forms
from .sequences import Peptides


@dataclass(frozen=True)
class TrainingSet:
    """One row for each distinct form."""

    peptides: Peptides
    log_intensity: Floats  # relative to the protein's other peptides; NaN if never measured
    seen_share: Floats  # of the spectra that hold its protein
    group: Ints  # its protein; no fold splits a group

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """Needs sequence and intensity; uses modifications, protein and spectrum if present.

        A row with no intensity, or 0, is a peptide that was looked for and not seen.
        """
        table = pd.DataFrame(table).rename(columns=lambda name: str(name).strip().lower())
        if missing := {"sequence", "intensity"} - set(table):
            raise InputError(f"the table has no column '{min(missing)}'")
        text = table.reindex(columns=["modifications", "protein", "spectrum"]).astype(object)
        text = text.fillna("").astype(str).reset_index(drop=True)
        peptides = parse_forms(table.sequence, text.modifications)
        rows = text.assign(**describe_forms(peptides), intensity=_intensities(table.intensity))

        rows["seen"] = rows.intensity > 0
        rows["log"] = np.log(rows.intensity.where(rows.seen))
        samples = rows.groupby(["spectrum", "protein"]).log
        # A protein's only peptide says nothing of how it compares with others.
        rows["log"] = (rows.log - samples.transform("mean")).where(samples.transform("count") > 1)
        rows["group"] = pd.factorize(rows.protein if rows.protein.nunique() > 1 else rows.sequence)[
            0
        ]
        forms = (
            rows.reset_index()
            .groupby(["sequence", "modifications"])
            .agg({"index": "first", "log": "mean", "seen": "mean", "group": "first"})
        )
        return cls(
            peptides[forms["index"].to_numpy()],
            forms.log.to_numpy(),
            forms.seen.to_numpy(),
            forms.group.to_numpy(),
        )

    def __getitem__(self, rows: Bools) -> Self:
        return type(self)(
            self.peptides[rows], self.log_intensity[rows], self.seen_share[rows], self.group[rows]
        )

    @property
    def is_measured(self) -> Bools:
        return ~np.isnan(self.log_intensity)


def _intensities(column: pd.Series) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    faulty = (np.isnan(values) & column.notna().to_numpy()) | np.isinf(values) | (values < 0)
    if faulty.any():
        row = int(faulty.argmax())
        raise InputError(
            f"row {row + 1}: the intensity '{column.iloc[row]}' is not a linear intensity, "
            "a number of at least 0"
        )
    return values

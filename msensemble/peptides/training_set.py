"""The targets that a predictor learns from measured intensities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..learn.resampling import grouped_folds
from .intensity_tables import read_intensities
from .notation import parse_forms
from .sequences import Peptides

N_FOLDS = 5


@dataclass(frozen=True)
class TrainingSet:
    """One row for each distinct form."""

    peptides: Peptides
    log_intensity: Floats  # relative to the protein's other peptides; NaN if never measured
    seen_share: Floats  # of the spectra that hold its protein
    group: Ints  # its protein; no fold splits a group

    @classmethod
    def from_table(cls, source: Any) -> Self:
        """From whatever `read_intensities` takes."""
        rows = read_intensities(source).rows
        rows = rows.assign(seen=rows.intensity.notna(), log=np.log(rows.intensity))
        samples = rows.groupby(["spectrum", "protein"]).log
        # A protein's only peptide says nothing of how it compares with others.
        rows["log"] = (rows.log - samples.transform("mean")).where(samples.transform("count") > 1)
        owner = rows.protein if rows.protein.nunique() >= N_FOLDS else rows.sequence
        # All forms of a peptide go to one protein, even where two proteins share it.
        rows["group"] = pd.factorize(owner.groupby(rows.sequence).transform("first"), sort=True)[0]
        forms = rows.groupby(["sequence", "modifications"], as_index=False).agg(
            {"log": "mean", "seen": "mean", "group": "first"}
        )
        peptides = parse_forms(forms.sequence, forms.modifications)
        return cls(peptides, *(forms[name].to_numpy() for name in ("log", "seen", "group")))

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, rows: Bools) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def is_measured(self) -> Bools:
        return ~np.isnan(self.log_intensity)

    def folds(self, n_folds: int = N_FOLDS) -> list[Bools]:
        """The rows of each fold that has any."""
        fold = grouped_folds(self.group, n_folds)
        return [fold == number for number in np.unique(fold)]

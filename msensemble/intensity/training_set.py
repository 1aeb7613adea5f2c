"""The targets that a predictor learns from measured intensities."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Bools, Floats, Ints
from ..io.files import as_paths
from ..learn.resampling import grouped_folds
from ..peptides.fasta import read_fasta
from ..peptides.notation import parse_forms
from ..peptides.sequences import Peptides
from ..plugin.registry import resolve
from .importers import identification
from .importers.tables import read_intensities
from .training_options import DEFAULT_ENZYME, DEFAULT_FEATURES
from .unseen import DetectedProteins

N_FOLDS = 5
FEWEST_GROUPS = 2


@dataclass(frozen=True)
class TrainingSet:
    """One row for each distinct form."""

    forms: pd.MultiIndex  # sequence and modifications
    peptides: Peptides
    log_intensity: Floats  # relative to the protein's other peptides; NaN if never measured
    has_intensity: Bools  # in any run, even as the only peptide of its protein
    seen_share: Floats  # of the spectra that hold its protein; NaN if its like was not looked for
    seen_target: Floats  # what the detector learns: that share, less any luck of its protein
    group: Ints  # its protein; no fold splits a group
    # Each centred log intensity, with its form's row and its sample: one protein in one run.
    measurements: pd.DataFrame

    @classmethod
    def from_table(cls, source: Any, fasta: Any = None, enzyme: Any = DEFAULT_ENZYME) -> Self:
        """From whatever `read_intensities` takes. A FASTA adds flanks and unseen peptides."""
        table = read_intensities(source)
        if not fasta:
            return cls.from_rows(table.rows)
        detected = DetectedProteins.find(table.rows.sequence, read_fasta(as_paths(fasta)), enzyme)
        # Our own search lists its unseen peptides, and knows which of them a peak may hide.
        is_complete = identification.NAME in table.layout
        candidates = None if is_complete else detected.candidates(table.rows)
        return cls.from_rows(table.rows, candidates).within(detected)

    @classmethod
    def from_rows(cls, rows: pd.DataFrame, candidates: pd.DataFrame | None = None) -> Self:
        """From an `IntensityTable`'s rows. If there are candidates, only they teach detection."""
        seen = rows.intensity.notna().astype(float) if candidates is None else np.nan
        rows = rows.assign(seen=seen, seen_target=seen, log=np.log(rows.intensity))
        samples = rows.groupby(["spectrum", "protein"]).log
        rows["sample"] = samples.ngroup()
        # A protein's only peptide says nothing of how it compares with others.
        rows["log"] = (rows.log - samples.transform("mean")).where(samples.transform("count") > 1)
        if candidates is not None:
            names = "\n" + candidates.protein.astype(str)  # unlike any name in a table
            added = candidates.assign(protein=names, modifications="", sample=-1)
            rows = pd.concat([rows, added], ignore_index=True)
        rows["group"] = _groups(rows)
        by_form = rows.groupby(["sequence", "modifications"])
        forms = by_form.agg(
            {"log": "mean", "seen": "mean", "seen_target": "mean", "group": "first"}
        )
        return cls(
            forms.index,
            parse_forms(*(forms.index.get_level_values(level) for level in (0, 1))),
            forms.log.to_numpy(),
            by_form.intensity.count().to_numpy() > 0,
            forms.seen.to_numpy(),
            forms.seen_target.to_numpy(),
            forms.group.to_numpy(),
            rows.assign(form=by_form.ngroup())[["form", "sample", "log"]].dropna(),
        )

    def within(self, detected: DetectedProteins) -> Self:
        return replace(self, peptides=detected.place(self.peptides))

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, rows: Bools) -> Self:
        *columns, measurements = vars(self).values()
        kept = measurements[rows[measurements.form]]
        kept = kept.assign(form=(np.cumsum(rows) - 1)[kept.form])
        return type(self)(*(column[rows] for column in columns), measurements=kept)  # type: ignore[misc]

    @property
    def is_measured(self) -> Bools:
        return ~np.isnan(self.log_intensity)

    @property
    def is_candidate(self) -> Bools:
        """The rows that say whether a peptide shows."""
        return ~np.isnan(self.seen_share)

    def folds(self) -> list[Bools]:
        """The rows of each fold. Proteins with measured peptides are spread evenly."""
        has_measured = np.isin(self.group, self.group[self.is_measured])
        fold = np.empty(len(self), int)
        for part in (has_measured, ~has_measured):
            fold[part] = grouped_folds(self.group[part], N_FOLDS)
        return [fold == number for number in np.unique(fold)]


class TrainingArrays(NamedTuple):
    X: Floats
    y: Floats
    groups: Ints
    names: list[str]


def training_arrays(table: Any, features: str = DEFAULT_FEATURES) -> TrainingArrays:
    """Measured peptides as plain arrays, for scikit-learn's searches or a learner of your own.

    Args:
        table: Measured intensities, as `PeakIntensityPredictor.fit` takes them.
        features: The feature extractor, as "name" or "name(option=value)".

    Returns:
        A named tuple. `X` has shape (peptides, features), and `names` names its columns. `y` is
        each peptide's log intensity less its protein's mean. `groups` numbers the proteins, joined
        where they share a peptide: folds must not split a group.

    Example:
        >>> from msensemble import identify, training_arrays
        >>> result = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> X, y, groups, names = training_arrays(result, "heur")
        >>> X.shape == (len(y), 18)
        True
    """
    extractor, data = resolve("feature extractor", features), TrainingSet.from_table(table)
    data = data[data.is_measured]
    X = extractor.transform(data.peptides)
    return TrainingArrays(X, data.log_intensity, data.group, list(extractor.names))


def _groups(rows: pd.DataFrame) -> Ints:
    """Proteins, joined where they share a peptide. With only one, each peptide alone."""
    sequence, sequences = pd.factorize(rows.sequence, sort=True)
    protein = len(sequences) + pd.factorize(rows.protein.mask(rows.protein == "", rows.sequence))[0]
    links = coo_array((np.ones(len(rows)), (sequence, protein)), (protein.max() + 1,) * 2)
    group = connected_components(links)[1][sequence]
    return group if len(np.unique(group[rows.log.notna()])) >= FEWEST_GROUPS else sequence

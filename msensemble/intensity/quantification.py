"""Protein amounts from peptide intensities."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, unknown_name
from ..io.files import PathLike, as_paths, naming, read_text
from ..io.table_reader import read_columns
from ..peptides.digestion import Digestion, protein_parts
from ..peptides.fasta import read_fasta
from .importers.tables import IntensityTable, read_intensities
from .predictor import PeakIntensityPredictor, as_model
from .training import Training
from .training_options import TrainingOptions
from .training_set import N_FOLDS, TrainingSet

METHODS = ("corrected", "top3", "ibaq")
IBAQ_LENGTHS = (6, 30)  # Schwanhäusser et al. 2011
FEWEST_TO_CORRECT = 100  # measured peptides; a model of fewer would add more noise than it removes
FEWEST_FOR_SLOPE = 4  # standards
LEAST_SPAN_FOR_SLOPE = 10  # their range, as a factor
STANDARD_HEADINGS = {
    "protein": ["protein", "accession", "proteinid", "id", "name"],
    "amount": ["amount", "knownamount", "fmol", "pmol", "concentration", "quantity"],
}


def quantify(
    table: Any,
    fasta: PathLike | Iterable[PathLike] = (),
    standards: PathLike | Mapping[str, float] | None = None,
    *,
    method: str = "corrected",
    model: PathLike | PeakIntensityPredictor | None = None,
    enzyme: str = "Trypsin",
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Estimates how much of each protein there is, from the intensities of its peptides.

    `corrected` is the summed intensity of a protein's peptides over the sum predicted for them.
    The predictions come from `model` if it did not see the protein, and else from a model of the
    table's other proteins; with neither, `is_corrected` is False and all peptides count alike.

    Args:
        table: Peptide intensities with their proteins: a file, a DataFrame, a result of `identify`
            or its folder, or a list of these.
        fasta: The protein sequences, which iBAQ needs.
        standards: Known amounts by protein, or a file with the columns protein and amount. No
            model that is fitted here is trained on these proteins.
        method: The measure that the standards calibrate: "corrected", "top3" or "ibaq".
        model: A predictor, its file, or the name of a shipped one.
        enzyme: Decides which peptides iBAQ counts as observable.
        n_jobs: The number of threads; -1 is one for each core.

    Returns:
        A row for each protein in each run, with the columns `spectrum`, `protein`, `peptides`
        (their number), `top3`, `corrected` and `is_corrected`. A FASTA adds `ibaq`. Standards add
        `known_amount` and `amount`, which is `method` on their scale.

    Raises:
        InputError: If an input cannot be read, or shares no protein with the table.

    Example:
        >>> import pandas as pd
        >>> from msensemble import quantify
        >>> table = pd.DataFrame(
        ...     {
        ...         "protein": ["albumin", "albumin", "lysozyme"],
        ...         "sequence": ["LVNELTEFAK", "YLYEIAR", "FESNFNTQATNR"],
        ...         "intensity": [300, 500, 100],
        ...     }
        ... )
        >>> quantify(table, standards={"albumin": 20}, method="top3").amount.round(1).tolist()
        [20.0, 5.0]
    """
    if (method := method.lower()) not in METHODS:
        raise unknown_name("method", method, METHODS)
    databases = as_paths(fasta)
    if method == "ibaq" and not databases:
        raise InputError("iBAQ needs a FASTA file")
    known = _read_standards(standards)
    intensities = read_intensities(table)
    if not (intensities.rows.protein != "").any():
        raise InputError("the table has no column of proteins")
    rows = intensities.rows.dropna(subset="intensity").query("protein != ''")
    amounts = {protein: _look_up(protein, known) for protein in rows.protein.unique()}
    is_standard = rows.protein.map(amounts).notna()
    rows = rows.assign(predicted=_predicted(intensities, rows, is_standard, model, n_jobs))
    rows["expected"] = np.exp(rows.predicted.fillna(0))

    key = ["spectrum", "protein"]
    by_peptide = rows.groupby([*key, "sequence"]).intensity.sum().sort_values(ascending=False)
    by_protein = rows.groupby(key)
    total = by_protein.intensity.sum()
    result = pd.DataFrame(
        {
            "peptides": by_peptide.groupby(key).size(),
            "top3": by_peptide.groupby(key).head(3).groupby(key).mean(),
            "corrected": total / by_protein.expected.sum(),
            "is_corrected": by_protein.predicted.count() > 0,
        }
    ).reset_index()
    if databases:
        counts = _observable_peptides(databases, enzyme)
        divisors = result.protein.map({protein: _look_up(protein, counts) for protein in amounts})
        if divisors.isna().all():
            raise InputError(
                f"no protein of the table, such as {rows.protein.iloc[0]}, is in the FASTA"
            )
        result.insert(4, "ibaq", total.to_numpy() / divisors)
    if standards is not None:
        result["known_amount"] = result.protein.map(amounts)
        if result.known_amount.isna().all():
            raise InputError(f"no standard, such as {next(iter(known))}, is in the table")
        result["amount"] = np.nan
        for _, run in result.groupby("spectrum"):
            result.loc[run.index, "amount"] = calibrated(
                run[method].to_numpy(), run.known_amount.to_numpy()
            )
    return result


def calibrated(signal: Floats, known: Floats) -> Floats:
    """Amounts by a line in logs through the standards, which are where `known` is not NaN."""
    x, y = np.log(signal), np.log(known)
    usable = np.isfinite(x + y)
    if not usable.any():
        return np.full(len(signal), np.nan)
    spans = min(np.ptp(x[usable]), np.ptp(y[usable]))
    slope = 1.0
    if usable.sum() >= FEWEST_FOR_SLOPE and spans >= np.log(LEAST_SPAN_FOR_SLOPE) - 1e-9:
        slope = np.polyfit(x[usable], y[usable], 1)[0]
    if slope <= 0:
        raise InputError("the standards' intensities fall as their amounts rise")
    return np.exp(slope * (x - x[usable].mean()) + y[usable].mean())


def _predicted(
    intensities: IntensityTable,
    rows: pd.DataFrame,
    is_standard: pd.Series,
    model: PathLike | PeakIntensityPredictor | None,
    n_jobs: int | None,
) -> Floats:
    """Log intensities for the rows, each from a model that saw no peptide of its protein."""
    data = TrainingSet.from_table(intensities)
    form = data.forms.get_indexer(pd.MultiIndex.from_frame(rows[["sequence", "modifications"]]))
    predicted = np.full(len(data), np.nan)
    if model is not None:
        given = as_model(model)
        is_new = ~given.domain.knows_group(data.peptides, data.group)
        predicted[is_new] = given.predict(data.peptides[is_new], ["intensity"], n_jobs)[0]
    teaches = ~np.isin(data.group, data.group[form[is_standard]]) & data.is_measured
    is_enough = (
        teaches.sum() >= FEWEST_TO_CORRECT
        and min(rows.protein[~is_standard].nunique(), len(np.unique(data.group[teaches])))
        >= N_FOLDS
    )
    if is_enough and np.isnan(predicted[form]).any():
        training = Training(data, TrainingOptions(unseen="ignored"), None, n_jobs)
        own = training.cross_fit(lambda fold: training.predict_held_out(fold, teaches))
        predicted = np.where(np.isnan(predicted), own, predicted)
    return predicted[form]


def _look_up(group: str, values: Mapping[str, float]) -> float:
    """By a group's name, or by the first of its members or accessions that is there."""
    names = [group, *re.split(r"\s*[;,]\s*", group)]
    names += [field for name in names[1:] for field in name.split("|")[:2]]
    return next((values[name] for name in names if name in values), np.nan)


def _observable_peptides(fasta: list[Path], enzyme: str) -> dict[str, float]:
    proteins = read_fasta(fasta)
    digestion = Digestion(enzyme, 0, (), (), methionine_loss=False, mass_range=(300, 6000))
    counts = np.zeros(len(proteins))
    for part in protein_parts(proteins):
        digest = digestion.digest(proteins, part)
        lengths = digest.peptides.lengths
        fits = (lengths >= IBAQ_LENGTHS[0]) & (lengths <= IBAQ_LENGTHS[1])
        np.add.at(counts, digest.protein[fits], 1)
    return {proteins.accession(i): max(count, 1) for i, count in enumerate(counts)}


def _read_standards(source: PathLike | Mapping[str, float] | None) -> dict[str, float]:
    if source is None:
        return {}
    if not isinstance(source, str | os.PathLike):
        return _checked_standards(list(source.items()))
    with naming(source):
        table = read_columns(read_text(Path(source)), STANDARD_HEADINGS)
        if table is None or set(table.columns) != set(STANDARD_HEADINGS):
            raise InputError("standards need the columns protein and amount")
        return _checked_standards(
            list(zip(table.columns["protein"], table.numbers("amount"), strict=True))
        )


def _checked_standards(pairs: list[tuple[str, float]]) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for protein, amount in pairs:
        if not 0 < amount < np.inf:
            raise InputError(f"the amount of the standard '{protein}' must be a number above 0")
        if amounts.setdefault(protein, amount) != amount:
            raise InputError(f"the standard '{protein}' has two different amounts")
    if not amounts:
        raise InputError("there is no standard")
    return amounts

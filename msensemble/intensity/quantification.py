"""Protein amounts from peptide intensities."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, unknown_name
from ..io.files import PathLike, as_paths
from ..peptides.digestion import Digestion, protein_parts
from ..peptides.fasta import read_fasta
from .importers.standards import read_standards
from .importers.tables import IntensityTable, read_intensities
from .predictor import PeakIntensityPredictor, as_model
from .training import Training
from .training_options import TrainingOptions
from .training_set import N_FOLDS, TrainingSet

METHODS = ("corrected", "top3", "ibaq", "mean")
IBAQ_LENGTHS = (6, 30)  # Schwanhäusser et al. 2011
FEWEST_TO_CORRECT = 100  # measured peptides; a model of fewer would add more noise than it removes
FEWEST_FOR_SLOPE = 4  # standards
LEAST_SPAN_FOR_SLOPE = 10  # their range, as a factor
# Of the proteins and of the peptides. On each public set of which a model covered less, amounts
# were better without it.
LEAST_SHARE_COVERED = 0.5
_DATABASES = ("sp", "tr", "gi", "ref", "gb", "")  # the parts of a name that name no protein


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
    table's other proteins; with neither, `is_corrected` is False and it is the plain `mean`. A
    `model` that saw more than half of the proteins, or those of most peptides, is not used.

    Args:
        table: Peptide intensities with their proteins: a file, a DataFrame, a result of `identify`
            or its folder, a list of these, or what `read_intensities` gives.
        fasta: The protein sequences, which iBAQ needs.
        standards: Known amounts by protein, or a file with the columns protein and amount. No
            model that is fitted here is trained on these proteins.
        method: The measure that the standards calibrate: "corrected", "top3", "ibaq" or "mean".
        model: A predictor, its file, or the name of a shipped one.
        enzyme: Decides which peptides iBAQ counts as observable.
        n_jobs: The number of threads; -1 is one for each core.

    Returns:
        A row for each protein in each run, with the columns `spectrum`, `protein`, `peptides`
        (their number), `top3`, `corrected`, `is_corrected` and `mean`. A FASTA adds `ibaq`.
        Standards add `known_amount` and `amount`, which is `method` on their scale. Its
        `attrs["notes"]` say what could not be used, a sentence each.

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
    known = {} if standards is None else read_standards(standards)
    intensities = read_intensities(table)
    measured = intensities.rows.dropna(subset="intensity")
    rows = measured.query("protein != ''")
    if rows.empty:
        raise InputError("the table has no column of proteins")
    proteins = rows.protein.unique()
    amounts, notes = _known_amounts(proteins, known) if known else ({}, [])
    if len(rows) < len(measured):
        notes.append(f"Left out intensities that have no protein: {len(measured) - len(rows):,}")

    predicted, of_model = _predicted(intensities, rows, rows.protein.isin(amounts), model, n_jobs)
    result = _measures(rows.assign(predicted=predicted))
    notes += of_model
    if databases:
        divisors = _observable_peptides(proteins, databases, enzyme)
        if not divisors:
            raise InputError(f"no protein of the table, such as {proteins[0]}, is in the FASTA")
        if n_absent := len(proteins) - len(divisors):
            notes.append(f"Proteins that are not in the FASTA, and have no iBAQ: {n_absent:,}")
        result.insert(4, "ibaq", result["mean"] * result.peptides / result.protein.map(divisors))
    if amounts:
        result["known_amount"] = result.protein.map(amounts).astype(float)
        result["amount"] = np.nan
        for _, run in result.groupby("spectrum"):
            result.loc[run.index, "amount"] = calibrated(
                run[method].to_numpy(), run.known_amount.to_numpy()
            )
    result["mean"] = result.pop("mean")  # last, for programs that count columns
    result.attrs["notes"] = notes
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


def _measures(rows: pd.DataFrame) -> pd.DataFrame:
    """For each protein in each run. `rows` has the `predicted` log intensity of each form."""
    key = ["spectrum", "protein"]
    by_peptide = rows.groupby([*key, "sequence"]).intensity.sum().sort_values(ascending=False)
    by_protein = by_peptide.groupby(key)
    forms = rows.drop_duplicates([*key, "sequence", "modifications"])
    expected = forms.assign(expected=np.exp(forms.predicted)).groupby(key).expected.sum(min_count=1)
    measures = {
        "peptides": by_protein.size(),
        "top3": by_protein.head(3).groupby(key).mean(),
        "corrected": (by_protein.sum() / expected).fillna(by_protein.mean()),
        "is_corrected": expected.notna(),
        "mean": by_protein.mean(),
    }
    return pd.DataFrame(measures).reset_index()


def _predicted(
    intensities: IntensityTable,
    rows: pd.DataFrame,
    is_standard: pd.Series,
    model: PathLike | PeakIntensityPredictor | None,
    n_jobs: int | None,
) -> tuple[Floats, list[str]]:
    """Log intensities for the rows, each by a model that did not see its protein, and notes."""
    data = TrainingSet.from_table(intensities)
    form = data.forms.get_indexer(pd.MultiIndex.from_frame(rows[["sequence", "modifications"]]))
    by_given, by_own, notes = np.full(len(rows), np.nan), np.full(len(rows), np.nan), []
    if model is not None:
        given = as_model(model)
        is_new = ~given.domain.knows_group(data.peptides, data.group)[form]
        n_new, n_proteins = rows.protein[is_new].nunique(), rows.protein.nunique()
        if min(n_new / n_proteins, is_new.mean()) >= LEAST_SHARE_COVERED:
            by_given[is_new] = given.predict(data.peptides, ["intensity"], n_jobs)[0][form[is_new]]
        else:
            notes.append(
                f"The model was not used: it was trained on {n_proteins - n_new:,} of the "
                f"{n_proteins:,} proteins, and correcting only the others makes amounts worse"
            )
    is_covered = ~np.isnan(by_given)
    if is_covered.all():
        return by_given, notes
    teaches = ~np.isin(data.group, data.group[form[is_standard]]) & data.is_measured
    n_teachers = min(rows.protein[~is_standard].nunique(), len(np.unique(data.group[teaches])))
    if teaches.sum() >= FEWEST_TO_CORRECT and n_teachers >= N_FOLDS:
        training = Training(data, TrainingOptions(unseen="ignored"), None, n_jobs)
        by_own = training.cross_fit(lambda fold: training.predict_held_out(fold, teaches))[form]
    if is_covered.any():
        # Each model has a zero of its own, which must not set its proteins apart from the rest.
        level = np.exp(np.nan_to_num(by_own[is_covered])).mean()
        by_given += np.log(level / np.exp(by_given[is_covered]).mean())
    return np.where(is_covered, by_given, by_own), notes


def _names(protein: str) -> list[str]:
    """As it stands, then its accession and its entry name."""
    return [protein, *(part for part in protein.split("|") if part not in _DATABASES)]


def _matches(groups: Iterable[str], known: Sequence[Sequence[str]]) -> dict[str, int]:
    """For each group, which of the known proteins it is, or its first member that is one.

    Args:
        groups: The table's names for proteins, or for several with ; or , between them.
        known: The names of each known protein, its own first. A name that several share is none.
    """
    counts = Counter(name for names in known for name in set(names))
    index = {name: at for at, names in enumerate(known) for name in names if counts[name] == 1}
    index |= {names[0]: at for at, names in enumerate(known)}
    matches = {}
    for group in groups:
        members = [group, *re.split(r"\s*[;,]\s*", group)]
        if found := [name for member in members for name in _names(member) if name in index]:
            matches[group] = index[found[0]]
    return matches


def _observable_peptides(groups: Iterable[str], fasta: list[Path], enzyme: str) -> dict[str, float]:
    """Their number for each of the groups that is in the FASTA."""
    proteins = read_fasta(fasta)
    digestion = Digestion(enzyme, 0, (), (), methionine_loss=False, mass_range=(300, 6000))
    counts = np.zeros(len(proteins))
    for part in protein_parts(proteins):
        digest = digestion.digest(proteins, part)
        lengths = digest.peptides.lengths
        fits = (lengths >= IBAQ_LENGTHS[0]) & (lengths <= IBAQ_LENGTHS[1])
        np.add.at(counts, digest.protein[fits], 1)
    names = [
        [proteins.accession(i), proteins.header(i), *_names(proteins.header(i).split()[0])]
        for i in range(len(proteins))
    ]
    return {group: max(counts[at], 1) for group, at in _matches(groups, names).items()}


def _known_amounts(
    groups: Iterable[str], standards: Mapping[str, float]
) -> tuple[dict[str, float], list[str]]:
    """By the table's names for the standards, and a note of those that it does not have."""
    names = list(standards)
    matches = _matches(groups, [_names(name) for name in names])
    if not matches:
        raise InputError(f"no standard, such as {names[0]}, is in the table")
    absent = [name for at, name in enumerate(names) if at not in matches.values()]
    notes = [f"Standards that are not in the table: {', '.join(absent)}"] if absent else []
    return {group: standards[names[at]] for group, at in matches.items()}, notes

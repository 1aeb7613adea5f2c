"""A table of no particular program: sequences, and one or more columns of intensities."""

import re

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.headings import BRACKETS, Header, as_key
from .columns import Columns
from .export_format import MOST_Q_VALUE, ExportFormat, without_word_intensity
from .runs import PART_OF_PEPTIDE, RUN_COLUMNS, columns_but, is_summary, runs_of_users_table
from .scale import scale_in_heading
from .unwanted import HIDDEN, NOT_IDENTIFIED

_SEQUENCE = (
    *("modifiedsequence", "modifiedpeptide", "peptidoform", "sequence", "peptide"),
    *("peptidesequence", "strippedsequence", "annotatedsequence", "sequences", "peptides"),
)
_PROTEIN = (
    *("protein", "proteins", "accession", "proteinid", "proteinaccession", "proteingroup"),
    *("leadingrazorprotein", "masterproteinaccessions", "proteinids", "proteinaccessions"),
    *("proteingroups", "accessions", "accessionnumber", "uniprot", "uniprotid", "uniprotaccession"),
    *("proteinname", "proteinnames", "entryname", "gene", "genes", "genename", "genenames"),
)
MODIFICATIONS = ("modifications", "modification", "mods")
_MEASURES = ("intensit(y|ies)", "abundances?", "(peak)?areas?", "(peak)?heights?", "quantity")
_Q_VALUE = r".*qval(ue)?.*|(spectrum|psm|peptide|protein)?(q|fdr)"
# Numbers that describe a peptide, and so are no run's intensities.
_DESCRIPTIONS = (
    f"{PART_OF_PEPTIDE}|{_Q_VALUE}|{'|'.join(RUN_COLUMNS)}|"
    ".*(score|length|count|cleavages?|mass|position|probability|pvalue|foldchange|weight).*|"
    "start|end|pep|mw|pi|gravy|id|index|row|no|nr|n|psms?|amount|log2?fc|"
    "identified|hidden|decoy|reverse|contaminant|unique|proteotypic"
)
_REPORTER = r"(tmt|itraq|channel)?1[123]\d[ncd]{0,2}"
_RUN_NAME = r"(r|run|rep|replicate|s|sample|spot)\d+"
# Runs of one table differ less in their median intensity, even with a blank among them.
MOST_RATIO_OF_RUNS = 1000


def _intensity_columns(header: Header) -> dict[int, str]:
    """Those of the best measure. Statistics and logarithms count only where there is no other."""
    for measure in _MEASURES:
        named = [at for at, key in enumerate(header.keys) if re.fullmatch(f".*{measure}.*", key)]
        named = [
            at for at in named if not re.search("(?i)predicted|%|ratio\\b", header.headings[at])
        ]
        if measured := _without_derived(header, named):
            return {at: without_word_intensity(header.headings[at]) for at in measured}
    return {}


def _without_derived(header: Header, positions: list[int]) -> list[int]:
    def remove(heading: str) -> int:
        """How far from the measured values: 0 is those, and 3 is no intensity at all."""
        words = set(re.findall("[a-z0-9]+", heading.lower()))
        if words & {"sd", "std", "stdev", "sem", "se", "cv", "error", "rank", "count", "score"}:
            return 3
        is_scaled = words & {"normalized", "normalised", "norm", "relative", "rel", "lfq", "maxlfq"}
        return 2 if is_summary(heading) else int(bool(is_scaled or scale_in_heading(heading)))

    removes = {at: remove(header.headings[at]) for at in positions}
    return [at for at in positions if removes[at] == min(2, *removes.values())]


def measured_columns(table: Columns) -> dict[int, str]:
    """The columns of intensities, where headings alone do not settle it.

    Raises:
        InputError: If it is in doubt which columns are runs.
    """
    header = table.header
    named, unknown = _intensity_columns(header), _unknown_numbers(table)
    if not named:
        return _if_on_one_scale(table, unknown)
    bare = [at for at in named if re.fullmatch("|".join(_MEASURES), header.keys[at])]
    if len(named) > 1 and not bare:
        return named
    first = bare[0] if bare else next(iter(named))
    others = {at: name for at, name in named.items() if at != first}
    reporters = {at: unknown[at] for at in unknown if re.fullmatch(_REPORTER, header.keys[at])}
    if len(reporters) > 1:
        return reporters
    if _is_sum_of(table, first, list(others or unknown)):
        return others or unknown
    if rivals := [*others, *(at for at in unknown if re.fullmatch(_RUN_NAME, header.keys[at]))]:
        raise InputError(
            f"both '{header.headings[first]}' and '{header.headings[rivals[0]]}' may hold the "
            "intensities; delete one or, if they are runs, call each 'Intensity' and its run's name"
        )
    return named


def _unknown_numbers(table: Columns) -> dict[int, str]:
    """The columns of numbers whose headings do not say what they hold."""
    known = "|".join([_DESCRIPTIONS, *_SEQUENCE, *_PROTEIN, *MODIFICATIONS])
    known += f"|.*({'|'.join(_MEASURES)}).*"
    return {
        at: heading
        for at, heading in columns_but(known, table.header)
        if not re.fullmatch(known, as_key(BRACKETS.sub("", heading))) and table.holds_numbers(at)
    }


def _is_sum_of(table: Columns, total: int, parts: list[int]) -> bool:
    if len(parts) < 2:
        return False
    try:
        values = np.nan_to_num(table.numbers([total, *parts], "intensity"))
    except InputError:  # if in a column that is read, it comes up again
        return False
    return np.allclose(values[:, 0], values[:, 1:].sum(axis=1), rtol=1e-3)


def _if_on_one_scale(table: Columns, columns: dict[int, str]) -> dict[int, str]:
    """Columns that are named after their runs alone."""
    if len(columns) > 1:
        values = pd.DataFrame(table.numbers(list(columns), "intensity"))
        medians = values.where(values > 0).median().dropna()
        if medians.max() <= MOST_RATIO_OF_RUNS * medians.min():
            return columns
    if columns:
        raise InputError(
            "no heading says that its column holds intensities; "
            f"if '{next(iter(columns.values()))}' does, put 'Intensity' before its name"
        )
    return {}


def _unwanted(table: Columns) -> dict[str, pd.Series]:
    return {NOT_IDENTIFIED: table.is_denied("identified"), HIDDEN: table.is_set("hidden")}


TABLE = ExportFormat(
    name="plain table",
    signature=(),
    sequence=_SEQUENCE,
    protein=_PROTEIN,
    intensity=_intensity_columns,
    q_values={_Q_VALUE: MOST_Q_VALUE},
    runs=runs_of_users_table,
    unwanted=_unwanted,
    also_reads=("identified", "hidden", *MODIFICATIONS),
    is_laid_out_by_user=True,
    lists_unseen=True,
)

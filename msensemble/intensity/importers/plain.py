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
        words = set(re.findall("[a-z]+", heading.lower()))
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
    named = _intensity_columns(table.header)
    if not named:
        return _columns_named_after_runs(table)
    bare = [at for at in named if re.fullmatch("|".join(_MEASURES), table.header.keys[at])]
    if not bare or len(named) == 1:
        return named
    others = {at: name for at, name in named.items() if at != bare[0]}
    values = np.nan_to_num(table.numbers([bare[0], *others], "intensity"))
    if len(others) > 1 and np.allclose(values[:, 0], values[:, 1:].sum(axis=1), rtol=1e-3):
        return others
    headings = [table.header.headings[at] for at in (bare[0], *others)]
    raise InputError(
        f"both '{headings[0]}' and '{headings[1]}' may hold the intensities; "
        "delete one or, if they are runs, put its run's name in each heading"
    )


def _columns_named_after_runs(table: Columns) -> dict[int, str]:
    known = "|".join([_DESCRIPTIONS, *_SEQUENCE, *_PROTEIN, *MODIFICATIONS])
    columns = {
        at: heading
        for at, heading in columns_but(known, table.header)
        if not re.fullmatch(known, as_key(BRACKETS.sub("", heading))) and table.holds_numbers(at)
    }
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

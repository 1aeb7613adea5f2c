"""What an importer says of a program's table. Column names are keys, as `as_key` gives them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from ...io.headings import Header
from .columns import Columns

MOST_Q_VALUE = 0.01
# A protein that passed in the whole experiment needs less evidence in each run. The limit is the
# one that DIA-NN recommends, and Spectronaut's default.
MOST_PROTEIN_Q_VALUE_IN_RUN = 0.05
NOT_UNDERSTOOD = "?"  # in place of a peptide whose modifications cannot be read

IntensityColumns = Callable[[Header], dict[int, str]]  # positions, each with its run's name


@dataclass(frozen=True)
class ExportFormat:
    name: str
    signature: tuple[str, ...]  # patterns of columns that it always has
    sequence: tuple[str, ...]  # in each row, the first that is not empty
    protein: tuple[str, ...]  # here and below, the first column that is present counts
    intensity: IntensityColumns
    never_has: tuple[str, ...] = ()  # columns that show it to be another program's
    run: tuple[str, ...] = ()
    # Where rows repeat one measurement, all that tells measurements apart. The largest is kept.
    precursor: tuple[str, ...] = ()
    q_values: Mapping[str, float] = field(default_factory=dict)  # patterns, with their limits
    # For what the columns above do not say as they stand, and patterns of all that these read.
    notation: Callable[[pd.Series, Columns], pd.Series] | None = None  # rewrites the sequences
    runs: Callable[[Columns], pd.Series] | None = None
    unwanted: Callable[[Columns], dict[str, pd.Series]] | None = None  # rows, by cause
    also_reads: tuple[str, ...] = ()
    is_laid_out_by_user: bool = False  # then every column and repeated row is accounted for
    lists_unseen: bool = False  # if not, a missing intensity says nothing

    def fits(self, header: Header) -> bool:
        has_signature = all(header.matching([pattern]) for pattern in self.signature)
        is_other = header.position(self.never_has) is not None
        return has_signature and not is_other and header.position(self.sequence) is not None


def without_word_intensity(heading: str) -> str:
    return re.sub(r"(?i)^intensity[ _]|[ _]intensity$", "", heading.strip())


def first_matching(
    *patterns: str, run_name: Callable[[str], str] = without_word_intensity
) -> IntensityColumns:
    """A run for each column whose key matches the first pattern that any does."""
    return lambda header: {at: run_name(header.headings[at]) for at in header.matching(patterns)}


def with_labels(sequence: str, labels: list[tuple[int | None, str]]) -> str:
    """In ProForma. Residues count from 1, with the termini beside them; None is no known place."""
    length, unplaced = len(sequence), ""
    for position, label in sorted(labels, key=lambda placed: -(placed[0] or 0)):
        if position is None:
            unplaced += f"[{label}]?"
        elif position > length:
            sequence += f"-[{label}]"
        else:
            sequence = f"{sequence[:position]}[{label}]{sequence[position:]}"
    return unplaced + sequence


def as_formula(signed: str) -> str:
    """ProForma's label for elements that are added or taken off: "+HPO3", "-H2O", "+O-N-H"."""
    terms = (
        f"{element}{'-' * (sign == '-')}{count or 1}"
        for sign, part in re.findall(r"([-+]?)(\w+)", signed)
        for element, count in re.findall(r"([A-Z][a-z]?)(\d*)", part)
    )
    return f"Formula:{''.join(terms)}"


def for_each_row(
    rewrite: Callable[[str, str], str], sequences: pd.Series, listed: pd.Series
) -> pd.Series:
    """Sequences with their lists of modifications worked in, each distinct pair once."""
    pairs = list(zip(sequences.tolist(), listed.tolist(), strict=True))
    rewritten = {pair: rewrite(*pair) for pair in set(pairs)}
    return pd.Series([rewritten[pair] for pair in pairs], sequences.index, dtype=str)

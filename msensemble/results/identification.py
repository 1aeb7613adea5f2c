"""The result of a search: named tables, and what they were made from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from ..search.settings import Settings

# Every result has these. An analysis may add columns to those with a key, which names their rows.
KEYS = {
    "proteins": ["spectrum", "component", "rank"],
    "spectra": ["spectrum"],
    "peaks": ["spectrum", "peak"],
}
OWN_TABLES = ("proteins", "peptides", "spectra", "peaks", "sequences", "modifications")
TABLE_NAME = r"[a-z][a-z0-9_]{0,63}"  # it is a file's name too, on any system


@dataclass(frozen=True)
class Identification:
    """The result of `identify`, `combine` or `read_results`. docs/results.md lists the columns.

    Attributes:
        tables: Every table by name, those of analyses too.
        settings: As run.toml has them.
        checksums: Of the content of the "fasta" and the "model", where it is known.
        model_file: The model itself, if it is in no file of its own.
        remarks: Where the data contradicted a setting, in words.
        skipped: Counts, by what was passed over in the input.
        inputs: The files that were read.

    Example:
        >>> from msensemble import identify
        >>> result = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> len(result.spectra), result.tables["proteins"] is result.proteins
        (6, True)
    """

    tables: Mapping[str, pd.DataFrame]
    settings: Settings
    checksums: Mapping[str, str] = field(default_factory=dict)
    model_file: bytes | None = field(default=None, repr=False)
    remarks: tuple[str, ...] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    inputs: list[Path] = field(default_factory=list)

    @property
    def proteins(self) -> pd.DataFrame:
        """The best candidates for each component of each spectrum."""
        return self.tables["proteins"]

    @property
    def peptides(self) -> pd.DataFrame:
        """Every peptide of each rank-1 protein, matched or not."""
        return self.tables["peptides"]

    @property
    def spectra(self) -> pd.DataFrame:
        """Every input spectrum, failed ones too."""
        return self.tables["spectra"]

    @property
    def peaks(self) -> pd.DataFrame:
        """The peaks within the mass range."""
        return self.tables["peaks"]

    @cached_property
    def sequences(self) -> dict[str, str]:
        """Those of the rank-1 proteins, by accession."""
        table = self.tables["sequences"]
        return dict(zip(table.protein, table.sequence, strict=True))

    def with_tables(self, **tables: pd.DataFrame) -> Self:
        """Adds or replaces tables.

        Args:
            tables: By name, in lower case.

        Returns:
            A result with these tables and the other ones of this.
        """
        return replace(self, tables={**self.tables, **tables})

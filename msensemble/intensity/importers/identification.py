"""The result of our own search, in memory or in its folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from .columns import Columns
from .unwanted import HIDDEN, NO_INTENSITY, NOT_IDENTIFIED

if TYPE_CHECKING:
    from ...results.identification import Identification

NAME = "msensemble identify"


def is_result(source: object) -> bool:
    if isinstance(source, pd.DataFrame):  # spares the import of the search
        return False
    from ...results.identification import Identification

    return isinstance(source, Identification)


def stored_result(path: Path) -> Identification | None:
    """The result in a folder, or the one whose peptides.tsv this is. None for any other file."""
    is_its_table = path.name == "peptides.tsv" and (path.parent / "details").is_dir()
    if not (path.is_dir() or (is_its_table and path.with_name("run.toml").is_file())):
        return None
    from ...results.folder import read_results

    return read_results(path if path.is_dir() else path.parent)


def peptides_of(result: Identification) -> tuple[Columns, dict[str, pd.Series]]:
    """The peptides as a plain table, and by cause the rows that say nothing of an intensity."""
    peptides = Columns.from_frame(result.peptides).cells
    is_identified, is_matched = peptides.identified.astype(bool), peptides.matched.astype(bool)
    claims = peptides[is_identified & is_matched]
    shares_peak = claims.duplicated(["spectrum", "peak"], keep=False)
    unwanted = {
        NOT_IDENTIFIED: ~is_identified,
        HIDDEN: peptides.hidden.astype(bool),
        "peak shared with another peptide": shares_peak.reindex(peptides.index, fill_value=False),
        NO_INTENSITY: is_matched & peptides.intensity.isna(),
    }
    plain = peptides[["spectrum", "protein", "sequence", "modifications", "intensity"]]
    return Columns(plain), unwanted

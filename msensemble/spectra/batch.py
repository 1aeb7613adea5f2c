"""The named peak lists of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from ..arrays import Floats
from .sketch import Sketch
from .spectrum import PeakList

if TYPE_CHECKING:
    import pandas as pd

NO_PEAKS = PeakList(np.empty(0))


@dataclass(frozen=True)
class Spot:
    """One input spectrum after picking."""

    name: str
    peaks: PeakList = NO_PEAKS
    failure: str = ""  # why it could not be read or picked
    path: Path | None = None
    native_id: str = ""  # as `Spectrum` has them
    id_format: str = ""
    sketch: Sketch | None = None  # of its profile


@dataclass(frozen=True)
class Batch:
    spots: list[Spot]
    skipped: Counter[str]  # counts, by what was passed over
    paths: Sequence[Path] = ()  # every file that was opened

    @property
    def failures(self) -> list[str]:
        return [spot.failure for spot in self.spots if spot.failure]

    def to_frame(self) -> pd.DataFrame:
        return _frame(_declared_peak_columns(self.spots), _counts(self.spots))


# Numbers have a value for each peak, and texts one for each spot.
Columns = dict[str, Floats | list[str]]


def peak_frame(spots: Sequence[Spot]) -> pd.DataFrame:
    return _frame(_peak_columns(spots), _counts(spots))


def write_peaks(spots: Sequence[Spot], stream: IO[str], header: bool) -> None:
    """The table of `Batch.to_frame`, without the time that it takes to import pandas."""
    from ..io.table_writer import number_cells, repeated_cells, write_columns

    columns, counts = _declared_peak_columns(spots), _counts(spots)
    cells = [
        repeated_cells(values, counts) if isinstance(values, list) else number_cells(name, values)
        for name, values in columns.items()
    ]
    write_columns(list(columns), cells, stream, header)


def _counts(spots: Sequence[Spot]) -> list[int]:
    return [len(spot.peaks) for spot in spots]


def _frame(columns: Columns, counts: list[int]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(
        {
            name: pd.Index(values).repeat(counts) if isinstance(values, list) else values
            for name, values in columns.items()
        }
    )


def _peak_columns(spots: Sequence[Spot]) -> Columns:
    lists = [spot.peaks for spot in spots]
    heights = [np.full(len(p), np.nan) if p.intensity is None else p.intensity for p in lists]
    return {
        "spectrum": [spot.name for spot in spots],
        "mz": np.concatenate([peaks.mz for peaks in lists], dtype=float),
        "intensity": np.concatenate(heights, dtype=float),
        "mass_type": [peaks.mass_type for peaks in lists],
    }


def _declared_peak_columns(spots: Sequence[Spot]) -> Columns:
    """With all that a search needs to treat the table as it would the spectra."""
    declared = [spot.peaks.declared for spot in spots]
    resolutions = np.array([each.resolution or np.nan for each in declared], float)
    return _peak_columns(spots) | {
        "declared_ion": [each.ion or "" for each in declared],
        "declared_mass_type": [each.mass_type or "" for each in declared],
        "resolution": resolutions.repeat(_counts(spots)),
    }

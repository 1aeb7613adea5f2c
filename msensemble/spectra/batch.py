"""The named peak lists of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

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
        return declared_peak_frame(self.spots)


def peak_frame(spots: Sequence[Spot]) -> pd.DataFrame:
    import pandas as pd

    lists, counts = [spot.peaks for spot in spots], [len(spot.peaks) for spot in spots]
    heights = [np.full(len(p), np.nan) if p.intensity is None else p.intensity for p in lists]
    return pd.DataFrame(
        {
            "spectrum": pd.Index([spot.name for spot in spots]).repeat(counts),
            "mz": np.concatenate([peaks.mz for peaks in lists]),
            "intensity": np.concatenate(heights),
            "mass_type": pd.Index([peaks.mass_type for peaks in lists]).repeat(counts),
        }
    )


def declared_peak_frame(spots: Sequence[Spot]) -> pd.DataFrame:
    """With all that a search needs to treat the table as it would the spectra."""
    declared, counts = [spot.peaks.declared for spot in spots], [len(spot.peaks) for spot in spots]
    return peak_frame(spots).assign(
        declared_ion=np.repeat([each.ion or "" for each in declared], counts),
        declared_mass_type=np.repeat([each.mass_type or "" for each in declared], counts),
        resolution=np.repeat([each.resolution or np.nan for each in declared], counts),
    )

"""The table `profiles`: a sketch of each raw profile, for the report."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from ..spectra.batch import Spot


def profile_tables(spots: Sequence[Spot]) -> dict[str, pd.DataFrame]:
    """The fields of each `Sketch`, with bytes in Base64. Peak lists give no table."""
    rows = [
        {"spectrum": spot.name}
        | {
            name: b64encode(value).decode() if isinstance(value, bytes) else value
            for name, value in asdict(spot.sketch).items()
        }
        for spot in spots
        if spot.sketch
    ]
    return {"profiles": pd.DataFrame(rows)} if rows else {}

"""What the search worked out about the spots, summed up for a reader."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..search.chemistry import FREE
from ..search.settings import Settings
from .identification import Identification

# The column of spectra.tsv for each setting that can be left open.
COLUMNS = {
    "average_masses": "masses",
    "ion": "ion",
    "fixed": "cysteine",
    "missed_cleavages": "missed_cleavages",
}
ION_WORDS = {"MH+": "[M+H]+", "M": "neutral masses", "M-H-": "[M-H]-"}


def _searched(result: Identification) -> pd.DataFrame:
    return result.spectra[result.spectra.tolerance_ppm.notna()]


def found_settings(result: Identification) -> dict[str, Any]:
    """For each open setting its value, or a list of them where the spots differ."""
    found = {}
    for setting, column in COLUMNS.items():
        values = _searched(result)[column].value_counts().index.tolist()
        if values and getattr(result.settings, setting) is None:
            found[column] = values[0] if len(values) == 1 else values
    return found


def describe_findings(result: Identification) -> list[str]:
    """One line for each way in which spots were read, then the remarks."""
    kinds = _searched(result).groupby(list(COLUMNS.values()), sort=False).tolerance_ppm
    lines = []
    for (masses, ion, cysteine, missed), tolerances in kinds:
        which = f" ({len(tolerances)} of {len(result.spectra)} spectra)" if len(kinds) > 1 else ""
        lines.append(
            f"Searched as {masses} masses, {ION_WORDS[ion]}, "
            f"{cysteine.removesuffix(' (C)').lower()} cysteine and up to {missed} missed "
            f"cleavage{'s' * (missed != 1)}, within {tolerances.median():.0f} ppm{which}."
        )
    return [*lines, *result.remarks]


def settings_by_spectrum(result: Identification) -> list[tuple[list[str], Settings]]:
    """The names of the spectra that were searched alike, with settings that leave nothing open."""
    stated, alike = result.settings, result.spectra.groupby(list(COLUMNS.values()), sort=False)
    return [
        (
            spectra.spectrum.tolist(),
            replace(
                stated,
                average_masses=masses == "average",
                ion=ion,
                fixed=(cysteine,) * (cysteine != FREE) if stated.fixed is None else stated.fixed,
                missed_cleavages=missed,
            ),
        )
        for (masses, ion, cysteine, missed), spectra in alike
    ]

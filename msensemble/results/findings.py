"""What the search worked out about the spots, summed up for a reader."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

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
DOUBTFUL = 0.1  # a hit's own probability of being wrong, which a good batch's q-value can hide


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


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def some_of(items: Iterable[str], most: int = 4) -> str:
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def _spectra(count: int) -> str:
    return counted(count, "spectrum", "spectra")


def share_identified(result: Identification) -> str:
    return f"{(result.spectra.status == 'identified').sum()} of {_spectra(len(result.spectra))}"


def reading_in_words(masses: str, ion: str, cysteine: str, missed: int) -> str:
    """For the cells of `COLUMNS`."""
    return (
        f"{masses} masses, {ION_WORDS[ion]}, {cysteine.removesuffix(' (C)').lower()} cysteine "
        f"and up to {counted(missed, 'missed cleavage')}"
    )


def describe_readings(result: Identification) -> list[str]:
    """One line for each way in which spots were read."""
    kinds = _searched(result).groupby(list(COLUMNS.values()), sort=False).tolerance_ppm
    return [
        f"Searched as {reading_in_words(*reading)}, typically within {tolerances.median():.0f} ppm "
        "after calibration"
        + (f" ({len(tolerances)} of {len(result.spectra)} spectra)." if len(kinds) > 1 else ".")
        for reading, tolerances in kinds
    ]


def identified_hits(result: Identification) -> pd.DataFrame:
    """Those rows of the proteins, with plain values for the analyses that did not run on them."""
    found = result.proteins[result.proteins.identified]
    marks = {
        name: found[name].isin([True]) if name in found else False
        for name in ("relative", "collagen")
    }
    return found.assign(**marks, taxon=found.get("taxon", ""))


def describe_cautions(found: pd.DataFrame) -> list[str]:
    """What a reader would get wrong from the names of the `identified_hits` alone."""
    real, lines = found[~found.contaminant], []
    if len(spectra := real.spectrum[real.relative].unique()):
        lines.append(
            f"In {_spectra(len(spectra))} the peaks point to a relative of the entry, and not to "
            f"the entry itself: {some_of(spectra, 3)}."
        )
    if len(spectra := real.spectrum[real.collagen].unique()):
        lines.append(
            f"Collagen is in {_spectra(len(spectra))}. For the animal's markers, the tied species "
            "and deamidation, run msensemble zooms."
        )
    return lines


def describe_taxa(found: pd.DataFrame) -> list[str]:
    sure = found[~found.contaminant & (found.taxon != "")]
    counts = sure.drop_duplicates(["spectrum", "taxon"]).taxon.value_counts()
    taxa = some_of(f"{taxon} ({_spectra(count)})" for taxon, count in counts.items())
    return [f"Judged against the FASTA, the peaks support {taxa}."] if taxa else []


class Chemistry(NamedTuple):
    words: str
    peptides: int
    possible: int

    @property
    def percent(self) -> str:
        share = self.peptides / self.possible
        return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def chemistry_of(result: Identification) -> list[Chemistry]:
    """Summed over the batches of a pooled result."""
    totals: dict[str, Chemistry] = {}
    for words, peptides, possible in _cells(result, "chemistry", "chemistry peptides possible"):
        before = totals.get(words, Chemistry(words, 0, 0))
        totals[words] = Chemistry(words, before.peptides + peptides, before.possible + possible)
    return [row for row in totals.values() if row.possible]


class Shift(NamedTuple):
    shift: float  # Da
    peptides: int
    by_chance: float
    residue: str
    unimod: str
    batch: str = ""  # of a pooled result

    @property
    def words(self) -> str:
        return f"{self.shift:+.2f}"


def shifts_of(result: Identification) -> list[Shift]:
    columns = "shift peptides by_chance residue unimod"
    rows = _cells(result, "shifts", f"{columns} batch") or _cells(result, "shifts", columns)
    return [Shift(*row) for row in rows]


def _cells(result: Identification, name: str, columns: str) -> list[list[Any]]:
    """No rows if the analysis that gives such a table did not run."""
    table = result.tables.get(name, pd.DataFrame())
    if not set(columns.split()) <= set(table):
        return []
    return table[columns.split()].to_numpy(object).tolist()

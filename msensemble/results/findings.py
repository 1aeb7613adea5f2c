"""What the search worked out about the spots, summed up for a reader."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from math import isnan
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from ..search.chemistry import FREE
from ..search.settings import Settings
from .identification import Identification
from .types import texts_of

# The column of spectra.tsv for each setting that can be left open.
COLUMNS = {
    "average_masses": "masses",
    "ion": "ion",
    "fixed": "cysteine",
    "missed_cleavages": "missed_cleavages",
}
ION_WORDS = {"MH+": "[M+H]+", "M": "neutral masses", "M-H-": "[M-H]-"}
DOUBTFUL = 0.1  # a hit's own probability of being wrong, which a good batch's q-value can hide


class Reading(NamedTuple):
    """How a spectrum was searched: its cells in `COLUMNS`."""

    masses: str
    ion: str
    cysteine: str
    missed_cleavages: int

    def in_words(self) -> str:
        cysteine = self.cysteine.removesuffix(" (C)").lower()
        return (
            f"{self.masses} masses, {ION_WORDS[self.ion]}, {cysteine} cysteine "
            f"and up to {counted(self.missed_cleavages, 'missed cleavage')}"
        )


class IdentifiedHit(NamedTuple):
    """Cells of proteins.tsv, with plain values for the analyses that did not run."""

    spectrum: str
    protein: str
    contaminant: bool
    error_probability: float
    relative: bool
    collagen: bool
    taxon: str


def readings(result: Identification) -> list[Reading]:
    """For each spectrum."""
    columns = (result.spectra[name].to_numpy().tolist() for name in COLUMNS.values())
    return list(map(cache(Reading), *columns))


def _searched(result: Identification) -> list[tuple[Reading, float]]:
    """The spectra that were searched, each with its tolerance."""
    every = zip(readings(result), result.spectra.tolerance_ppm.tolist(), strict=True)
    return [(reading, tolerance) for reading, tolerance in every if not isnan(tolerance)]


def found_settings(result: Identification) -> dict[str, Any]:
    """For each open setting its value, or a list of them where the spots differ."""
    found, searched = {}, _searched(result)
    for setting, column in COLUMNS.items():
        counts = Counter(getattr(reading, column) for reading, _ in searched)
        values = [value for value, _ in counts.most_common()]
        if values and getattr(result.settings, setting) is None:
            found[column] = values[0] if len(values) == 1 else values
    return found


def settings_by_spectrum(result: Identification) -> list[tuple[list[str], Settings]]:
    """The names of the spectra that were searched alike, with settings that leave nothing open."""
    stated, alike = result.settings, defaultdict(list)
    for reading, name in zip(readings(result), texts_of(result.spectra, "spectrum"), strict=True):
        alike[reading].append(name)
    return [
        (
            names,
            replace(
                stated,
                average_masses=masses == "average",
                ion=ion,
                fixed=(cysteine,) * (cysteine != FREE) if stated.fixed is None else stated.fixed,
                missed_cleavages=missed,
            ),
        )
        for (masses, ion, cysteine, missed), names in alike.items()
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


def describe_readings(result: Identification) -> list[str]:
    """One line for each way in which spots were read."""
    kinds = defaultdict(list)
    for reading, tolerance in _searched(result):
        kinds[reading].append(tolerance)
    return [
        f"Searched as {reading.in_words()}, typically within {median(tolerances):.0f} ppm "
        "after calibration"
        + (f" ({len(tolerances)} of {len(result.spectra)} spectra)." if len(kinds) > 1 else ".")
        for reading, tolerances in kinds.items()
    ]


def identified_hits(result: Identification) -> list[IdentifiedHit]:
    rows = np.flatnonzero(result.proteins.identified)

    def cells(name: str, plain: object) -> list[Any]:
        if name not in result.proteins:
            return [plain] * len(rows)
        return result.proteins[name].array[rows].to_numpy(object, na_value=plain).tolist()

    return list(
        map(
            IdentifiedHit,
            cells("spectrum", ""),
            cells("protein", ""),
            cells("contaminant", False),
            cells("error_probability", np.nan),
            cells("relative", False),
            cells("collagen", False),
            cells("taxon", ""),
        )
    )


def describe_cautions(found: list[IdentifiedHit]) -> list[str]:
    """What a reader would get wrong from the names of the hits alone."""
    real, lines = [hit for hit in found if not hit.contaminant], []
    if spectra := dict.fromkeys(hit.spectrum for hit in real if hit.relative):
        lines.append(
            f"In {_spectra(len(spectra))} the protein may be a relative of the entry named: "
            f"{some_of(spectra, 3)}."
        )
    if spectra := dict.fromkeys(hit.spectrum for hit in real if hit.collagen):
        lines.append(
            f"Collagen is in {_spectra(len(spectra))}. For the animal's markers, the tied species "
            "and deamidation, run msensemble zooms."
        )
    return lines


def describe_taxa(found: list[IdentifiedHit]) -> list[str]:
    sure = dict.fromkeys((h.spectrum, h.taxon) for h in found if h.taxon and not h.contaminant)
    counts = Counter(taxon for _, taxon in sure)
    taxa = some_of(f"{taxon} ({_spectra(count)})" for taxon, count in counts.most_common())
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


def _cells(result: Identification, name: str, columns: str) -> list[tuple[Any, ...]]:
    """No rows if the analysis that gives such a table did not run."""
    table, names = result.tables.get(name), columns.split()
    if table is None or not all(column in table for column in names):
        return []
    return list(zip(*(table[column].tolist() for column in names), strict=True))

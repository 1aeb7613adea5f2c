"""What the setting `organism` may hold: clades, species, and lists of them."""

import os
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.files import naming, read_text
from .lineages import Organism, lineage_of
from .vertebrates import Lineage, vertebrates

_LIST_SUFFIXES = (".txt", ".tsv", ".csv", ".lst", ".list")


def organism_names(given: Any) -> list[str]:
    """From names, taxids, names with commas between them, and files with one on each line."""
    names = []
    for item in [given] if isinstance(given, str | int | os.PathLike) else given:
        text = str(item)
        if text.lower().endswith(_LIST_SUFFIXES) or os.path.isfile(text):  # noqa: PTH113 (raises nothing)
            with naming(Path(text)):
                names += _listed_names(read_text(Path(text)))
        else:
            names += re.split(r"[,;](?![^(]*\))", text)
    return list(dict.fromkeys(" ".join(name.split()) for name in names if name.strip()))


def _listed_names(text: str) -> list[str]:
    """Of a table, the column with the most scientific names, without a title or heading."""
    lines = [line for line in text.splitlines() if line.strip(" \t,;") and line[0] != "#"]
    rows = [[cell.strip(' "') for cell in re.split(r"[\t,;]", line)] for line in lines]
    if not rows:
        raise InputError("it names no organism")
    if len(rows) == 1:
        return rows[0]
    columns = [[row[at] for row in rows if at < len(row)] for at in range(max(map(len, rows)))]
    names = max(columns, key=lambda cells: sum(_is_species(cell) for cell in cells))
    first = next((row for row, name in enumerate(names) if named_lineage(name)), 0)
    # A name above the first vertebrate is a heading, unless it looks like another species.
    return [name for name in names[:first] if _may_be_species(name)] + names[first:]


def _is_species(name: str) -> bool:
    return " " in name and bool(vertebrates().by_name(name))


def _may_be_species(name: str) -> bool:
    is_heading = re.search(r"(?i)\b(name|species|list|taxon|taxa)\b", name)
    return not is_heading and bool(re.fullmatch(r"[A-Z][a-z]+ [a-z]+", name))


def named_lineage(name: str) -> Lineage:
    """Of a vertebrate taxon, by its scientific name, taxid or common name; else empty."""
    table, name = vertebrates(), name.replace("_", " ")
    if name.isdecimal():
        return table.by_taxid(int(name[:10]))
    if known := table.by_name(name) or table.by_common_name(name):
        return known
    # A species that NCBI lacks, or one with its author, still has a place if its genus is known.
    guessed = lineage_of(Organism(name.capitalize()))
    return guessed if guessed and guessed[0].taxid else ()

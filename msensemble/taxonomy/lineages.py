"""From FASTA headers and names to lineages."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .vertebrates import Lineage, Taxon, vertebrates

# UniProt's and UniRef's fields, then NCBI's brackets with and without a key.
_NAMES = (
    re.compile(r"\b(?:OS|Tax)=(.+?)(?=\s+\w+=|$)"),
    re.compile(r"\[organism=([^]]+)]"),
    re.compile(r"\[([A-Z][a-z]+ [^][=]+)](?!\S)(?![^[]*\b[a-z]{3})"),
)
_TAXID = re.compile(r"\b(?:OX|TaxID)=(\d{1,9})\b")
_BINOMIAL = re.compile(r"((?:Candidatus )?[A-Z][a-z]+) ([a-z][a-z-]+\b(?!\.))?")
_VIRUS = re.compile(r"virus|phage|viroid", re.IGNORECASE)  # their names are no binomials


class Organism(NamedTuple):
    """As a header states it: the name may be empty, and the taxid 0."""

    name: str
    taxid: int = 0


def organism_of(header: str) -> Organism:
    names = (found[1] for pattern in _NAMES if (found := pattern.search(header)))
    taxid = _TAXID.search(header)
    return Organism(" ".join(next(names, "").split()), int(taxid[1]) if taxid else 0)


@lru_cache(1 << 16)
def lineage_of(organism: Organism) -> Lineage:
    """NCBI's for a vertebrate. For anything else, the genus and species that its name shows."""
    table, name = vertebrates(), organism.name
    if known := table.by_taxid(organism.taxid) or table.by_name(name):
        return known
    binomial = _BINOMIAL.match(name)
    if not binomial or _VIRUS.search(name):
        return (Taxon(name, taxid=organism.taxid),) if name else ()
    genus = table.by_name(binomial[1]) or (Taxon(binomial[1], "genus"),)
    if not binomial[2]:
        return genus
    return table.by_name(binomial[0]) or (*genus, Taxon(binomial[0], "species"))


def down_to_species(lineage: Lineage) -> Lineage:
    """Without a subspecies or breed."""
    ranks = [taxon.rank for taxon in lineage]
    return lineage[: ranks.index("species") + 1] if "species" in ranks else lineage


def header_lineage(header: str) -> tuple[Taxon, ...]:
    """The lineage of the species that a FASTA header names, in UniProt's or NCBI's way.

    Args:
        header: As `Evidence.proteins.header(row)` gives it.

    Returns:
        Records of `name`, `rank`, `taxid` and `common_name`, from the widest clade to the species.
        They are NCBI's for a vertebrate. Any other organism has only the genus and species of its
        name, and a header with no organism has none.

    Example:
        >>> [taxon.name for taxon in header_lineage("P02769 Albumin OS=Bos taurus OX=9913")[-3:]]
        ['Bovinae', 'Bos', 'Bos taurus']
    """
    return down_to_species(lineage_of(organism_of(header)))


def shared_lineage(lineages: Iterable[tuple[Taxon, ...]]) -> tuple[Taxon, ...]:
    """What lineages have in common.

    Args:
        lineages: As `header_lineage` gives them.

    Returns:
        The lineage of the narrowest clade that holds them all; empty if none is known.
    """
    shared = []
    for first, *others in zip(*lineages, strict=False):
        if any(other != first for other in others):
            break
        shared.append(first)
    return tuple(shared)


def is_within(lineage: Lineage, clade: Lineage) -> bool:
    return bool(clade) and lineage[: len(clade)] == clade

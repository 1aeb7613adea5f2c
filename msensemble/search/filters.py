"""Which proteins of a database a search may report."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Bools
from ..errors import InputError
from ..taxonomy.choice import named_lineage
from ..taxonomy.lineages import lineage_of, organism_of
from .index import PeptideIndex
from .settings import Settings


def allowed_proteins(index: PeptideIndex, settings: Settings) -> Bools:
    lightest, heaviest = settings.protein_mass
    allowed = (index.protein_mass >= 1000 * lightest) & (index.protein_mass <= 1000 * heaviest)
    if settings.organism:
        allowed &= _is_from(index, settings.organism)
    if not allowed.any():
        raise InputError("no protein of the database passes the filters by mass and organism")
    return allowed


def _is_from(index: PeptideIndex, organisms: Sequence[str]) -> Bools:
    """A vertebrate that the database lacks is no mistake, since a region's list has many."""
    found = np.zeros(len(index.proteins), bool)
    headers = index.proteins.header_bytes.tobytes()
    clades = set()
    for organism in organisms:
        clade = named_lineage(organism)
        clades |= set(clade[-1:])
        # By UniProt's OS=, OX= and name suffix, or NCBI's square brackets.
        name = re.escape(organism.strip().encode())
        pattern = rb"(?i)(?:\bO[SX]=|\[)%b\b|\|\w+_%b\b" % (name, name)
        is_whole_name = " " in organism and clade  # its lineage finds it, without a scan
        places = [] if is_whole_name else [match.start() for match in re.finditer(pattern, headers)]
        if not places and not clade:
            raise InputError(f"no header of the database names the organism '{organism}'")
        found[index.proteins.header_borders.searchsorted(places) - 1] = True
    if clades:
        stated = [organism_of(header) for header in headers.decode().split("\0")[1:-1]]
        is_inside = {own: not clades.isdisjoint(lineage_of(own)) for own in set(stated)}
        found |= np.array([is_inside[own] for own in stated])
    if not found.any():
        raise InputError(f"no header of the database names the organism '{organisms[0]}'")
    return found

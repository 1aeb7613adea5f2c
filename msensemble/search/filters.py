"""Which proteins of a database a search may report."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Bools
from ..errors import InputError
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
    """By UniProt's OS=, OX= and name suffix, or NCBI's square brackets."""
    found = np.zeros(len(index.proteins), bool)
    headers = index.proteins.header_bytes.tobytes()
    for organism in organisms:
        name = re.escape(organism.strip().encode())
        pattern = rb"(?i)(?:\bO[SX]=|\[)%b\b|\|\w+_%b\b" % (name, name)
        places = [match.start() for match in re.finditer(pattern, headers)]
        if not places:
            raise InputError(f"no header of the database names the organism '{organism}'")
        found[index.proteins.header_borders.searchsorted(places) - 1] = True
    return found

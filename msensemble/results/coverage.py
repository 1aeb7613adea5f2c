"""The sequence coverage of several digests together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..io.files import PathLike
from .folder import read_results
from .identification import Identification
from .types import typed

COLUMNS = [
    *("protein", "description", "length", "spectra", "enzymes"),
    *("best_coverage", "coverage", "gaps"),
]


@dataclass
class _Sightings:
    description: str = ""
    enzymes: list[str] = field(default_factory=list)
    covered: list[Bools] = field(default_factory=list)  # the residues of each spectrum


def pooled_coverage(results: Iterable[Identification | PathLike]) -> pd.DataFrame:
    """Adds up what several digests show of each protein, whatever their enzymes and settings.

    Args:
        results: Results of `identify`, or their folders. Only identified proteins count, and two
            are one if they have the same accession and sequence.

    Returns:
        A row for each protein: `protein`, `description`, `length`, the number of `spectra`, their
        `enzymes`, the `best_coverage` of one spectrum, the `coverage` of all, and the `gaps` left.

    Example:
        >>> from msensemble import identify, pooled_coverage
        >>> plate = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> table = pooled_coverage([plate])
        >>> bool((table.coverage >= table.best_coverage).all())
        True
    """
    sightings: dict[tuple[str, str], _Sightings] = defaultdict(_Sightings)
    for given in results:
        result = given if isinstance(given, Identification) else read_results(given)
        descriptions = dict(zip(result.proteins.protein, result.proteins.description, strict=True))
        enzyme = result.settings.enzyme
        matches = result.peptides[result.peptides.identified & result.peptides.matched]
        for (_, protein), peptides in matches.groupby(["spectrum", "protein"], sort=False):
            sequence = result.sequences[protein]
            covered = np.zeros(len(sequence), bool)
            for start, end in zip(peptides.start, peptides.end, strict=True):
                covered[start - 1 : end] = True
            seen = sightings[protein, sequence]
            seen.description = descriptions[protein]
            seen.enzymes.append(enzyme if isinstance(enzyme, str) else " + ".join(enzyme))
            seen.covered.append(covered)
    rows = [_row(protein, seen) for (protein, _), seen in sightings.items()]
    return typed(pd.DataFrame(rows, columns=COLUMNS))


def _row(protein: str, seen: _Sightings) -> dict[str, object]:
    covered = np.any(seen.covered, axis=0)
    edges = np.flatnonzero(np.diff(covered, prepend=True, append=True))
    return {
        "protein": protein,
        "description": seen.description,
        "length": len(covered),
        "spectra": len(seen.covered),
        "enzymes": "; ".join(dict.fromkeys(seen.enzymes)),
        "best_coverage": np.mean(seen.covered, axis=1).max(),
        "coverage": covered.mean(),
        "gaps": "; ".join(f"{start + 1} to {end}" for start, end in edges.reshape(-1, 2)),
    }

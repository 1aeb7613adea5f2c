"""The built-in list of masses that are no part of the sample."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def contaminant_table() -> NDArray[Any]:
    """Peptides of trypsin, keratins and calibrants, and clusters of the matrix.

    Returns:
        Records in rising `mz` (monoisotopic), with the `odds` that a spot has each and its `name`.
        The odds are 0 for a matrix cluster.
    """
    table = Path(__file__).with_name("contaminants.tsv")
    return np.genfromtxt(table, dtype=None, delimiter="\t", names=True, encoding="utf-8")

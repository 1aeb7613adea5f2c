"""NCBI's taxonomy of the vertebrates. vertebrates.md gives its source."""

from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

TABLE = Path(__file__).with_name("vertebrates.npz")


class Taxon(NamedTuple):
    """A clade or a species.

    Attributes:
        name: The scientific name.
        rank: NCBI's, such as "genus" or "clade".
        taxid: NCBI's; 0 if it is not known.
        common_name: In English; often empty.
    """

    name: str
    rank: str = "no rank"
    taxid: int = 0
    common_name: str = ""


Lineage = tuple[Taxon, ...]  # from the widest clade to the narrowest


class _Names:
    """One name a line. They stay one text, which loads far quicker than 80,000 strings."""

    def __init__(self, lines: np.ndarray) -> None:
        self._text = lines.tobytes()
        self._breaks = np.flatnonzero(lines == ord("\n"))

    def __getitem__(self, row: int) -> str:
        return self._text[self._breaks[row] + 1 : self._breaks[row + 1]].decode()

    @cached_property
    def _lower_case(self) -> bytes:
        return self._text.lower()

    def row_of(self, name: str) -> int | None:
        """The first with this name, so a genus comes before its subgenus."""
        place = self._lower_case.find(f"\n{name}\n".encode(errors="replace").lower())
        return int(self._breaks.searchsorted(place)) if name and place >= 0 else None


class Vertebrates:
    """Each look-up gives an empty lineage for a taxon that is not in the table."""

    def __init__(self) -> None:
        with np.load(TABLE) as table:
            self._taxid, self._rank = table["taxid"], table["rank"]
            self._parent = np.arange(len(self._taxid)) - table["rows_to_parent"]
            self._rank_names = table["rank_names"].tolist()
            self._names, self._common_names = _Names(table["names"]), _Names(table["common_names"])
        self._lineages: dict[int | None, Lineage] = {None: (), -1: ()}

    def by_taxid(self, taxid: int) -> Lineage:
        rows = np.flatnonzero(self._taxid == taxid)
        return self._lineage(int(rows[0])) if len(rows) else ()

    def by_name(self, name: str) -> Lineage:
        return self._lineage(self._names.row_of(name))

    def by_common_name(self, name: str) -> Lineage:
        return self._lineage(self._common_names.row_of(name))

    def count_species(self, clade: Taxon) -> int:
        """Living and extinct, as far as NCBI has them; 0 for a taxon that is not in the table."""
        return self._n_species.get(clade.taxid, 0)

    @cached_property
    def _n_species(self) -> dict[int, int]:
        counts = np.zeros(len(self._taxid), int)
        rows = np.flatnonzero(self._rank == self._rank_names.index("species"))
        while len(rows):
            counts += np.bincount(rows, minlength=len(counts))
            rows = self._parent[rows]
            rows = rows[rows >= 0]
        return dict(zip(self._taxid.tolist(), counts.tolist(), strict=True))

    def _lineage(self, row: int | None) -> Lineage:
        if row is not None and row not in self._lineages:
            rank, taxid = self._rank_names[self._rank[row]], int(self._taxid[row])
            own = Taxon(self._names[row], rank, taxid, self._common_names[row])
            self._lineages[row] = (*self._lineage(int(self._parent[row])), own)
        return self._lineages[row]


@cache
def vertebrates() -> Vertebrates:
    return Vertebrates()

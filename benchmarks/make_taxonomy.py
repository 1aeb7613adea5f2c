"""Writes msensemble/taxonomy/vertebrates.npz from NCBI Taxonomy, as taxoniq holds it.

Needs `pip install taxoniq`. Specimens with no species name, such as "Mus sp. 12", and hybrids
are left out.
"""

import re

import numpy as np
import taxoniq

from msensemble.taxonomy.vertebrates import TABLE

VERTEBRATA = 7742
UNNAMED = re.compile(
    r"\d|\b(sp|ssp|cf|aff|nr|gen)\.| x |^(unclassified|environmental|unidentified)"
)


def common_name(taxon: taxoniq.Taxon) -> str:
    try:
        return taxon.common_name
    except taxoniq.NoValue:
        return ""


def children(taxon: taxoniq.Taxon) -> list[taxoniq.Taxon]:
    try:
        below = taxon.child_nodes
    except taxoniq.NoValue:
        return []
    return [child for child in below if not UNNAMED.search(child.scientific_name)]


def main() -> None:
    taxa: list[taxoniq.Taxon] = []
    parents: list[int] = []

    def add(taxon: taxoniq.Taxon, parent: int) -> int:
        taxa.append(taxon)
        parents.append(parent)
        return len(taxa) - 1

    def add_descendants(row: int) -> None:
        for child in children(taxa[row]):
            add_descendants(add(child, row))

    row = -1
    for ancestor in reversed(taxoniq.Taxon(VERTEBRATA).lineage):
        if ancestor.scientific_name != "root":
            row = add(ancestor, row)
    add_descendants(row)

    def lines(names: list[str]) -> np.ndarray:
        return np.frombuffer("\n".join(["", *names, ""]).encode(), np.uint8)

    ranks, rank = np.unique([t.rank.name.replace("_", " ") for t in taxa], return_inverse=True)
    np.savez_compressed(
        TABLE,
        taxid=np.array([taxon.tax_id for taxon in taxa], np.int32),
        rows_to_parent=(np.arange(len(taxa)) - parents).astype(np.int32),
        rank=rank.astype(np.uint8),
        rank_names=ranks,
        names=lines([taxon.scientific_name for taxon in taxa]),
        common_names=lines([common_name(taxon) for taxon in taxa]),
    )
    print(f"{len(taxa)} taxa, {TABLE.stat().st_size} bytes")


if __name__ == "__main__":
    main()

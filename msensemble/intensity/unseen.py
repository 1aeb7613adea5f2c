"""Finds a table's peptides in their proteins, and derives those that did not show."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..peptides.digestion import Digestion, protein_parts
from ..peptides.fasta import Proteins
from ..peptides.notation import parse_peptides
from ..peptides.sequences import Peptides
from .applicability import checksums

ANY_MASS = (300.0, 6500.0)  # m/z; it is the table's lengths that limit the candidates
MOST_MISSED_LOCATED, MOST_MISSED_DERIVED = 2, 1
FEWEST_SHOWN = 3  # a protein with fewer peptides in a run was too faint to say what else shows
# Candidates with a missed cleavage outnumber the others and seldom show, so a sample will do.
MOST_WITH_MISSED_CLEAVAGE = 10_000
LEAST_SHARE_LOCATED = 0.25  # below this, the database or the enzyme is not that of the table


@dataclass(frozen=True)
class DetectedProteins:
    """The proteins of a database that hold a table's peptides. Names play no part."""

    proteins: Proteins
    # Their digest by sequence: protein (its row), start in the residues, missed and is_shared.
    peptides: pd.DataFrame

    @classmethod
    def find(cls, sequences: pd.Series, database: Proteins, enzyme: str) -> Self:
        digestion = Digestion(enzyme, MOST_MISSED_LOCATED, (), (), mass_range=ANY_MASS)
        wanted = pd.Index(sequences.unique())
        matches = _matches(wanted, database, digestion)
        # A peptide of several proteins goes to the one that holds the most of the table's.
        matches["support"] = matches.groupby("protein").protein.transform("size")
        owners = matches.sort_values("support", ascending=False, kind="stable")
        owners = owners.drop_duplicates("sequence").set_index("sequence").protein
        if len(owners) < LEAST_SHARE_LOCATED * len(wanted):
            raise InputError(
                f"only {len(owners):,} of the table's {len(wanted):,} peptides are in the FASTA's "
                f"digest with {digestion.enzyme}; give the search's database and enzyme"
            )
        proteins = database.select(np.unique(owners).tolist())
        digest = digestion.digest(proteins)
        peptides = pd.DataFrame(
            {
                "sequence": digest.peptides.sequences(),
                "protein": digest.protein,
                "start": digest.peptides.starts,
                "missed": digest.missed_cleavages,
            }
        ).drop_duplicates(["sequence", "protein"])
        peptides["is_shared"] = peptides.duplicated("sequence", keep=False)
        return cls(proteins, peptides.drop_duplicates("sequence").set_index("sequence"))

    def place(self, peptides: Peptides) -> Peptides:
        """The same peptides within their proteins. Those that are in none stay bare."""
        found = self.peptides.start.reindex(peptides.sequences()).to_numpy()
        bare = len(self.proteins.residues) + peptides.starts
        starts = np.where(np.isnan(found), bare, found).astype(np.int64)
        residues = np.concatenate([self.proteins.residues, peptides.residues])
        return Peptides(residues, starts, starts + peptides.lengths, peptides.modifications)

    def candidates(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The peptides that could have shown, from the rows of an `IntensityTable`.

        The columns are protein, sequence, seen (the share of the protein's runs that showed the
        sequence in any form) and seen_target (the same for an average protein, rescaled).
        """
        shown = rows.dropna(subset="intensity")[["spectrum", "sequence"]].drop_duplicates()
        lengths = shown.sequence.str.len()
        table = self.peptides.reset_index()
        table = table[
            ~table.is_shared
            & (table.missed <= MOST_MISSED_DERIVED)
            & table.sequence.str.len().between(lengths.min(), lengths.max())
        ]
        shown = shown.merge(table[["sequence", "protein"]])
        shown = shown[
            shown.groupby(["spectrum", "protein"]).protein.transform("size") >= FEWEST_SHOWN
        ]
        n_runs = shown.groupby("protein").spectrum.nunique()
        table = table[table.protein.isin(n_runs.index)]
        times_seen = table.sequence.map(shown.sequence.value_counts()).fillna(0)
        table = table.assign(seen=times_seen / table.protein.map(n_runs))

        every = int(table.missed.sum()) // MOST_WITH_MISSED_CLEAVAGE + 1
        table = table[(table.missed == 0) | (table.protein % every == 0)]
        # How many of a protein's peptides show depends on its amount, which no sequence tells.
        own_level = table.groupby(["missed", "protein"]).seen.transform("mean")
        usual_level = table.groupby("missed").seen.transform("mean")
        levelled = table.seen - own_level + usual_level  # from -1 to 2; learners expect 0 to 1
        table = table.assign(seen_target=(levelled + 1) / 3)
        return table[["protein", "sequence", "seen", "seen_target"]]


def _matches(sequences: pd.Index, database: Proteins, digestion: Digestion) -> pd.DataFrame:
    """Each pair of a sequence and a protein whose digest holds it."""
    wanted, parts = checksums(parse_peptides(sequences)), []
    for part in protein_parts(database):
        digest = digestion.digest(database, part)
        digest = digest[np.flatnonzero(pd.Index(checksums(digest.peptides)).isin(wanted))]
        parts.append(
            pd.DataFrame({"sequence": digest.peptides.sequences(), "protein": digest.protein})
        )
    matches = pd.concat(parts).drop_duplicates()
    return matches[matches.sequence.isin(sequences)].reset_index(drop=True)

"""What mzTab and idXML both hold: identified proteins, their matches, and modification sites."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..peptides.chemistry import PROTON, Modification, find_modification
from ..peptides.sequences import Peptides, join_sequences
from ..peptides.sites import carried_modifications
from ..results.identification import Identification
from ..results.tables import FORM_KEY
from ..search.chemistry import FREE


@dataclass(frozen=True)
class Placement:
    """A modification sits on `count` of the positions; a mass cannot tell on which."""

    modification: Modification
    positions: list[int]  # from 1; 0 and length + 1 are the termini
    count: int


def identified_proteins(result: Identification) -> pd.DataFrame:
    """Each protein once, with its best hit."""
    hits = result.proteins[result.proteins.identified]
    return hits.sort_values("expect", kind="stable").drop_duplicates("protein")


def spectrum_sources(result: Identification) -> pd.DataFrame:
    """Each spectrum's file, the number of that file from 1, and its id there if known."""
    columns = ["spectrum", "file", "native_id", "id_format", "ion", "cysteine"]
    sources = result.spectra.reindex(columns=columns).fillna("").astype(str)
    return sources.assign(run=sources.groupby("file", sort=False).ngroup() + 1)


def identified_matches(result: Identification) -> pd.DataFrame:
    """The matched peptides, with their hit's figures, source, neighbours and placements."""
    hits = result.proteins.loc[result.proteins.identified]
    matches = (
        result.peptides[result.peptides.matched & result.peptides.identified]
        .merge(hits[["spectrum", "component", "expect", "q_value"]])
        .merge(spectrum_sources(result)[["spectrum", "run", "native_id", "ion", "cysteine"]])
    )
    residues, borders = join_sequences(list(result.sequences.values()))
    offset = borders[pd.Index(list(result.sequences)).get_indexer(matches.protein)]
    peptides = Peptides(
        residues,
        offset + matches.start.to_numpy(np.int64),
        offset + matches.end.to_numpy(np.int64) + 1,
        _modification_counts(matches, result.tables["modifications"]),
    )
    # These formats have no neutral masses, so those are written as MH+.
    is_negative = matches.ion == "M-H-"
    mz = matches.mz - 2 * PROTON * is_negative
    return matches.assign(
        charge=np.where(is_negative, -1, 1),
        mz=mz,
        observed_mz=matches.observed_mz + PROTON * (matches.ion == "M"),
        pre=[chr(letter or ord("-")) for letter in residues[peptides.starts - 1].tolist()],
        post=[chr(letter or ord("-")) for letter in residues[peptides.ends].tolist()],
        calibrated_mz=mz * (1 + 1e-6 * matches.error_ppm),
        placements=_placements_by_cysteine(result, peptides, matches.cysteine),
    )


def searched_modifications(result: Identification) -> dict[str, tuple[str, ...]]:
    """The fixed and the variable ones. If spectra differ in their cysteines, those are variable."""
    fixed, variable = result.settings.digestion.fixed, result.settings.variable
    states = result.spectra.cysteine[result.spectra.tolerance_ppm.notna()].unique().tolist()
    if len(states) > 1:
        fixed = _fixed_with(result, FREE)
        variable += tuple(name for name in states if name not in (FREE, *variable))
    return {"fixed": fixed, "variable": variable}


def _fixed_with(result: Identification, cysteine: str) -> tuple[str, ...]:
    others = [
        name for name in result.settings.digestion.fixed if find_modification(name).site != "C"
    ]
    return tuple(others if cysteine == FREE else [cysteine, *others])


def _placements_by_cysteine(
    result: Identification, peptides: Peptides, cysteine: pd.Series
) -> pd.Series:
    """Each spectrum was searched with the state of cysteine that its own batch showed."""
    by_state = {
        state: _placements(peptides, _fixed_with(result, state)) for state in cysteine.unique()
    }
    return pd.Series([by_state[state][row] for row, state in enumerate(cysteine)], dtype=object)


def _modification_counts(matches: pd.DataFrame, listed: pd.DataFrame) -> dict[str, Ints]:
    return {
        str(name): matches[FORM_KEY].merge(rows, "left")["count"].fillna(0).to_numpy(int)
        for name, rows in listed.drop_duplicates().groupby("modification")
    }


def _placements(peptides: Peptides, fixed: tuple[str, ...]) -> list[list[Placement]]:
    """A fixed modification gets the sites that the variable ones leave."""
    carried = carried_modifications(peptides, fixed)
    placements = []
    for row, sequence in enumerate(peptides.sequences()):
        counts = {modification: int(n[row]) for modification, n in carried.items() if n[row] > 0}
        ends = {"N-term": 1, "C-term": len(sequence)}
        used_up = {ends[m.site] for m in counts if m.is_terminal and m.residue in m.sites}
        placements.append(
            [Placement(m, _positions(sequence, m.site, used_up), n) for m, n in counts.items()]
        )
    return placements


def _positions(sequence: str, site: str, used_up: set[int]) -> list[int]:
    termini = {"N-term": [0], "C-term": [len(sequence) + 1]}
    residues = enumerate(sequence, 1)
    return termini.get(site) or [at for at, r in residues if r == site and at not in used_up]

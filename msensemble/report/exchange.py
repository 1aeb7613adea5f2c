"""What mzTab and idXML both hold: identified proteins, their matches, and modification sites."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..peptides.chemistry import PROTON, Modification, find_modification
from ..peptides.sequences import N_LETTERS, Peptides, join_sequences
from ..peptides.sites import carried_modifications
from ..results.identification import Identification
from ..results.peptide_table import FORM_KEY
from ..results.types import Texts, rows_of, texts_of
from ..search.chemistry import FREE

# By ASCII code. The 0 between proteins is a dash, which no sequence holds.
NEIGHBOURS = pd.CategoricalDtype([{0: "-", ord("-"): ""}.get(c, chr(c)) for c in range(N_LETTERS)])
MATCH_COLUMNS = [
    *FORM_KEY,
    *("protein", "sequence", "mz", "observed_mz", "error_ppm", "intensity"),
    "predicted_log_intensity",
]


@dataclass(frozen=True)
class Placement:
    """A modification sits on `count` of the positions; a mass cannot tell on which."""

    modification: Modification
    positions: list[int]  # from 1; 0 and length + 1 are the termini
    count: int


class Matches(NamedTuple):
    table: pd.DataFrame
    placements: list[list[Placement]]  # those of a row are at its number in the column `placements`


def identified_proteins(result: Identification) -> pd.DataFrame:
    """Each protein once, with its best hit."""
    hits = result.proteins[result.proteins.identified]
    return hits.sort_values("expect", kind="stable").drop_duplicates("protein")


def spectrum_sources(result: Identification) -> dict[str, Texts]:
    """Each spectrum's `file`, its `native_id` there if known, `id_format`, `ion` and `cysteine`."""
    names = ["file", "native_id", "id_format", "ion", "cysteine"]
    return {name: texts_of(result.spectra, name) for name in names}


def identified_matches(result: Identification) -> Matches:
    """The matched peptides, with their hit's `expect`, their neighbours and their placements.

    The column `source` is the row of the spectrum.
    """
    proteins, listed = result.proteins, result.peptides
    hits = proteins.loc[proteins.identified, ["spectrum", "component", "expect"]]
    matches = listed.loc[listed.matched & listed.identified, MATCH_COLUMNS].merge(hits)
    source = rows_of(matches.spectrum, result.spectra.spectrum)
    if (source < 0).any():
        matches, source = matches[source >= 0], source[source >= 0]
    residues, borders = join_sequences(list(result.sequences.values()))
    offset = borders[rows_of(matches.protein, list(result.sequences))]
    peptides = Peptides(
        residues,
        offset + matches.start.to_numpy(np.int64),
        offset + matches.end.to_numpy(np.int64) + 1,
        _modification_counts(matches, result.tables["modifications"]),
    )
    sources = spectrum_sources(result)
    numbers, placements = _placements_by_cysteine(result, peptides, sources["cysteine"], source)
    # These formats have no neutral masses, so those are written as MH+.
    is_negative, is_neutral = ((sources["ion"] == ion)[source] for ion in ("M-H-", "M"))
    mz = matches.mz.to_numpy(float) - 2 * PROTON * is_negative
    table = matches.assign(
        source=source,
        charge=np.where(is_negative, -1, 1),
        mz=mz,
        observed_mz=matches.observed_mz.to_numpy(float) + PROTON * is_neutral,
        pre=pd.Categorical.from_codes(residues[peptides.starts - 1], dtype=NEIGHBOURS),
        post=pd.Categorical.from_codes(residues[peptides.ends], dtype=NEIGHBOURS),
        calibrated_mz=mz * (1 + 1e-6 * matches.error_ppm.to_numpy(float)),
        placements=numbers,
    )
    return Matches(table, placements)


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
    result: Identification, peptides: Peptides, cysteine: Texts, source: Ints
) -> tuple[Ints, list[list[Placement]]]:
    """Each spectrum was searched with the state of cysteine that its own batch showed."""
    numbers, placements = np.zeros(len(peptides), int), [list[Placement]()]
    for state in dict.fromkeys(cysteine):
        # A fixed modification gets the sites that the variable ones leave.
        carried = carried_modifications(peptides, _fixed_with(result, state))
        counts = np.array(list(carried.values()), int).reshape(len(carried), len(peptides)).T
        rows = np.flatnonzero((cysteine == state)[source] & counts.any(axis=1))
        forms = np.column_stack([peptides.starts, peptides.ends, counts])[rows]
        number_of: dict[tuple[int, ...], int] = defaultdict(count(len(placements)).__next__)
        numbers[rows] = [number_of[form] for form in map(tuple, forms.tolist())]
        placements += [
            _placements(str(peptides.residues.data[start:end], "ascii"), carried, own_counts)
            for start, end, *own_counts in number_of
        ]
    return numbers, placements


def _modification_counts(matches: pd.DataFrame, listed: pd.DataFrame) -> dict[str, Ints]:
    numbered = matches[FORM_KEY].assign(row=np.arange(len(matches))).merge(listed)
    row, name, n = (numbered[column].to_numpy() for column in ("row", "modification", "count"))
    counts = {}
    for own in sorted(listed.modification.unique()):
        counts[own] = np.zeros(len(matches), int)
        counts[own][row[name == own]] = n[name == own]
    return counts


def _placements(
    sequence: str, modifications: Iterable[Modification], counts: list[int]
) -> list[Placement]:
    carried = [(m, n) for m, n in zip(modifications, counts, strict=True) if n > 0]
    ends = {"N-term": 1, "C-term": len(sequence)}
    used_up = {ends[m.site] for m, _ in carried if m.is_terminal and m.residue in m.sites}
    return [Placement(m, _positions(sequence, m.site, used_up), n) for m, n in carried]


def _positions(sequence: str, site: str, used_up: set[int]) -> list[int]:
    termini = {"N-term": [0], "C-term": [len(sequence) + 1]}
    residues = enumerate(sequence, 1)
    return termini.get(site) or [at for at, r in residues if r == site and at not in used_up]

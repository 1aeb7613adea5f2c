"""The record of a search. Tables, reports and analyses are all made from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..calibration.mass_error import Calibration
from ..peptides.digestion import Digestion
from ..peptides.fasta import Proteins
from ..peptides.sequences import Peptides
from ..spectra.spectrum import PeakList
from .forms import Forms
from .settings import Settings


@dataclass(frozen=True)
class Matches:
    """The matches of one hit, in rising m/z. Forms of equal mass share a peak, each with a row.

    Attributes:
        peak: The row of the spot's `peaks`.
        row: The row of the hit's `forms`.
        forms: Those rows, with their `start`, `end`, modifications and calculated `mz`.
        error: In ppm, after the hit's calibration.
    """

    peak: Ints
    row: Ints
    forms: Forms
    error: Floats

    def __len__(self) -> int:
        return len(self.peak)


@dataclass(frozen=True)
class Hit:
    """A protein that may explain a spot's peaks.

    Attributes:
        protein: Its row in `Evidence.proteins`.
        score: The scorer's own; higher is better.
        expect: How many unrelated proteins score as high in one search.
        calibration: The spot's, with this protein's own line. `correct(mz)` applies it.
        forms: All that were looked for, matched or not.
        matches: Those that a peak matches.
        n_peptides: The number of distinct masses matched.
        group: The other proteins that are not clearly worse, on much the same peaks.
        is_contaminant: Whether it is there through the preparation, as trypsin is.
        is_disfavoured: Whether the score says that the protein is absent.
    """

    protein: int
    score: float
    expect: float
    calibration: Calibration
    forms: Forms
    matches: Matches
    n_peptides: int
    group: tuple[int, ...]
    is_contaminant: bool = False
    is_disfavoured: bool = False

    @property
    def n_residues_covered(self) -> int:
        """The residues that lie in a matched peptide."""
        order = np.argsort(self.matches.forms.start)
        start, end = self.matches.forms.start[order], self.matches.forms.end[order]
        covered_before = np.concatenate([[0], np.maximum.accumulate(end)[:-1]])
        return int(np.maximum(end - np.maximum(start - 1, covered_before), 0).sum())


@dataclass(frozen=True)
class Component:
    """One protein's place in a spot, and the hits that compete for it.

    Attributes:
        hits: The best first.
        is_plausible: Whether the best is good enough for some batch to accept it.
        q_value: Of the best hit, in this batch.
        is_identified: Whether that is within the search's false discovery rate.
        odds: That the best hit is no chance one.
    """

    hits: Sequence[Hit]
    is_plausible: bool
    q_value: float = 1.0
    is_identified: bool = False
    odds: float = 0.0

    @property
    def best(self) -> Hit:
        """The hit of rank 1."""
        return self.hits[0]


@dataclass(frozen=True)
class SpotEvidence:
    """One input spectrum, and what the search made of it.

    Attributes:
        name: As in the column `spectrum` of every table.
        peaks: Those within the mass range, as measured.
        is_background: For each peak, whether it was masked.
        digestion: The enzyme, modifications and kind of masses that it was searched with.
        n_picked: The number of peaks before the mass range was applied.
        file: Where it was read from, if not from memory.
        failure: Why it could not be read or picked; empty if it could.
        prior_calibration: What was known before any protein was tried; None if not searched.
        components: The first, however poor, and each later one that is plausible. Contaminants
            come last.
        next_expect: Of the best hit for one more component; NaN if none was sought.
        native_id: How its file refers to it, such as "scan=7".
        id_format: The PSI-MS accession of the format of that id.
        ion: What the measured masses are: "MH+", "M" or "M-H-". A calibration gives MH+.
        sample: The name of the first spot of which this one is a replicate, or its own.
    """

    name: str
    peaks: PeakList
    is_background: Bools
    digestion: Digestion
    n_picked: int = 0
    file: Path | None = None
    failure: str = ""
    prior_calibration: Calibration | None = None
    components: Sequence[Component] = ()
    next_expect: float = np.nan
    native_id: str = ""
    id_format: str = ""
    ion: str = "MH+"
    sample: str = ""

    @property
    def has_plausible_hit(self) -> bool:
        """Whether the first component is plausible."""
        return bool(self.components) and self.components[0].is_plausible

    @property
    def calibration(self) -> Calibration | None:
        """The best that is known: with the first protein's own line, if that is plausible."""
        if self.has_plausible_hit:
            return self.components[0].best.calibration
        return self.prior_calibration

    @property
    def calibrated_mz(self) -> Floats:
        """For each peak, its m/z after `calibration`."""
        return self.calibration.correct(self.peaks.mz) if self.calibration else self.peaks.mz


class ListedHit(NamedTuple):
    """A row of proteins.tsv. `component` and `rank` count from 1."""

    spot: SpotEvidence
    component: int
    rank: int
    hit: Hit
    q_value: float
    is_identified: bool


@dataclass(frozen=True)
class Evidence:
    """All that a search found.

    Attributes:
        spots: One for each input spectrum, failed ones too, in the order of the input.
        proteins: The database: `accession(row)`, `description(row)`, `sequence(row)`, `lengths`.
        settings: As they were stated. Each spot has what was worked out for it.
        has_predictions: False if no model was used, so that all forms were taken to be alike.
        database_checksum: Tells databases apart by their content.
        remarks: Where the data contradict a setting, in words.
    """

    spots: Sequence[SpotEvidence]
    proteins: Proteins
    settings: Settings
    has_predictions: bool
    database_checksum: str
    remarks: Sequence[str] = ()

    def hits(self) -> Iterator[ListedHit]:
        """Every hit of every spot.

        Returns:
            Records of `spot`, `component`, `rank`, `hit`, `q_value` and `is_identified`, in the
            order of proteins.tsv.
        """
        for spot in self.spots:
            for number, component in enumerate(spot.components, 1):
                best, *others = component.hits
                yield ListedHit(spot, number, 1, best, component.q_value, component.is_identified)
                for rank, hit in enumerate(others, 2):
                    yield ListedHit(spot, number, rank, hit, 1.0, False)

    def matched_peptides(self, hit: Hit) -> Peptides:
        """The residues and modifications of what a hit matches.

        Args:
            hit: One of this search.

        Returns:
            One peptide for each of `hit.matches`.
        """
        return hit.matches.forms.peptides(self.proteins, hit.protein)

"""Salts, modifications and losses, each of which shifts a peptide's mass by a known formula.

The rates are round figures between those of the reflector plate and the albumin spectra of
docs/explanations.md. A batch soon outweighs them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from msensemble.plugin import Floats

from .batch import ALKYLATED_C, OXIDISED_M, Batch, Spans
from .hypotheses import Cause, Hypotheses

METASTABLE_BLUR = 20.0  # ppm; a fragment that forms in flight is not focused
# Of an ion's flight time, the share spent in the reflector, the only part in which a fragment gains
# on its parent. Fitted on the plate; for another geometry the open search shows the shift.
REFLECTOR_SHARE = 0.4413
UNSEEN_PARENT_FACTOR = 0.5  # on the rate, which also goes with the peptide's detectability
COMMON = ("sodium salt", "potassium salt", "methyl ester", "acetaldehyde adduct", "overalkylation")


@dataclass(frozen=True)
class Shift:
    cause: Cause
    formula: str
    residues: str = ""  # that can carry it; "" for any peptide
    n_sites: int = 1  # how many of them it needs
    is_n_terminal: bool = False
    can_be_complete: bool = False  # so that the plain peptide is not seen
    needs_fixed: str = ""


def _salt(words: str, rate: float, formula: str) -> Shift:
    return Shift(Cause(words, "salt", rate, topic="salts"), formula)


def _artefact(words: str, rate: float, topic: str = "") -> Cause:
    return Cause(words, "artefact", rate, topic=topic)


def _modification(words: str, rate: float, topic: str = "") -> Cause:
    return Cause(words, "modification", rate, topic=topic)


def _oxidised_w(words: str, rate: float, formula: str) -> Shift:
    return Shift(_artefact(words, rate, "oxidised W"), formula, "W", can_be_complete=True)


def _cyclised(words: str, rate: float, formula: str, residue: str, needs: str = "") -> Shift:
    cause = _artefact(words, rate, "pyroglutamate" * (residue == "Q"))
    return Shift(
        cause, formula, residue, is_n_terminal=True, can_be_complete=True, needs_fixed=needs
    )


SHIFTS = (
    _salt("sodium salt", 0.03, "H-1Na1"),
    _salt("potassium salt", 0.02, "H-1K1"),
    _salt("double sodium salt", 0.003, "H-2Na2"),
    _salt("sodium and potassium salt", 0.002, "H-2Na1K1"),
    _salt("double potassium salt", 0.001, "H-2K2"),
    _salt("copper salt", 0.001, "H-1Cu1"),
    _salt("iron salt", 0.001, "H-3Fe1"),
    Shift(_artefact("methyl ester", 0.01, "methylated"), "C1H2", "DE"),
    Shift(_artefact("two methyl esters", 0.002, "methylated"), "C2H4", "DE", n_sites=2),
    Shift(_artefact("three methyl esters", 0.0005, "methylated"), "C3H6", "DE", n_sites=3),
    Shift(_artefact("overalkylation", 0.02, "overalkylated"), "C2H3N1O1", needs_fixed=ALKYLATED_C),
    Shift(
        _artefact("double overalkylation", 0.002, "overalkylated"),
        "C4H6N2O2",
        needs_fixed=ALKYLATED_C,
    ),
    Shift(_artefact("acetaldehyde adduct", 0.005), "C2H2"),
    Shift(_artefact("formaldehyde adduct", 0.003), "C1"),
    Shift(_artefact("formylation", 0.003), "C1O1"),
    Shift(_artefact("carbamylation", 0.003), "C1H1N1O1"),
    Shift(_artefact("loss of water", 0.01), "H-2O-1"),
    Shift(_artefact("loss of ammonia", 0.005), "H-3N-1"),
    Shift(_artefact("oxidation", 0.003), "O1"),
    Shift(_artefact("CHCA adduct", 0.001), "C10H7N1O3"),
    Shift(_artefact("oxidised M", 0.05, "oxidised M"), "O1", "M", can_be_complete=True),
    Shift(_artefact("doubly oxidised M", 0.01, "oxidised M"), "O2", "M"),
    _oxidised_w("oxidised W", 0.1, "O1"),
    _oxidised_w("doubly oxidised W", 0.1, "O2"),
    _oxidised_w("W oxidised to kynurenine", 0.05, "C-1O1"),
    _oxidised_w("W oxidised to hydroxykynurenine", 0.01, "C-1O2"),
    _oxidised_w("triply oxidised W", 0.01, "O3"),
    _cyclised("pyroglutamate from Q", 0.5, "H-3N-1", "Q"),
    _cyclised("pyroglutamate from E", 0.1, "H-2O-1", "E"),
    _cyclised("cyclised carbamidomethyl C", 0.2, "H-3N-1", "C", ALKYLATED_C),
    Shift(
        _artefact("unalkylated C", 0.02, "C not carbamidomethylated"),
        "C-2H-3N-1O-1",
        "C",
        can_be_complete=True,
        needs_fixed=ALKYLATED_C,
    ),
    Shift(
        _artefact("acrylamide adduct of C", 0.02, "C not carbamidomethylated"),
        "C1H2",
        "C",
        can_be_complete=True,
        needs_fixed=ALKYLATED_C,
    ),
    Shift(_modification("deamidation", 0.01, "deamidated"), "H-1N-1O1", "N", can_be_complete=True),
    Shift(_modification("acetylation", 0.002), "C2H2O1"),
    Shift(_modification("phosphorylation", 0.0005), "H1O3P1", "STY"),
    Shift(_modification("hexose", 0.001), "C6H10O5"),
)
FREE_CYSTEINE_SHIFTS = (
    Shift(_artefact("acrylamide adduct of C", 0.05), "C3H5N1O1", "C", can_be_complete=True),
    Shift(_artefact("carbamidomethyl C", 0.02), "C2H3N1O1", "C", can_be_complete=True),
    Shift(_artefact("C oxidised to cysteic acid", 0.02), "O3", "C", can_be_complete=True),
)
LOSS_IN_SOURCE = Cause("loss of CH3SOH from oxidised M", "metastable", 0.1, topic="oxidised M")
LOSS_IN_FLIGHT = Cause(
    "metastable loss from oxidised M", "metastable", 0.05, METASTABLE_BLUR, topic="oxidised M"
)
SMALL_LOSSES = {
    "H3N1": Cause("metastable loss of ammonia", "metastable", 0.003, METASTABLE_BLUR),
    "H2O1": Cause("metastable loss of water", "metastable", 0.003, METASTABLE_BLUR),
}


def has_free_cysteines(batch: Batch) -> bool:
    return not any(name.endswith("(C)") for name in batch.digestion.fixed)


def possible_shifts(batch: Batch) -> list[Shift]:
    shifts = SHIFTS + FREE_CYSTEINE_SHIFTS * has_free_cysteines(batch)
    return [shift for shift in shifts if shift.needs_fixed in ("", *batch.digestion.fixed)]


def common_shifts(batch: Batch) -> list[Shift]:
    """Those worth trying on top of another, or on a peptide of unknown sequence."""
    return [shift for shift in possible_shifts(batch) if shift.cause.words in COMMON]


def shifted_peptides(batch: Batch) -> Iterator[Hypotheses]:
    """Of the matched forms, and of unseen peptides that may have reacted completely."""
    matches, unseen = batch.matches, batch.unseen
    for shift in possible_shifts(batch):
        mass = batch.mass(shift.formula)
        yield Hypotheses.of_matches(batch, shift.cause, opportunity(batch, matches, shift), mass)
        if shift.can_be_complete:
            cause = replace(shift.cause, rate=UNSEEN_PARENT_FACTOR * shift.cause.rate)
            weight = opportunity(batch, unseen, shift) * unseen.detectability
            rows = np.flatnonzero(weight > 0)
            yield Hypotheses.of_spans(batch, cause, unseen.plain[rows], weight[rows], mass)


def apparent_mz(parent: Floats, lost: float) -> Floats:
    """Where a reflector shows an ion that lost so much mass in flight."""
    return parent * (1 - REFLECTOR_SHARE * lost / parent) ** 2


def small_losses(batch: Batch) -> Iterator[Hypotheses]:
    matches = batch.matches
    for formula, cause in SMALL_LOSSES.items():
        shift = apparent_mz(matches.mz, batch.mass(formula)) - matches.mz
        yield Hypotheses.of_matches(batch, cause, 1.0, shift)


def methionine_losses(batch: Batch) -> Iterator[Hypotheses]:
    """The oxidised form may be too fragile to be seen itself."""
    matches = batch.matches
    is_plain = (matches.n_oxidised == 0) & (OXIDISED_M not in batch.digestion.fixed)
    is_redundant = is_plain & np.isin(matches.peptide, matches.peptide[~is_plain])
    weight = batch.count(matches, "M") * ~is_redundant
    oxidised, lost = matches.mz + is_plain * batch.mass("O"), batch.mass("CH4OS")
    apparent = apparent_mz(oxidised, lost)
    for cause, mz in (LOSS_IN_SOURCE, oxidised - lost), (LOSS_IN_FLIGHT, apparent):
        yield Hypotheses.of_matches(batch, cause, weight, mz - matches.mz)


def opportunity(batch: Batch, spans: Spans, shift: Shift) -> Floats:
    if shift.is_n_terminal:
        return batch.is_one_of(spans.start, shift.residues).astype(float)
    if not shift.residues:
        return np.ones(len(spans.mz))
    return np.maximum(batch.count(spans, shift.residues) - shift.n_sites + 1, 0)

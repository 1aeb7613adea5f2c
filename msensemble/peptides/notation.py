"""Reads peptides as people write them: plain, or in OpenMS, ProForma or MaxQuant notation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ..errors import InputError
from .chemistry import (
    KNOWN_RESIDUES,
    Modification,
    all_modifications,
    find_modification,
    residue_masses,
)
from .sequences import IS_KNOWN_RESIDUE, Peptides, join_sequences

# A label may hold one more level of brackets: M(Oxidation (M)), K(Label:13C(6)).
_LABEL = r"\((?:[^()]|\([^()]*\))*\)|\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_TOKEN = re.compile(rf"({_LABEL})|(.)", re.DOTALL)
_FLANKED = re.compile(r"(?:[A-Z-]|\[[A-Z-]+\])\.(.{2,})\.(?:[A-Z-]|\[[A-Z-]+\])")
_MAXQUANT_CODES = {"ox": "oxidation", "ac": "acetyl", "ph": "phospho", "de": "deamidated"}
_ALIASES = {**_MAXQUANT_CODES, "deamidation": "deamidated", "cam": "carbamidomethyl"}


class PeptideError(InputError):
    """Says which of the peptides is at fault, so that a reader can name its line."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


def parse_peptides(peptides: Iterable[Any]) -> Peptides:
    """From strings or pyopenms `AASequence`s."""
    texts = [p if isinstance(p, str) else _to_text(p, i) for i, p in enumerate(peptides)]
    residues, borders = join_sequences(texts)
    is_odd = ~IS_KNOWN_RESIDUE[residues]
    is_odd[borders] = False
    odd = np.searchsorted(borders, np.flatnonzero(is_odd)) - 1
    needs_reading = np.union1d(odd, np.flatnonzero(np.diff(borders) == 1))

    counts: dict[str, Any] = defaultdict(lambda: np.zeros(len(texts), np.int16))
    for index in needs_reading.tolist():
        try:
            sequence, modifications = _parse(texts[index])
        except InputError as error:
            raise PeptideError(f"peptide '{texts[index][:60]}': {error}", index) from None
        texts[index] = sequence
        for name, count in modifications.items():
            counts[name][index] = count
    if len(needs_reading):
        residues, borders = join_sequences(texts)
    return Peptides(residues, borders[:-1] + 1, borders[1:], dict(counts))


def describe_forms(peptides: Peptides) -> dict[str, list[str]]:
    """The columns that tell forms apart in a table. `parse_forms` reads them back."""
    labels: list[list[str]] = [[] for _ in range(len(peptides))]
    for name, counts in peptides.modifications.items():
        for index in np.flatnonzero(counts).tolist():
            labels[index].append(name if counts[index] == 1 else f"{counts[index]} {name}")
    return {
        "sequence": peptides.sequences(),
        "modifications": ["; ".join(names) for names in labels],
    }


def parse_forms(sequence: Iterable[Any], modifications: Iterable[str] = ()) -> Peptides:
    """Peptides with modifications that are counted, not placed: "2 Oxidation (M); ..."."""
    peptides = parse_peptides(sequence)
    counts = dict(peptides.modifications)
    for index, listed in enumerate(modifications):
        for label in filter(None, map(str.strip, listed.split(";"))):
            number, _, name = label.partition(" ") if re.match(r"\d+ ", label) else ("1", "", label)
            try:
                name = find_modification(name).name
            except InputError as error:
                raise PeptideError(str(error), index) from None
            if name not in counts:
                counts[name] = np.zeros(len(peptides), np.int16)
            counts[name][index] = min(int(number), peptides.lengths[index] + 2)
    return replace(peptides, modifications=counts)


def _to_text(peptide: Any, index: int) -> str:
    if not hasattr(peptide, "toUnmodifiedString"):
        raise PeptideError(f"{peptide!r} is neither a string nor an AASequence", index)
    return str(peptide.toString())


def _in_one_notation(text: str) -> str:
    """Residues with their labels in brackets behind them, and nothing else."""
    text = re.sub(r"(/|(?<=_)\.)\d+$", "", text.strip()).strip("_")  # a charge
    if flanked := _FLANKED.fullmatch(text):
        text = flanked[1]
    while fixed := re.match(r"<(\[[^\\<>]*?\])@([A-Z,]+)>", text):  # ProForma
        text = _outside_labels(f"[{fixed[2]}]", rf"\g<0>{fixed[1]}", text[fixed.end() :])
    text = _outside_labels(r"[-+]\d+(\.\d+)?", r"[\g<0>]", text)  # MS-GF+
    letters = re.sub(_LABEL, "", text)
    if re.fullmatch(r"n?[A-Z]+c?", letters):  # the termini, as Comet and FragPipe mark them
        text = re.sub(r"^n(?=\[)|c(?=\[[-+\d.]+\]$)", "-", text)
    if re.fullmatch(r"(p[STY]|[A-Z])+", letters):  # MaxQuant
        text = _outside_labels(r"p([STY])", r"\1(Phospho)", text)
    return text


def _outside_labels(pattern: str, replacement: str, text: str) -> str:
    parts = re.split(f"({_LABEL})", text)
    parts[::2] = (re.sub(pattern, replacement, part) for part in parts[::2])
    return "".join(parts)


def _parse(text: str) -> tuple[str, Counter[str]]:
    text = _in_one_notation(text)
    letters: list[str] = []
    labels: list[tuple[int, str]] = []
    for label, character in _TOKEN.findall(text):
        if label:
            # In ProForma, what follows a bar says the same again, or is a comment.
            labels.append((len(letters), label[1:-1].partition("|")[0]))
        elif character.upper() in KNOWN_RESIDUES:
            letters.append(character.upper())
        elif character not in ".-" or not re.search(_LABEL, text):  # these set off a terminus
            raise InputError(f"unknown residue '{character}' at position {len(letters) + 1}")
    if not letters:
        raise InputError("the sequence is empty")
    names = [
        _resolve(label, letters[max(after, 1) - 1], after <= 1, after == len(letters), after > 0)
        for after, label in labels
    ]
    return "".join(letters), Counter(names)


@cache
def _resolve(label: str, residue: str, first: bool, last: bool, on_residue: bool) -> str:
    """The name of the modification that a label means at this place."""
    places = {"anywhere": True, "N-term": first, "C-term": last}
    candidates = [
        modification
        for modification in all_modifications()
        if modification.residue in (residue, "X")
        and places[modification.position.removeprefix("protein ")]
        and _means(label, modification, residue, on_residue)
    ]
    if not candidates:
        raise InputError(f"unknown modification '{label}' on {residue}")
    # Unimod numbered the common modifications first.
    return min(
        candidates,
        key=lambda m: ((m.position == "anywhere") != on_residue, _unimod_number(m), m.name),
    ).name


def _unimod_number(modification: Modification) -> float:
    return float(modification.accession.partition(":")[2] or "inf")


def _means(label: str, modification: Modification, residue: str, on_residue: bool) -> bool:
    if number := re.fullmatch(r"([-+]?)\d+(?:\.(\d*))?", label):
        tolerance = max(0.6 * 10.0 ** -len(number[2] or ""), 0.002)
        shift = modification.monoisotopic_shift
        # Without a sign, OpenMS means the residue's whole mass and others mean the shift.
        whole = _residue_mass(residue)
        if modification.residue == "X" and not on_residue:
            whole = 1.00783  # the hydrogen of an N-terminus
        masses = [shift] if number[1] else [shift, shift + whole]
        return any(abs(float(label) - mass) <= tolerance for mass in masses)
    word = re.sub(r"^u:| \([^()]*\)$", "", label.lower())
    return _ALIASES.get(word, word) in (modification.title.lower(), modification.accession.lower())


@cache
def _residue_mass(residue: str) -> float:
    return residue_masses()[residue]

"""Reads peptides as people write them: plain, or in OpenMS, ProForma or MaxQuant notation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import InputError
from .chemistry import KNOWN_RESIDUES, Modification, find_modification
from .labels import Place, is_common, resolve_label
from .sequences import IS_KNOWN_RESIDUE, Peptides, join_sequences

# A label may hold one more level of brackets: M(Oxidation (M)), K(Label:13C(6)).
_LABEL = r"\((?:[^()]|\([^()]*\))*\)|\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_TOKEN = re.compile(rf"({_LABEL})|(.)", re.DOTALL)
_FLANKED = re.compile(r"(?:[A-Z-]|\[[A-Z-]+\])\.(.{2,})\.(?:[A-Z-]|\[[A-Z-]+\])")
_UNPLACED = re.compile(rf"({_LABEL})(?:\^(\d\d?))?(?:\?|(?=(?:(?:{_LABEL})(?:\^\d+)?)+\?))")
# Unimod lists these as modifications, but they take a residue off.
_METHIONINE_LOSSES = {
    "Met-loss (Protein N-term M)": [],
    "Met-loss+Acetyl (Protein N-term M)": ["Acetyl (N-term)"],
}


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
    number, labels = modification_labels(peptides)
    return {"sequence": peptides.sequences(), "modifications": labels[number].tolist()}


def modification_labels(peptides: Peptides) -> tuple[Ints, NDArray[np.object_]]:
    """For each peptide the number of its label, and the labels: "2 Oxidation (M); ..."."""
    number, labels = np.zeros(len(peptides), np.int64), [""]
    for name, counts in peptides.modifications.items():
        rows = np.flatnonzero(counts)
        n_counts = int(counts.max(initial=0)) + 1
        pairs, pair = np.unique(number[rows] * n_counts + counts[rows], return_inverse=True)
        number[rows] = len(labels) + pair
        for earlier, count in (divmod(own, n_counts) for own in pairs.tolist()):
            label = name if count == 1 else f"{count} {name}"
            labels.append(f"{labels[earlier]}; {label}" if earlier else label)
    return number, np.array(labels, object)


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
    unplaced: list[str] = []
    while found := _UNPLACED.match(text):
        unplaced += [found[1][1:-1]] * int(found[2] or 1)
        text = text[found.end() :]
    letters, labels = _residues_and_labels(_in_one_notation(text))
    modifications = [
        resolve_label(meaning, place) for label, place in labels if (meaning := _meaning(label))
    ]
    modifications += [_resolve_unplaced(_meaning(label), letters) for label in unplaced]
    names = Counter(modification.name for modification in modifications)
    for loss, left_behind in _METHIONINE_LOSSES.items():
        if names.pop(loss, 0):
            letters = letters[1:]
            names.update(left_behind)
    if not letters:
        raise InputError("the sequence is empty")
    return letters, names


def _residues_and_labels(text: str) -> tuple[str, list[tuple[str, Place]]]:
    letters = ""
    labels: list[tuple[str, int, bool]] = []  # with the residues before it, and whether set off
    is_set_off = False
    for label, character in _TOKEN.findall(text):
        if label[1:-1]:
            labels.append((label[1:-1], len(letters), is_set_off))
        elif label:
            raise InputError(f"'{label}' names no modification")
        elif character.upper() in KNOWN_RESIDUES:
            letters += character.upper()
            is_set_off = False
        elif character in ".-" and re.search(_LABEL, text):  # these set off a terminus
            is_set_off = True
        else:
            raise InputError(f"unknown residue '{character}' at position {len(letters) + 1}")
    if not letters:
        raise InputError("the sequence is empty")
    return letters, [(label, _place(letters, after, set_off)) for label, after, set_off in labels]


def _place(letters: str, after: int, is_set_off: bool = False) -> Place:
    place = Place(letters[max(after, 1) - 1], after <= 1, after == len(letters))
    if after == 0:
        return place._replace(on="N-term")
    return place._replace(on="C-term") if is_set_off and place.is_last else place


def _meaning(label: str) -> str:
    """Without ProForma's comments and groups of possible sites. Empty if that is all it holds."""
    label = re.sub(r"(?i)#(?!XL|BRANCH)\w+(\([\d.]+\))?", "", label)
    # What follows a bar says the same again.
    return next((part for part in label.split("|") if not part.upper().startswith("INFO:")), "")


def _resolve_unplaced(label: str, letters: str) -> Modification:
    """As on the first residue that commonly bears it: modifications are counted, not placed."""
    found = []
    for after in [*range(1, len(letters) + 1), 0]:
        with suppress(InputError):
            found.append(resolve_label(label, _place(letters, after)))
    if not found:
        raise InputError(f"unknown modification '{label}' on any of its residues")
    return min(found, key=lambda m: (not is_common(m), m.position != "anywhere"))

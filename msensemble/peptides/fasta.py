"""Protein databases."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits, whitespace
from typing import Self

import numpy as np

from .._core import fasta as kernels
from ..arrays import Ints
from ..errors import InputError
from ..io.files import naming, read_text
from .sequences import join_sequences

_IGNORED = whitespace + digits + "-.\xa0\u200b\x1a"  # in a sequence
_UNIPROT = re.compile(r"(?:sp|tr)\|([^|\s]+)\|")
_MOST_WORDS_IN_NAME = 4
_DECOY = re.compile(
    r"(?-i:(?!REV_[A-Z][A-Z\d]{2,4}\s))"  # Swiss-Prot's name for a viral Rev protein
    r"(((sp|tr)\|)?(decoy|rev|reversed?|xxx|random|shuffled?)_|##|\S*?_(reversed|decoy)(\||\s|$))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Proteins:
    """Protein i is `residues[borders[i] + 1:borders[i + 1]]`, and its header likewise."""

    residues: Ints
    borders: Ints
    header_bytes: Ints
    header_borders: Ints

    @classmethod
    def from_records(cls, records: Sequence[tuple[str, str]]) -> Self:
        residues, borders = join_sequences([sequence for _, sequence in records])
        return cls.named([header for header, _ in records], residues, borders)

    @classmethod
    def named(cls, headers: Sequence[str], residues: Ints, borders: Ints) -> Self:
        header_bytes = np.frombuffer("\0".join(["", *headers, ""]).encode(), np.uint8)
        return cls(residues, borders, header_bytes, np.flatnonzero(header_bytes == 0))

    def __len__(self) -> int:
        return len(self.borders) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.borders) - 1

    def sequence(self, index: int) -> str:
        return self.residues[self.borders[index] + 1 : self.borders[index + 1]].tobytes().decode()

    def header(self, index: int) -> str:
        start, end = self.header_borders[index : index + 2]
        return self.header_bytes[start + 1 : end].tobytes().decode()

    def headers(self) -> list[str]:
        return str(self.header_bytes.data, "utf-8").split("\0")[1:-1]

    def accession(self, index: int) -> str:
        """The middle field of a UniProt header, else the header's first word."""
        return _accession(self.header(index))

    def description(self, index: int) -> str:
        return " ".join(self.header(index).split()[1:])

    def select(self, indices: Iterable[int]) -> Self:
        return self.from_records([(self.header(i), self.sequence(i)) for i in indices])


def is_decoy(name: str) -> bool:
    """Whether a FASTA header or a protein's name in a table carries a decoy's mark."""
    return _DECOY.match(name) is not None


def read_fasta(paths: Iterable[Path]) -> Proteins:
    """The proteins of all files, each under a name of its own, without repeats and decoys."""
    files = []
    for path in paths:
        with naming(path):
            files.append(parse_fasta(read_text(path)))
    return files[0] if len(files) == 1 else _distinct(_joined(files))


def parse_fasta(text: str) -> Proteins:
    # Files that were joined may have a byte-order mark, or no line end, before a header.
    text = text.replace("\ufeff", "").replace("\r", "\n")
    if ";" in text or "#" in text:
        text = re.sub(r"\n[ \t]*[;#].*", "", "\n" + text)
    start = re.search(r"(?m)^[ \t]*>", text)
    if not start:
        raise InputError("this is not FASTA: no line starts with '>'")
    lines, residues, borders, strangers = kernels.split_records(
        text, start.end() - 1, _residue_of_character()
    )
    # NCBI joins the names of one sequence with a control character.
    headers = [line.replace("\x01", " ").strip() for line in lines]
    proteins = Proteins.named(headers, residues, borders)

    decoys = np.fromiter(map(bool, map(_DECOY.match, headers)), bool, len(headers))
    kept = np.flatnonzero(~decoys & (proteins.lengths > 0)).tolist()
    if not kept:
        raise InputError("it holds only decoys" if decoys.any() else "it holds no protein sequence")
    for row in kept:
        if not headers[row]:
            raise InputError(f"record {row + 1} has no name after its '>'")
        if row in strangers:
            raise InputError(
                f"the sequence of '{headers[row].split()[0]}' holds {strangers[row]!r}"
            )
    sample = "".join(proteins.sequence(row)[:1000] for row in kept[:100])
    if len(sample) >= 20 and sum(map(sample.count, "ACGTUN")) > 0.95 * len(sample):
        raise InputError("it holds nucleotide sequences, not proteins")
    return _distinct(proteins if len(kept) == len(proteins) else proteins.select(kept))


@cache
def _residue_of_character() -> Ints:
    table = np.full(ord(max(_IGNORED)) + 1, kernels.STRANGER, np.uint8)
    table[list(map(ord, _IGNORED))] = kernels.SKIPPED
    for letters in ascii_lowercase, ascii_uppercase:
        table[list(letters.encode())] = list(ascii_uppercase.encode())
    table[ord("*")] = ord(
        "X"
    )  # a stop inside a sequence is an unknown residue: no peptide spans it
    return table


def _joined(files: Sequence[Proteins]) -> Proteins:
    residues = np.concatenate([np.zeros(1, np.uint8), *(file.residues[1:] for file in files)])
    borders = np.concatenate([[0], *(np.diff(file.borders) for file in files)]).cumsum()
    return Proteins.named([line for file in files for line in file.headers()], residues, borders)


def _accession(header: str) -> str:
    uniprot = _UNIPROT.match(header)
    return uniprot[1] if uniprot else header.split(maxsplit=1)[0]


def _distinct(proteins: Proteins) -> Proteins:
    """Drops repeats, and renames different proteins that would share an accession."""
    all_headers = proteins.headers()
    accessions = list(map(_accession, all_headers))
    taken = set(accessions)
    if len(taken) == len(proteins):
        return proteins
    records = [(header, proteins.sequence(at)) for at, header in enumerate(all_headers)]
    namesakes = defaultdict(list)
    for at, accession in enumerate(accessions):
        namesakes[accession].append(at)
    kept = {}
    for places in namesakes.values():
        if len({records[at][1] for at in places}) == 1:
            kept[places[0]] = records[places[0]]
            continue
        first_places = {records[at]: at for at in reversed(places)}
        places = sorted(first_places.values())
        headers = _renamed([records[at][0] for at in places], taken)
        kept |= {at: (new, records[at][1]) for at, new in zip(places, headers, strict=True)}
    return Proteins.from_records([kept[at] for at in sorted(kept)])


def _renamed(headers: list[str], taken: set[str]) -> list[str]:
    """Such as Clone_1 for "Clone 1". Where a few words tell nothing apart, a number does."""
    is_uniprot = any(map(_UNIPROT.match, headers))
    for n_words in () if is_uniprot else range(2, _MOST_WORDS_IN_NAME + 1):
        names = ["_".join(header.replace(";", " ").split()[:n_words]) for header in headers]
        if len(set(names) - taken) == len(names):
            taken.update(names)
            return [f"{name} {header}" for name, header in zip(names, headers, strict=True)]
    accession, renamed = _accession(headers[0]), headers[:1]
    free = (name for number in count(2) if (name := f"{accession}_{number}") not in taken)
    for header, name in zip(headers[1:], free, strict=False):
        taken.add(name)
        start = uniprot.start(1) if (uniprot := _UNIPROT.match(header)) else 0
        renamed.append(header[:start] + name + header[start + len(accession) :])
    return renamed

"""Protein databases."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits, whitespace
from typing import Self

import numpy as np

from ..arrays import Ints
from ..errors import InputError
from ..io.files import naming, read_text
from .sequences import join_sequences

# A stop inside a sequence is an unknown residue: no peptide spans it.
_IGNORED = whitespace + digits + "-.\xa0\u200b\x1a"
_CLEAN = str.maketrans(ascii_lowercase + "*", ascii_uppercase + "X", _IGNORED)
_RECORD = re.compile(r">(.*)([^>]*)")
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
        headers = "\0".join(["", *(header for header, _ in records), ""]).encode()
        header_bytes = np.frombuffer(headers, np.uint8)
        residues, borders = join_sequences([sequence for _, sequence in records])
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
    records = []
    for path in paths:
        with naming(path):
            records += parse_fasta(read_text(path))
    return Proteins.from_records(_distinct(records))


def parse_fasta(text: str) -> list[tuple[str, str]]:
    # Files that were joined may have a byte-order mark, or no line end, before a header.
    text = "\n" + text.replace("\ufeff", "").replace("\r", "\n")
    if ";" in text or "#" in text:
        text = re.sub(r"\n[ \t]*[;#].*", "", text)
    start = re.search(r"\n[ \t]*>", text)
    if not start:
        raise InputError("this is not FASTA: no line starts with '>'")
    records, n_decoys = [], 0
    for number, entry in enumerate(_RECORD.finditer(text, start.start()), 1):
        header = entry[1].replace("\x01", " ").strip()  # NCBI joins the names of one sequence so
        sequence = entry[2].rstrip().rstrip("*").translate(_CLEAN)
        if is_decoy(header):
            n_decoys += 1
            continue
        if not sequence:
            continue
        if not header:
            raise InputError(f"record {number} has no name after its '>'")
        if not (sequence.isascii() and sequence.isalpha()):
            stranger = next(letter for letter in sequence if letter not in ascii_uppercase)
            raise InputError(f"the sequence of '{header.split()[0]}' holds {stranger!r}")
        records.append((header, sequence))
    if not records:
        raise InputError("it holds only decoys" if n_decoys else "it holds no protein sequence")
    sample = "".join(sequence[:1000] for _, sequence in records[:100])
    if len(sample) >= 20 and sum(map(sample.count, "ACGTUN")) > 0.95 * len(sample):
        raise InputError("it holds nucleotide sequences, not proteins")
    return _distinct(records)


def _accession(header: str) -> str:
    uniprot = _UNIPROT.match(header)
    return uniprot[1] if uniprot else header.split(maxsplit=1)[0]


def _distinct(records: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Drops repeats, and renames different proteins that would share an accession."""
    accessions = [_accession(header) for header, _ in records]
    taken = set(accessions)
    if len(taken) == len(records):
        return records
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
    return [kept[at] for at in sorted(kept)]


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

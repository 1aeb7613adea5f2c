"""Protein databases."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
        word = self.header(index).split()[0]
        uniprot = re.match(r"(?:sp|tr)\|([^|]+)\|", word)
        return uniprot[1] if uniprot else word

    def description(self, index: int) -> str:
        return " ".join(self.header(index).split()[1:])

    def select(self, indices: Iterable[int]) -> Self:
        return self.from_records([(self.header(i), self.sequence(i)) for i in indices])


def is_decoy(name: str) -> bool:
    """Whether a FASTA header or a protein's name in a table carries a decoy's mark."""
    return _DECOY.match(name) is not None


def read_fasta(paths: Iterable[Path]) -> Proteins:
    """The proteins of all files, without empty records, repeated records and decoys."""
    records: dict[tuple[str, str], tuple[str, str]] = {}
    for path in paths:
        with naming(path):
            for header, sequence in parse_fasta(read_text(path)):
                records.setdefault((header.split()[0], sequence), (header, sequence))
    return Proteins.from_records(list(records.values()))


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
    return records

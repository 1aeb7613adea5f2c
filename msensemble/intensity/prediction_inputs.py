"""What `predict` is given: typed sequences and peptide lists, or whole proteins."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..io.files import naming, read_text
from ..io.table_reader import Table, content_lines, read_columns, take_columns
from ..peptides.fasta import Proteins, parse_fasta, read_fasta
from ..peptides.notation import PeptideError, parse_peptides
from ..peptides.sequences import Peptides

HEADINGS = {
    "sequence": [
        "modifiedsequence",
        "sequence",
        "peptide",
        "peptidesequence",
        "sequences",
        "peptides",
    ]
}


class PeptideList(NamedTuple):
    texts: list[str]  # as they were written
    peptides: Peptides
    failures: list[str]  # a line about each peptide that could not be read


def read_prediction_inputs(sources: Sequence[str]) -> PeptideList | Proteins:
    texts: list[str] = []
    places: list[str] = []  # where each text stands, for an error message
    databases: list[Path] = []
    for source in sources:
        if not os.path.exists(source) and _is_typed_sequence(source):  # noqa: PTH110 (long names)
            texts.append(source)
            places.append("")
            continue
        with naming(source):
            text = read_text(Path(source))
            if re.search(r"(?m)^[ \t]*>", text):
                if len(sources) == 1:  # the usual case, which need not read the file again
                    return parse_fasta(text)
                databases.append(Path(source))
            else:
                table = _read_peptide_list(text)
                texts += table.columns["sequence"]
                places += [f"{source}: line {number}: " for number in table.line_numbers]
    if databases and texts:
        raise InputError("give either peptides or FASTA files, not both")
    return read_fasta(databases) if databases else _readable(texts, places)


def _readable(texts: list[str], places: list[str]) -> PeptideList:
    """Refuses only a list in which no peptide can be read."""
    try:
        return PeptideList(texts, parse_peptides(texts), [])
    except PeptideError:
        good, failures = [], []
    for text, place in zip(texts, places, strict=True):
        try:
            if Peptides.lone(text) is None:
                parse_peptides([text])
            good.append(text)
        except PeptideError as error:
            failures.append(f"{place}{error}")
    if not good:
        raise InputError(failures[0])
    return PeptideList(good, parse_peptides(good), failures)


def _is_typed_sequence(source: str) -> bool:
    return re.fullmatch(r"[A-Z\d_.-]*", re.sub(r"[(\[].*[)\]]", "", source)) is not None


def _read_peptide_list(text: str) -> Table:
    table = read_columns(text, HEADINGS)
    if table is None:
        table = take_columns(*content_lines(text), "\t", {"sequence": 0})
    if not table.line_numbers:
        raise InputError("it holds no peptide")
    return table

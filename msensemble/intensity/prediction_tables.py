"""Predictions for typed sequences, peptide lists and whole proteins, as tables."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from ..arrays import logistic
from ..errors import InputError
from ..io.files import naming, read_text
from ..io.table_reader import Table, content_lines, read_columns, take_columns
from ..peptides.digestion import Digestion, protein_parts
from ..peptides.fasta import Proteins, parse_fasta
from ..peptides.notation import PeptideError, parse_forms
from ..peptides.sequences import Peptides
from .model import UNFAMILIAR
from .predictor import PeakIntensityPredictor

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


def prediction_tables(
    sources: Sequence[str], predictor: PeakIntensityPredictor
) -> Iterator[pd.DataFrame]:
    """Pieces of one table, so that a proteome is never held whole."""
    texts: list[str] = []
    lines: list[str] = []  # where each text stands, for an error message
    records: list[tuple[str, str]] = []
    for source in sources:
        if not os.path.exists(source) and _is_typed_sequence(source):  # noqa: PTH110 (long names)
            texts.append(source)
            lines.append("")
            continue
        with naming(source):
            text = read_text(Path(source))
            if re.search(r"(?m)^[ \t]*>", text):
                records += parse_fasta(text)
            else:
                table = _read_peptide_list(text)
                texts += table.columns["sequence"]
                lines += [f"{source}: line {number}: " for number in table.line_numbers]
    if records and texts:
        raise InputError("give either peptides or FASTA files, not both")
    if records:
        yield from _rank_within_proteins(Proteins.from_records(records), predictor)
        return
    try:
        peptides = parse_forms(texts)
    except PeptideError as error:
        raise InputError(f"{lines[error.index]}{error}") from None
    yield pd.DataFrame({"sequence": texts, **_predictions(peptides, predictor)})


def _is_typed_sequence(source: str) -> bool:
    return re.fullmatch(r"[A-Z\d_.-]*", re.sub(r"[(\[].*[)\]]", "", source)) is not None


def _read_peptide_list(text: str) -> Table:
    table = read_columns(text, HEADINGS)
    if table is None:
        table = take_columns(*content_lines(text), "\t", {"sequence": 0})
    if not table.line_numbers:
        raise InputError("it holds no peptide")
    return table


def _predictions(peptides: Peptides, predictor: PeakIntensityPredictor) -> dict[str, object]:
    model = predictor.model
    values = model.predict(peptides, [*model.heads, UNFAMILIAR], predictor.n_jobs)
    by_head = dict(zip(model.heads, values, strict=False))
    below, above = model.domain.error_range(0.9)
    columns: dict[str, object] = {
        "log_intensity": by_head["intensity"],
        "lower": by_head["intensity"] + below,
        "upper": by_head["intensity"] + above,
    }
    if "detectability" in by_head:
        columns["detectability"] = logistic(by_head["detectability"])
    return {**columns, "unfamiliar": values[-1] > 0}


def _rank_within_proteins(
    proteins: Proteins, predictor: PeakIntensityPredictor
) -> Iterator[pd.DataFrame]:
    digestion = Digestion(missed_cleavages=0, variable=(), methionine_loss=False)
    for part in protein_parts(proteins):
        digest = digestion.digest(proteins, part)
        table = pd.DataFrame(
            {
                "protein": digest.protein,
                "sequence": digest.peptides.sequences(),
                "mz": digest.mz,
                **_predictions(digest.peptides, predictor),
            }
        ).drop_duplicates(["protein", "sequence"])
        table = table.sort_values(["protein", "log_intensity"], ascending=[True, False])
        table.insert(1, "rank", table.groupby("protein").cumcount() + 1)
        accessions = {index: proteins.accession(index) for index in range(part.start, part.stop)}
        yield table.assign(protein=table.protein.map(accessions))

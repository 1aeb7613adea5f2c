"""DIA-NN's main report and its matrix of precursors."""

import pandas as pd

from ...io.headings import Header
from .columns import Columns
from .export_format import MOST_PROTEIN_Q_VALUE_IN_RUN, MOST_Q_VALUE, ExportFormat, first_matching
from .runs import columns_but, file_stem, joined_names

_SEQUENCE = ("modifiedsequence", "strippedsequence")
_PROTEIN = ("proteingroup", "proteinids")
# A label of plexDIA. Before DIA-NN 2 it names the channel, as in (SILAC-K-H) or (mTRAQ-n-4).
_LABEL = r"\((SILAC|mTRAQ|Dimethyl)-[A-Za-z]+-(\w+)\)"
_DESCRIPTIONS = "protein.*|genes|firstproteindescription|proteotypic|.*sequences?|precursor.*|"
_DESCRIPTIONS += "channel|allmapped.*"


def _notation(sequences: pd.Series, _: Columns) -> pd.Series:
    """The channel goes to the run. SILAC's label leaves nothing that changes a peptide."""
    return sequences.str.replace(_LABEL, r"(\1)", regex=True).str.replace("(SILAC)", "")


def _channels(table: Columns) -> pd.Series:
    channels = table.text("channel")
    for column in ("modifiedsequence", "precursorid"):
        if (is_labelled := table.text(column).str.contains("-", regex=False)).any():
            in_label = table.text(column)[is_labelled].str.extract(_LABEL)[1]
            channels = channels.mask(channels == "", in_label).fillna("")
    return channels


def _runs(table: Columns) -> pd.Series:
    return joined_names(table.text("run", "filename"), _channels(table))


def _unwanted(table: Columns) -> dict[str, pd.Series]:
    has_channel = _channels(table) != ""
    return {"in no label channel": ~has_channel & has_channel.any()}


def _matrix_columns(header: Header) -> dict[int, str]:
    return {at: file_stem(h) for at, h in columns_but(_DESCRIPTIONS, header)}


REPORT = ExportFormat(
    name="DIA-NN",
    signature=("precursor(quantity|normalised)",),
    sequence=_SEQUENCE,
    protein=_PROTEIN,
    intensity=first_matching("precursorquantity", "precursornormalised"),
    q_values={
        **dict.fromkeys(["qvalue", "globalqvalue", "libqvalue", "channelqvalue"], MOST_Q_VALUE),
        **dict.fromkeys(["globalpgqvalue", "libpgqvalue"], MOST_Q_VALUE),
        "pgqvalue": MOST_PROTEIN_Q_VALUE_IN_RUN,
    },
    notation=_notation,
    runs=_runs,
    unwanted=_unwanted,
    also_reads=("run", "filename", "channel", "precursorid"),
)
MATRIX = ExportFormat(
    name="DIA-NN matrix",
    signature=("precursorid", "proteingroup", "strippedsequence"),
    sequence=_SEQUENCE,
    protein=_PROTEIN,
    intensity=_matrix_columns,
    never_has=("run", "filename"),
    notation=_notation,
    runs=_channels,
    unwanted=_unwanted,
    also_reads=("channel",),
)

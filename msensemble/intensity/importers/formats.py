"""The tables that are recognised by their columns. A new program's file is listed here."""

from ...io.headings import Header
from . import (
    alphapept,
    diann,
    fragpipe,
    maxquant,
    msstats,
    mztab,
    plain,
    proteome_discoverer,
    sage,
    skyline,
    spectronaut,
)
from .export_format import ExportFormat

EXPORTS = (
    maxquant.EVIDENCE,
    maxquant.PEPTIDES,
    fragpipe.ISOBARIC,
    fragpipe.LABEL_FREE,
    diann.REPORT,
    diann.MATRIX,
    sage.LFQ,
    sage.MATCHES,
    spectronaut.PRECURSORS,
    spectronaut.PEPTIDES,
    proteome_discoverer.PEPTIDE_GROUPS,
    proteome_discoverer.LABEL_FREE_MATCHES,
    alphapept.PEPTIDES,
    mztab.PEPTIDES,
    msstats.FEATURES,
    skyline.TRANSITIONS,
    skyline.PRECURSORS,
    skyline.PEPTIDES,
)
SEQUENCE_KEYS = sorted({key for export in (*EXPORTS, plain.TABLE) for key in export.sequence})


def recognise(header: Header) -> ExportFormat | None:
    """The first that fits and has intensities. A program's table is never taken for a plain one."""
    fitting = [export for export in EXPORTS if export.fits(header)]
    if not fitting:
        return plain.TABLE if plain.TABLE.fits(header) else None
    return next((export for export in fitting if export.intensity(header)), fitting[-1])

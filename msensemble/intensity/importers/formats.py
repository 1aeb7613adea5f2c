"""The tables that are recognised by their columns. A new program's file is listed here."""

from ...io.headings import Header
from . import (
    alphapept,
    diann,
    fragpipe,
    maxquant,
    mztab,
    plain,
    proteome_discoverer,
    sage,
    spectronaut,
)
from .export_format import ExportFormat

FORMATS = (
    maxquant.EVIDENCE,
    maxquant.PEPTIDES,
    fragpipe.COMBINED,
    diann.REPORT,
    sage.LFQ,
    spectronaut.REPORT,
    proteome_discoverer.PEPTIDE_GROUPS,
    alphapept.PEPTIDES,
    mztab.PEPTIDES,
    plain.TABLE,  # last, since most of the others would fit it too
)


def recognise(header: Header) -> ExportFormat | None:
    return next((export for export in FORMATS if export.fits(header)), None)

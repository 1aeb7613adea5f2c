"""Readers of spectrum files."""

from msensemble.plugin import SpectrumReader, hookimpl

from .bruker import BrukerFlexReader
from .imzml import ImzMLReader
from .mgf import MGFReader
from .mzml import MzMLReader
from .other_xml import MMassReader, MzDataReader, MzXMLReader, XMLReader
from .text import SpreadsheetReader, TextReader


@hookimpl
def msensemble_spectrum_readers() -> dict[str, type[SpectrumReader]]:
    return {
        "mzml": MzMLReader,
        "imzml": ImzMLReader,
        "mzxml": MzXMLReader,
        "mzdata": MzDataReader,
        "bruker-flex": BrukerFlexReader,
        "xml": XMLReader,
        "msd": MMassReader,
        "mgf": MGFReader,
        "text": TextReader,
        "spreadsheet": SpreadsheetReader,
    }

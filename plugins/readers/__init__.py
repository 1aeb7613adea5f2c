"""Readers of spectrum files."""

from msensemble import SpectrumReader, hookimpl

from .text import TextReader
from .xml_formats import MzMLReader, MzXMLReader


@hookimpl
def msensemble_spectrum_readers() -> dict[str, type[SpectrumReader]]:
    return {"mzml": MzMLReader, "mzxml": MzXMLReader, "text": TextReader}

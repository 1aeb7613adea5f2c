"""mzML and mzXML, one spectrum at a time.

pyopenms is not used here: it loads damaged base64 as numbers and other XML as no spectra.
"""

import base64
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np

from msensemble import Floats, InputError, Spectrum, open_unpacked, refuse_too_many_points

MZML_TYPES = {"MS:1000521": "<f4", "MS:1000523": "<f8", "MS:1000519": "<i4", "MS:1000522": "<i8"}


def elements(path: Path, roots: Collection[str], wanted: Collection[str]) -> Iterator[Element]:
    """Each wanted element when it is complete, without namespaces. It is dropped afterwards."""
    parents: list[Element] = []
    with open_unpacked(path) as stream:
        try:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    element.tag = element.tag.rpartition("}")[2]
                    if not parents and element.tag not in roots:
                        raise InputError(f"this is <{element.tag}> XML, not {min(roots, key=len)}")
                    parents.append(element)
                elif parents.pop().tag in wanted:
                    yield element
                    parents[-1].remove(element)
        except ParseError as error:
            raise InputError(f"the XML is truncated or damaged ({error})") from None


def decode(text: str | None, dtype: str, length: int, compressed: bool) -> Floats:
    try:
        raw = base64.b64decode("".join((text or "").split()), validate=True)
        if compressed and raw:
            raw = zlib.decompressobj().decompress(raw, 8 * length + 8)
        values = np.frombuffer(raw, dtype)
    except (ValueError, zlib.error):
        raise InputError("a binary array is damaged") from None
    if len(values) != length:
        raise InputError(f"a binary array holds {len(values)} values, not the {length} declared")
    return values


class MzMLReader:
    """mzML, indexed or not."""

    suffixes = (".mzml",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        groups: dict[str | None, dict[str, str]] = {}

        def terms(element: Element) -> dict[str, str]:
            found = {p.get("accession", ""): p.get("value", "") for p in element.findall("cvParam")}
            for reference in element.findall("referenceableParamGroupRef"):
                found |= groups.get(reference.get("ref"), {})
            return found

        wanted = ("referenceableParamGroup", "spectrum", "chromatogram")
        for element in elements(path, ("mzML", "indexedmzML"), wanted):
            if element.tag == "referenceableParamGroup":
                groups[element.get("id")] = terms(element)
            elif element.tag == "spectrum":
                length = int(element.get("defaultArrayLength", 0))
                refuse_too_many_points(length)
                arrays = {}
                for array in element.iter("binaryDataArray"):
                    about = terms(array)
                    for kind in {"MS:1000514", "MS:1000515"} & about.keys():
                        dtype = next(MZML_TYPES[term] for term in about if term in MZML_TYPES)
                        text = array.findtext("binary")
                        arrays[kind] = decode(text, dtype, length, "MS:1000574" in about)
                about = terms(element)
                yield Spectrum(
                    arrays.get("MS:1000514", np.empty(0)),
                    arrays.get("MS:1000515"),
                    element.get("id", ""),
                    int(about.get("MS:1000511") or 1),
                    True if "MS:1000128" in about else False if "MS:1000127" in about else None,
                )


class MzXMLReader:
    """mzXML."""

    suffixes = (".mzxml",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        for scan in elements(path, ("mzXML",), ("scan",)):
            length = int(scan.get("peaksCount", 0))
            refuse_too_many_points(length)
            for peaks in scan.findall("peaks")[:1]:
                dtype = ">f8" if peaks.get("precision") == "64" else ">f4"
                pairs = decode(
                    peaks.text, dtype, 2 * length, peaks.get("compressionType") == "zlib"
                )
                yield Spectrum(
                    pairs[::2],
                    pairs[1::2],
                    f"scan={scan.get('num')}",
                    int(scan.get("msLevel", 1)),
                    False if scan.get("centroided") == "1" else None,
                )

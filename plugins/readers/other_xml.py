"""mzXML, mzData, and the XML of mMass and flexAnalysis."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from msensemble.plugin import (
    Declared,
    Floats,
    InputError,
    NotSpectraError,
    Spectrum,
    SpectrumReader,
)

from .bruker import ion_of_peak_list
from .compression import ZLIB
from .mzml import MzMLReader
from .xml_stream import Element, EncodedArray, count, elements, local_name, number, root_name

SCAN_NUMBER_ID, SPECTRUM_IDENTIFIER_ID = "MS:1000776", "MS:1000777"  # in PSI-MS
IONS_BY_POLARITY = {
    **dict.fromkeys(["+", "1", "positive"], "MH+"),
    **dict.fromkeys(["-", "-1", "negative"], "M-H-"),
}


def _declared(polarity: str | None) -> Declared:
    return Declared.checked(IONS_BY_POLARITY.get((polarity or "").lower()))


def _encoded(element: Element, length: int | None, n_interleaved: int = 1) -> EncodedArray:
    order = element.get("endian") or element.get("byteOrder", "network")
    size = {"32": "f4", "64": "f8"}.get(element.get("precision", "32"))
    compression = element.get("compressionType") or element.get("compression") or "none"
    return EncodedArray(
        element.text,
        size and ("<" if order == "little" else ">") + size,
        length,
        compression=ZLIB if compression == "zlib" else None,
        unknown_compression=None if compression in ("none", "zlib") else compression,
        n_interleaved=n_interleaved,
    )


class MzXMLReader:
    """mzXML."""

    suffixes = (".mzxml",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        for scan in elements(path, ("mzXML", "msRun"), ("scan", "offset")):
            if local_name(scan) == "scan":
                yield self._spectrum(scan)

    @staticmethod
    def _spectrum(scan: Element) -> Spectrum:
        length = count(scan.get("peaksCount"), "peaksCount")
        arrays: dict[str, Floats] = {}
        for peaks in scan.iterchildren("{*}peaks") if length else ():
            content = peaks.get("contentType") or peaks.get("pairOrder") or "m/z-int"
            if content == "m/z-int":
                pairs = _encoded(peaks, length, 2)
                arrays |= {"m/z": pairs.column(0), "intensity": pairs.column(1)}
            else:
                arrays[content] = _encoded(peaks, length).column()
        if length and "m/z" not in arrays:
            raise InputError(f"scan {scan.get('num')} holds {' and '.join(arrays) or 'no peaks'}")
        return Spectrum(
            arrays.get("m/z", np.empty(0)),
            arrays.get("intensity"),
            f"scan={scan.get('num')}",
            count(scan.get("msLevel", "1"), "msLevel"),
            {"1": False, "true": False}.get(scan.get("centroided")),
            declared=_declared(scan.get("polarity")),
            native_id=f"scan={scan.get('num')}",
            id_format=SCAN_NUMBER_ID,
        )


class MzDataReader:
    """mzData."""

    suffixes = (".mzdata",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        for spectrum in elements(path, ("mzData",), ("spectrum",)):
            found = [spectrum.find(f"{{*}}{kind}ArrayBinary/{{*}}data") for kind in ("mz", "inten")]
            if any(data is None for data in found):
                raise InputError(f"spectrum {spectrum.get('id')} lacks one of its two arrays")
            mz, intensity = (
                _encoded(data, count(data.get("length"), "length")).column() for data in found
            )
            settings = {
                key: value
                for part in spectrum.iter("{*}spectrumInstrument", "{*}acqSpecification")
                for key, value in part.items()
            }
            polarity = spectrum.find(".//{*}cvParam[@name='Polarity']")
            yield Spectrum(
                mz,
                intensity,
                f"spectrum={spectrum.get('id')}",
                count(settings.get("msLevel", "1"), "msLevel"),
                {"continuous": True, "discrete": False}.get(settings.get("spectrumType", "")),
                declared=_declared(None if polarity is None else polarity.get("value")),
                native_id=f"spectrum={spectrum.get('id')}",
                id_format=SPECTRUM_IDENTIFIER_ID,
            )


class MMassReader:
    """An mMass document: its profile or, if it has none, its peak list."""

    suffixes = (".msd",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        level, polarity, arrays, peaks = 1, None, [], []
        for element in elements(path, ("mSD",), ("spectrum", "peaklist")):
            if local_name(element) == "spectrum":
                level = count(element.get("msLevel") or "1", "msLevel")
                polarity = element.get("polarity")
                found = [element.find("mzArray"), element.find("intArray")]
                arrays = [_encoded(a, None).column() for a in found if a is not None and a.text]
            else:
                peaks = [self._peak(p) for p in element.xpath("peak[not(@isotope > 0)]")]
        if len(arrays) == 1:
            raise InputError("the spectrum lacks one of its two arrays")
        mz, intensity = arrays or np.reshape(peaks, (-1, 2)).T
        yield Spectrum(mz, intensity, ms_level=level, declared=_declared(polarity))

    @staticmethod
    def _peak(peak: Element) -> tuple[float, float]:
        top, baseline = (number(peak.get(key, "0"), key) for key in ("intensity", "baseline"))
        return number(peak.get("mz"), "mz"), top - baseline


class FlexPeakListReader:
    """A peaklist.xml of Bruker's flexAnalysis."""

    def read(self, path: Path) -> Iterator[Spectrum]:
        for root in elements(path, ("pklist",), ("pklist",)):
            peaks = [
                [number(peak.findtext(key), f"a peak's {key}") for key in ("mass", "absi")]
                for peak in root.iter("pk")
            ]
            mz, intensity = np.reshape(peaks, (-1, 2)).T
            is_fragments = number(root.get("parentmass", "0"), "parentmass") > 0
            resolutions = [number(r.text, "a peak's reso") for r in root.iterfind("pk/reso")]
            yield Spectrum(
                mz,
                intensity,
                ms_level=2 if is_fragments else 1,
                is_profile=False,
                declared=Declared.checked(ion_of_peak_list(path), resolution=resolutions),
            )


class XMLReader:
    """A flexAnalysis peak list, or any of the other XML formats under the suffix .xml."""

    suffixes = (".xml",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        readers: dict[str, SpectrumReader | FlexPeakListReader] = {
            "pklist": FlexPeakListReader(),
            "mzML": MzMLReader(),
            "indexedmzML": MzMLReader(),
            "mzXML": MzXMLReader(),
            "mzData": MzDataReader(),
            "mSD": MMassReader(),
        }
        if not (root := root_name(path)):
            raise InputError("this is not XML")
        if root not in readers:
            raise NotSpectraError(f"<{root}> XML holds no spectra that can be read")
        yield from readers[root].read(path)

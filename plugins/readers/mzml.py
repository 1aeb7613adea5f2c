"""mzML."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from msensemble.plugin import Declared, Floats, InputError, Spectrum, as_mass_type

from .compression import DICTIONARY, SHUFFLED, ZLIB, ZSTD
from .xml_stream import Element, EncodedArray, count, elements, local_name, number

# Accessions in the PSI-MS vocabulary
MZ_ARRAY, INTENSITY_ARRAY = "MS:1000514", "MS:1000515"
MS_LEVEL, MSN_SPECTRUM = "MS:1000511", "MS:1000580"
PROFILE, CENTROID = "MS:1000128", "MS:1000127"
POSITIVE_SCAN, NEGATIVE_SCAN = "MS:1000130", "MS:1000129"
MZML_ID = "MS:1001530"
NUMBER_TYPES = {"MS:1000521": "<f4", "MS:1000523": "<f8", "MS:1000519": "<i4", "MS:1000522": "<i8"}
NO_COMPRESSION = "MS:1000576"
EXTERNAL_DATA = ("IMS:1000101", "IMS:1000102", "MS:1002841")  # of imzML and mzMLb
COMPRESSIONS = {
    **dict.fromkeys(["MS:1000574", "MS:1002746", "MS:1002747", "MS:1002748"], ZLIB),
    **dict.fromkeys([f"MS:{number}" for number in range(1003780, 1003786)], ZSTD),
}
ARRANGEMENTS = {"MS:1003781": SHUFFLED, "MS:1003782": DICTIONARY}
NUMPRESS = {
    **dict.fromkeys(["MS:1002312", "MS:1002746", "MS:1003783"], "LINEAR"),
    **dict.fromkeys(["MS:1002313", "MS:1002747", "MS:1003784"], "PIC"),
    **dict.fromkeys(["MS:1002314", "MS:1002748", "MS:1003785"], "SLOF"),
}

Terms = dict[str, tuple[str, str]]  # name and value, by accession or by a user's name


class MzMLReader:
    """mzML, indexed or not, with zlib, zstd or MS-Numpress."""

    suffixes = (".mzml",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        for element, groups in self._spectra(path):
            yield _spectrum(element, groups, *_arrays(element, groups))

    def describe(self, path: Path) -> Iterator[Spectrum]:
        """The spectra without their arrays."""
        return (_spectrum(element, groups, {}, False) for element, groups in self._spectra(path))

    @staticmethod
    def _spectra(path: Path) -> Iterator[tuple[Element, dict[str, Terms]]]:
        groups: dict[str, Terms] = {}
        wanted = ("referenceableParamGroup", "spectrum", "chromatogram", "offset")
        for element in elements(path, ("mzML", "indexedmzML"), wanted):
            if local_name(element) == "referenceableParamGroup":
                groups[element.get("id")] = _terms(element, groups)
            elif local_name(element) == "spectrum":
                yield element, groups


def _terms(element: Element, groups: dict[str, Terms]) -> Terms:
    terms: Terms = {}
    for child in element.iterchildren("{*}cvParam", "{*}userParam"):
        name = child.get("name", "")
        terms[child.get("accession") or name] = name, child.get("value", "")
    for reference in element.iterchildren("{*}referenceableParamGroupRef"):
        terms |= groups.get(reference.get("ref"), {})
    return terms


def _arrays(element: Element, groups: dict[str, Terms]) -> tuple[dict[str, Floats], bool]:
    """Those of m/z and intensity, and whether there are others."""
    arrays, has_other_arrays = {}, False
    for array in element.iter("{*}binaryDataArray"):
        terms = _terms(array, groups)
        if any(terms.get(term, ("", "false"))[1] != "false" for term in EXTERNAL_DATA):
            raise InputError("its arrays lie in another file; if it is imzML, name it .imzML")
        length = array.get("arrayLength") or element.get("defaultArrayLength")
        if kind := next((term for term in (MZ_ARRAY, INTENSITY_ARRAY) if term in terms), None):
            arrays[kind] = _encoded(array, terms, count(length, "an array's length")).column()
        else:
            has_other_arrays = True
    return arrays, has_other_arrays


def _spectrum(
    element: Element, groups: dict[str, Terms], arrays: dict[str, Floats], has_other_arrays: bool
) -> Spectrum:
    values = {key: value for key, (_, value) in _terms(element, groups).items()}
    if MZ_ARRAY not in arrays and has_other_arrays:  # light, for one
        level = 0
    elif values.get(MS_LEVEL):
        level = count(values[MS_LEVEL], "the MS level")
    else:
        level = 2 if MSN_SPECTRUM in values or element.find(".//{*}precursor") is not None else 1
    return Spectrum(
        arrays.get(MZ_ARRAY, np.empty(0)),
        arrays.get(INTENSITY_ARRAY),
        values.get("spectrum name") or element.get("spotID") or _unescaped(element.get("id", "")),
        level,
        True if PROFILE in values else False if CENTROID in values else None,
        as_mass_type(values.get("mass type")),
        _declared(values),
        native_id=element.get("id", ""),
        id_format=MZML_ID,
    )


def _declared(values: dict[str, str]) -> Declared:
    """The polarity, or what `pick` wrote."""
    ion = "M-H-" if NEGATIVE_SCAN in values else "MH+" if POSITIVE_SCAN in values else None
    return Declared.checked(
        values.get("declared ion", ion),
        values.get("declared mass_type"),
        number(values.get("declared resolution", "0"), "the resolution"),
    )


def _encoded(array: Element, terms: Terms, length: int) -> EncodedArray:
    unknown = terms.keys() - {NO_COMPRESSION, *COMPRESSIONS, *NUMPRESS}
    return EncodedArray(
        array.findtext("{*}binary"),
        next((NUMBER_TYPES[term] for term in terms if term in NUMBER_TYPES), None),
        length,
        next((COMPRESSIONS[term] for term in terms if term in COMPRESSIONS), None),
        next((NUMPRESS[term] for term in terms if term in NUMPRESS), None),
        next((terms[term][0] for term in unknown if "compression" in terms[term][0]), None),
        arrangement=next((ARRANGEMENTS[term] for term in terms if term in ARRANGEMENTS), None),
    )


def _unescaped(identifier: str) -> str:
    """ProteoWizard writes a blank in a path as _x0020_."""
    return re.sub(r"_x(00[2-7][\da-f])_", lambda code: chr(int(code[1], 16)), identifier)

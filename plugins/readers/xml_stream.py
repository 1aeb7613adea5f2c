"""Streams the elements of an XML file, and decodes the binary arrays in them.

pyopenms does not read the files: it loads damaged base64 as numbers and other XML as no spectra.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pybase64
from lxml import etree

from msensemble.plugin import Floats, InputError, open_unpacked, refuse_too_many_points

from .compression import rearranged, unpack

Element = Any

_CHUNK_BYTES = 1 << 16
_CHARACTERS_PER_VALUE = 4  # of base64, roughly
MOST_ELEMENT_BYTES = 512 << 20  # enough for a spectrum with the most points allowed


def _parser(**options: Any) -> Any:
    return etree.XMLPullParser(resolve_entities=False, huge_tree=True, **options)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def root_name(path: Path) -> str:
    """Empty if the file does not start as XML."""
    parser = _parser(events=("start",), recover=True)
    with open_unpacked(path) as stream:
        parser.feed(stream.read(_CHUNK_BYTES))
    return next((local_name(element) for _, element in parser.read_events()), "")


def elements(path: Path, roots: Collection[str], wanted: Collection[str]) -> Iterator[Element]:
    """Each wanted element when it is complete. It is dropped afterwards."""
    if (root := root_name(path)) not in roots:
        found = f"<{root}> XML, not {min(roots, key=len)}" if root else "not XML"
        raise InputError(f"this is {found}")
    parser, n_held = _parser(tag=[f"{{*}}{name}" for name in wanted]), 0
    with open_unpacked(path) as stream:
        damage, is_open = None, True
        while is_open and not damage:
            chunk = stream.read(_CHUNK_BYTES)
            is_open, n_held = bool(chunk), n_held + len(chunk)
            if n_held > MOST_ELEMENT_BYTES:
                raise InputError(f"a spectrum takes over {MOST_ELEMENT_BYTES >> 20} MiB, the limit")
            try:
                parser.feed(chunk) if chunk else parser.close()
            except etree.XMLSyntaxError as error:
                damage = " ".join(error.msg.split())
            # Closing a truncated file reports its unfinished elements too.
            for _, element in parser.read_events() if is_open or not damage else ():
                yield element
                n_held = 0
                element.clear()
                if (parent := element.getparent()) is not None:
                    parent.remove(element)
    if damage:
        raise InputError(f"the XML is truncated or damaged ({damage})")


def number(text: str | None, what: str) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise InputError(f"{what} is {(text or '')[:40]!r}, not a number") from None


def count(text: str | None, what: str) -> int:
    if not (text or "").strip().isdecimal():
        raise InputError(f"{what} is {(text or '')[:40]!r}, not a count")
    return int(number(text, what))


@dataclass
class EncodedArray:
    """Base64 that is decoded when NumPy asks for it, so that a fault costs only its spectrum."""

    text: str | None
    dtype: str | None
    length: int | None  # of each of the interleaved arrays; None if the file does not say
    compression: str | None = None  # ZLIB or ZSTD
    numpress: str | None = None
    unknown_compression: str | None = None
    n_interleaved: int = 1
    arrangement: str | None = None  # SHUFFLED or DICTIONARY
    _values: Floats | None = None

    def column(self, which: int = 0) -> Floats:
        return cast(Floats, _Column(self, which))

    def values(self) -> Floats:
        if self._values is None:
            self._values = self._decode()
        return self._values

    def _decode(self) -> Floats:
        if self.unknown_compression:
            raise InputError(f"'{self.unknown_compression}' cannot be read; convert with zlib")
        if not (self.dtype or self.numpress):
            raise InputError("a binary array has no known number type")
        refuse_too_many_points(self.length or 0)
        expected = None if self.length is None else self.length * self.n_interleaved
        try:
            raw = _from_base64(self.text or "")
            if self.compression and raw:
                # A dictionary takes the most: 8 bytes for a value and 4 for its index.
                most = MOST_ELEMENT_BYTES // 3 if expected is None else 12 * expected + 32
                raw = unpack(raw, self.compression, most)
            if self.arrangement and raw:
                raw = rearranged(raw, self.arrangement, np.dtype(self.dtype).itemsize)
            values = self._from_numpress(raw) if self.numpress else np.frombuffer(raw, self.dtype)
        except (ValueError, RuntimeError):
            raise InputError("a binary array is damaged or longer than declared") from None
        if expected not in (None, len(values)):
            raise InputError(
                f"a binary array has {len(values)} values, not the {expected} declared"
            )
        return values

    def _from_numpress(self, raw: bytes) -> Floats:
        import pyopenms

        coder, settings = pyopenms.MSNumpressCoder(), pyopenms.NumpressConfig()
        settings.np_compression = getattr(coder, str(self.numpress))
        if self.numpress == "SLOF" and len(raw) % 2:  # the decoder would read past the end
            raise ValueError
        values: list[float] = []
        coder.decodeNP(pybase64.b64encode_as_string(raw), values, False, settings)
        return np.array(values)


@dataclass(frozen=True)
class _Column:
    array: EncodedArray
    which: int

    def __length_hint__(self) -> int:
        return self.array.length or len(self.array.text or "") // _CHARACTERS_PER_VALUE

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        values = self.array.values()[self.which :: self.array.n_interleaved]
        with np.errstate(invalid="ignore"):  # damaged bytes may be a signalling NaN
            return np.array(values, dtype, copy=copy)


def _from_base64(text: str) -> bytes:
    try:
        return pybase64.b64decode(text, validate=True)
    except ValueError:
        return pybase64.b64decode("".join(text.split()), validate=True)

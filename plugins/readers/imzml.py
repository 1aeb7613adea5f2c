"""imzML: an mzML that describes the pixels, and an .ibd beside it with their arrays."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from msensemble.plugin import Floats, InputError, Spectrum, open_unpacked, refuse_too_many_points

from .mzml import MzMLReader

_HEAD_BYTES = 1 << 20
_UUID_BYTES = 16
_LONGEST_LIST = 10_000  # points
_NUMBER_TYPES = {"FLOAT32": "<f4", "FLOAT64": "<f8", "INT32": "<i4", "INT64": "<i8"}
# pyopenms insists on these, though it makes no use of them.
_REQUIRED = {
    b"run": b"defaultInstrumentConfigurationRef",
    b"spectrumList": b"defaultDataProcessingRef",
}


class ImzMLReader:
    """imzML, continuous or processed, with a spectrum for each pixel."""

    suffixes = (".imzml",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        # pyopenms gives a pixel's place and arrays, but not its id, MS level or polarity.
        descriptions = list(MzMLReader().describe(path))
        try:
            arrays = _file_of_arrays(path)
            image = _open(path, arrays)
            if image.size() != len(descriptions):
                raise InputError("not every spectrum has a pixel")
            for number, description in enumerate(descriptions):
                pixel = image.getIndex(number)
                refuse_too_many_points(max(pixel.mz_length, pixel.int_length))
                mz, intensity = _stored(pixel, arrays) or image.getSpectrum(number).get_peaks()
                name = f"x={pixel.x} y={pixel.y}" + f" z={pixel.z}" * (pixel.z > 1)
                yield replace(description, mz=mz, intensity=intensity, id=name)
        except RuntimeError as error:
            cause = re.sub(r"^While loading '.*?': | in: .*", "", " ".join(str(error).split()))
            raise InputError(f"it or its .ibd cannot be read ({cause})") from None


@dataclass(frozen=True)
class _StoredArray:
    """Is read when NumPy asks for it, so that the core that picks a profile also reads it."""

    path: Path
    offset: int
    length: int
    dtype: str

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        values: Floats = np.empty(0)
        with suppress(OSError, ValueError, OverflowError):
            values = np.fromfile(self.path, self.dtype, self.length, offset=self.offset)
        if len(values) != self.length:
            raise InputError(f"its array in {self.path.name} cannot be read; is the file whole?")
        with np.errstate(invalid="ignore"):  # damaged bytes may be a signalling NaN
            return np.array(values, dtype, copy=copy)


def _stored(pixel: Any, arrays: Path) -> tuple[Any, Any] | None:
    """None for a short spectrum, or one that takes more than reading."""
    mz_type, int_type = (_NUMBER_TYPES.get(kind.name) for kind in (pixel.mz_type, pixel.int_type))
    is_plain = not (pixel.mz_compressed or pixel.int_compressed)
    if not (mz_type and int_type and is_plain and pixel.mz_length > _LONGEST_LIST):
        return None
    return (
        _StoredArray(arrays, pixel.mz_offset, pixel.mz_length, mz_type),
        _StoredArray(arrays, pixel.int_offset, pixel.int_length, int_type),
    )


def _file_of_arrays(path: Path) -> Path:
    stem = re.sub(r"\.imzml(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    beside = (path.with_name(stem + suffix) for suffix in (".ibd", ".IBD"))
    if (arrays := next(filter(Path.is_file, beside), None)) is None:
        raise InputError(f"there is no {stem}.ibd beside it, which holds the spectra")
    return arrays


def _open(path: Path, arrays: Path) -> Any:
    import pyopenms

    image = pyopenms.OnDiscImzMLExperiment()
    with TemporaryDirectory() as folder, open_unpacked(path) as source:
        start = source.read(_HEAD_BYTES)
        _refuse_other_image(start, arrays)
        for tag, attribute in _REQUIRED.items():
            if attribute not in start:
                start = re.sub(rb"<%s\b" % tag, b'<%s %s="none"' % (tag, attribute), start, count=1)
        with (complete := Path(folder, "image.imzML")).open("wb") as target:
            target.write(start)
            shutil.copyfileobj(source, target)
        image.open(str(complete), str(arrays))
    return image


def _refuse_other_image(start: bytes, arrays: Path) -> None:
    """Both files carry one UUID. Writers differ in the order of its bytes."""
    term = re.search(rb'<cvParam[^>]*"IMS:1000080"[^>]*>', start)
    value = term and re.search(rb'value="\{?([-\da-fA-F]{32,36})\}?"', term[0])
    if not value or len(digits := value[1].replace(b"-", b"")) != 2 * _UUID_BYTES:
        return
    with arrays.open("rb") as stream:
        if sorted(stream.read(_UUID_BYTES)) != sorted(bytes.fromhex(digits.decode())):
            raise InputError(f"{arrays.name} belongs to another image; their UUIDs differ")

"""imzML: an mzML that describes the pixels, and an .ibd beside it with their arrays."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msensemble.plugin import InputError, Spectrum, open_unpacked, refuse_too_many_points

from .mzml import MzMLReader

_HEAD_BYTES = 1 << 20
_UUID_BYTES = 16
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
            image = _open(path)
            if image.size() != len(descriptions):
                raise InputError("not every spectrum has a pixel")
            for number, description in enumerate(descriptions):
                pixel = image.getIndex(number)
                refuse_too_many_points(max(pixel.mz_length, pixel.int_length))
                mz, intensity = image.getSpectrum(number).get_peaks()
                name = f"x={pixel.x} y={pixel.y}" + f" z={pixel.z}" * (pixel.z > 1)
                yield replace(description, mz=mz, intensity=intensity, id=name)
        except RuntimeError as error:
            cause = re.sub(r"^While loading '.*?': | in: .*", "", " ".join(str(error).split()))
            raise InputError(f"it or its .ibd cannot be read ({cause})") from None


def _open(path: Path) -> Any:
    import pyopenms

    stem = re.sub(r"\.imzml(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    beside = (path.with_name(stem + suffix) for suffix in (".ibd", ".IBD"))
    if (arrays := next(filter(Path.is_file, beside), None)) is None:
        raise InputError(f"there is no {stem}.ibd beside it, which holds the spectra")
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

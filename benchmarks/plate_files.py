"""Writes plates for the speed benchmarks: a few real spectra over and over, in each format."""

import gzip
import shutil
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pyopenms
from shared_data import DATA

from msensemble import Floats, Spectrum

FID = DATA / "spectrum_formats/pwiz/100 fmol BSA/0_B1/1/1SRef"

# From spectra, their number on the plate and an empty folder, to the path that `pick` is given.
Writer = Callable[[Sequence[Spectrum], int, Path], Path]


def as_scans(spectra: Sequence[Spectrum], count: int) -> Iterator[pyopenms.MSSpectrum]:
    for number, spectrum in enumerate(islice(cycle(spectra), count)):
        scan = pyopenms.MSSpectrum()
        scan.set_peaks((np.array(spectrum.mz), np.array(spectrum.intensity)))  # none read-only
        scan.setNativeID(f"spectrum={number}")
        yield scan


def as_text(spectrum: Spectrum, layout: str = "{:.4f}\t{:g}\n") -> str:
    return "".join(map(layout.format, spectrum.mz.tolist(), spectrum.intensity.tolist()))


def _encoded(values: Floats, dtype: str, is_packed: bool = True) -> str:
    raw = values.astype(dtype).tobytes()
    return b64encode(zlib.compress(raw) if is_packed else raw).decode()


def _one_file(path: Path, start: str, parts: Iterable[str], count: int, end: str = "") -> Path:
    """Each part has a # where its number belongs."""
    with path.open("w") as stream:
        stream.write(start)
        for number, part in enumerate(islice(cycle(parts), count), 1):
            stream.write(part.replace("#", str(number), 1))
        stream.write(end)
    return path


def file_for_each(contents: Iterable[bytes], count: int, folder: Path, suffix: str) -> Path:
    for number, content in enumerate(islice(cycle(contents), count)):
        (folder / f"{number}{suffix}").write_bytes(content)
    return folder


def mzml(spectra: Sequence[Spectrum], count: int, folder: Path, is_packed: bool = True) -> Path:
    """With the number types and the zlib of msconvert."""

    def array(values: Floats, dtype: str, *terms: int) -> str:
        terms += (1000574 if is_packed else 1000576,)
        described = "".join(f'<cvParam accession="MS:{term}"/>' for term in terms)
        binary = _encoded(values, dtype, is_packed)
        return f"<binaryDataArray>{described}<binary>{binary}</binary></binaryDataArray>"

    parts = (
        f'<spectrum id="scan=#" defaultArrayLength="{len(s.mz)}"><binaryDataArrayList>'
        f"{array(s.mz, '<f8', 1000514, 1000523)}{array(s.intensity, '<f4', 1000515, 1000521)}"
        "</binaryDataArrayList></spectrum>\n"
        for s in spectra
    )
    start, end = "<mzML><run><spectrumList>", "</spectrumList></run></mzML>"
    return _one_file(folder / "plate.mzML", start, parts, count, end)


def plain_mzml(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    return mzml(spectra, count, folder, is_packed=False)


def numpress_mzml(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    path = folder / "plate.mzML"
    writer = pyopenms.PlainMSDataWritingConsumer(str(path))
    options, for_mz, for_heights = writer.getOptions(), *(pyopenms.NumpressConfig() for _ in "ab")
    for_mz.setCompression("linear")
    for_heights.setCompression("slof")
    for_mz.numpressErrorTolerance = for_heights.numpressErrorTolerance = -1
    options.setNumpressConfigurationMassTime(for_mz)
    options.setNumpressConfigurationIntensity(for_heights)
    writer.setOptions(options)
    writer.setExpectedSize(count, 0)
    for scan in as_scans(spectra, count):
        writer.consumeSpectrum(scan)
    del writer  # which ends the file
    return path


def mzxml_files(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    """As CompassXport writes them: one for each spot, in single precision and not compressed."""
    contents = (
        f'<mzXML><msRun><scan num="1" peaksCount="{len(s.mz)}"><peaks precision="32">'
        f"{_encoded(np.c_[s.mz, s.intensity], '>f4', False)}</peaks></scan></msRun></mzXML>"
        for s in spectra
    )
    return file_for_each(map(str.encode, contents), count, folder, ".mzXML")


def mzdata(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    def array(kind: str, values: Floats) -> str:
        data = f'<data endian="little" length="{len(values)}">{_encoded(values, "<f4", False)}'
        return f"<{kind}ArrayBinary>{data}</data></{kind}ArrayBinary>"

    parts = (
        f'<spectrum id="#">{array("mz", s.mz)}{array("inten", s.intensity)}</spectrum>'
        for s in spectra
    )
    return _one_file(folder / "plate.mzData", "<mzData>", parts, count, "</mzData>")


def mmass_files(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    def array(kind: str, values: Floats) -> str:
        return f'<{kind} compression="zlib" endian="little">{_encoded(values, "<f4")}</{kind}>'

    contents = (
        f"<mSD><spectrum>{array('mzArray', s.mz)}{array('intArray', s.intensity)}</spectrum></mSD>"
        for s in spectra
    )
    return file_for_each(map(str.encode, contents), count, folder, ".msd")


def imzml(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    image = pyopenms.MSExperiment()
    for number, scan in enumerate(as_scans(spectra, count)):
        scan.setMetaValue("imzml:x", number % 24 + 1)
        scan.setMetaValue("imzml:y", number // 24 + 1)
        image.addSpectrum(scan)
    pyopenms.ImzMLFile().store(str(path := folder / "tissue.imzML"), image)
    return path


def text_files(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    return file_for_each((as_text(s).encode() for s in spectra), count, folder, ".txt")


def gzipped_text_files(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    contents = (gzip.compress(as_text(s).encode(), 6) for s in spectra)
    return file_for_each(contents, count, folder, ".txt.gz")


def mgf(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    parts = (f"BEGIN IONS\nTITLE=spot #\n{as_text(s)}END IONS\n" for s in spectra)
    return _one_file(folder / "plate.mgf", "", parts, count)


def workbooks(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
    """One for each spot."""
    import openpyxl

    def content(spectrum: Spectrum) -> bytes:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(["m/z", "intensity"])
        for row in zip(spectrum.mz.round(4).tolist(), spectrum.intensity.tolist(), strict=True):
            sheet.append(row)
        book.save(folder / "0.xlsx")
        return (folder / "0.xlsx").read_bytes()

    return file_for_each([content(s) for s in spectra[:count]], count, folder, ".xlsx")


def fids(_: Sequence[Spectrum], count: int, folder: Path) -> Path:
    """Always the same one, since a fid needs its instrument's acqu."""
    for number in range(count):
        (spot := folder / str(number)).mkdir()
        for name in ("fid", "acqu"):
            shutil.copyfile(FID / name, spot / name)
    return folder


def zipped(writer: Writer) -> Writer:
    def write(spectra: Sequence[Spectrum], count: int, folder: Path) -> Path:
        (inside := folder / "plate").mkdir()
        writer(spectra, count, inside)
        return Path(shutil.make_archive(str(inside), "zip", inside))

    return write

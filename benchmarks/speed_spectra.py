"""Times picking against MALDIquant, on two cores against one, and on ten times the spectra."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import pyopenms
from picking import maldiquant, raw_spectra
from shared_data import COLLAGEN, DATA
from timing import Row, command, seconds

from msensemble import Spectrum, pick

PLATE = 384


def write_mzml(spectra: Sequence[Spectrum], count: int, path: Path) -> Path:
    """The spectra over and over, with zlib as msconvert has it."""
    writer = pyopenms.PlainMSDataWritingConsumer(str(path))
    options = writer.getOptions()
    options.setCompression(True)
    writer.setOptions(options)
    writer.setExpectedSize(count, 0)
    for number, spectrum in enumerate(islice(cycle(spectra), count)):
        scan = pyopenms.MSSpectrum()
        scan.set_peaks((spectrum.mz, spectrum.intensity))
        scan.setNativeID(f"spectrum={number}")
        writer.consumeSpectrum(scan)
    del writer  # which ends the file
    return path


def write_plate(files: Sequence[Path], names: Sequence[str], count: int, folder: Path) -> Path:
    for number in range(count):
        for file, name in zip(files, names, strict=True):
            target = folder / name.format(number)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.read_bytes())
    return folder


def rows() -> Iterator[Row]:
    spectra = raw_spectra()[:3]
    ours = seconds(lambda: pick(10 * spectra), 5) / 30
    for baseline, target in [("SNIP", 3), ("TopHat", None)]:
        theirs = maldiquant(10 * spectra, baseline, repeats=5)[1] / 30
        work = "a raw 126,000-point spectrum to monoisotopic peaks, one core"
        yield work, f"MALDIquant with {baseline}", ours, theirs, target

    text = sorted((COLLAGEN / "profile").glob("*.txt.gz"))[:1]
    flex = DATA / "spectrum_formats/pwiz/100 fmol BSA/0_B1/1/1SRef"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plates = {
            "one mzML": write_mzml(spectra, PLATE, folder / "plate.mzML"),
            "gzipped text": write_plate(text, ["{}.txt.gz"], PLATE, folder / "text"),
            "Bruker fids": write_plate(
                [flex / "fid", flex / "acqu"], ["{}/fid", "{}/acqu"], PLATE, folder / "flex"
            ),
        }
        on_one = {}
        for form, path in plates.items():
            on_one[form], on_two = (seconds(partial(pick, path, n_jobs=n), 2) for n in (1, 2))
            work = f"{PLATE} profile spectra from {form}, two cores"
            yield work, "ourselves on one core", on_two, on_one[form], 1.7
        tenth = write_mzml(spectra, PLATE // 10, folder / "tenth.mzML")
        allowed = 12 * seconds(lambda: pick(tenth), 3)
        work = f"{PLATE} profile spectra from one mzML, one core"
        yield work, f"12 times ourselves on {PLATE // 10}", on_one["one mzML"], allowed, 1

        large = write_mzml(spectra, 900, folder / "large.mzML")
        elapsed, memory = command("pick", large, "-o", folder / "peaks.tsv")
        work = (
            f"`pick`, {large.stat().st_size / 1e9:.2f} GB of mzML, in {memory * 1e3:.0f} MB of 600"
        )
        yield work, "MALDIquant with TopHat, picking alone", elapsed, 900 * theirs, None

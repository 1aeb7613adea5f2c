"""Times picking against MALDIquant, on two cores against one, and on ten times the spectra.

Run alone, it also gives the memory that a 1 GB mzML takes.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import pyopenms
from picking import maldiquant, raw_spectra
from shared_data import COLLAGEN, DATA

from msensemble import Spectrum, pick

Row = tuple[str, str, float, float, float | None]

PLATE = 384


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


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
        allowed = 12 * seconds(lambda: pick(tenth))
        work = f"{PLATE} profile spectra from one mzML, one core"
        yield work, f"12 times ourselves on {PLATE // 10}", on_one["one mzML"], allowed, 1


def memory() -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = write_mzml(raw_spectra()[:3], 900, Path(folder, "large.mzML"))
        command = [sys.executable, "-m", "msensemble", "pick", path, "-o", Path(folder, "out.tsv")]
        with subprocess.Popen(command) as process:
            usage = os.wait4(process.pid, 0)[2]
        n_rows = Path(folder, "out.tsv").read_text().count("\n") - 1
        size = path.stat().st_size / 1e9
    return f"{size:.2f} GB of mzML gave {n_rows} peaks in {usage.ru_maxrss / 1e3:.0f} MB of memory"


if __name__ == "__main__":
    print(memory())
    for work, peer, ours, theirs, target in rows():
        print(
            f"{work}: {ours:.4f} s; {peer}: {theirs:.4f} s; {theirs / ours:.2f}x; target {target}"
        )

"""Times picking against MALDIquant, on two cores against one, and on ten times the spectra.

Formats can be named: `python benchmarks/speed_spectra.py "Bruker fids"` times only their gain.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import plate_files as files
from picking import maldiquant, raw_spectra
from timing import Row, command, seconds

from msensemble import Spectrum, pick
from msensemble.spectra.workers import end_workers

PLATE = 384
# Each with the number of its spectra: fewer where a plate would take long.
FORMATS = {
    "one mzML": (files.mzml, PLATE),
    "one uncompressed mzML": (files.plain_mzml, PLATE),
    "one mzML with MS-Numpress": (files.numpress_mzml, PLATE),
    "mzXML files": (files.mzxml_files, PLATE),
    "one mzData": (files.mzdata, PLATE),
    "mMass files": (files.mmass_files, PLATE),
    "one imzML": (files.imzml, PLATE),
    "Bruker fids": (files.fids, PLATE),
    "zipped Bruker fids": (files.zipped(files.fids), PLATE),
    "text": (files.text_files, PLATE),
    "gzipped text": (files.gzipped_text_files, PLATE),
    "one MGF": (files.mgf, PLATE),
    "workbooks": (files.workbooks, 24),
}


def second_core(spectra: Sequence[Spectrum], form: str) -> Iterator[Row]:
    """The first call has to start a worker process, which the next finds waiting."""
    write, count = FORMATS[form]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as results:
        path, output = write(spectra, count, Path(folder)), Path(results, "peaks.tsv")
        work, peer = f"{count} profiles from {form}, two cores", "ourselves on one core"
        on_one, first, again = (seconds(partial(pick, path, n_jobs=n)) for n in (1, 2, 2))
        end_workers()
        yield f"{work}, first call", peer, first, on_one, 1.6
        yield f"{work}, next call", peer, again, on_one, 1.6
        on_one, on_two = (command("pick", path, "-o", output, "--threads", n)[0] for n in (1, 2))
        yield f"{work}, `pick`", peer, on_two, on_one, 1.6


def rows() -> Iterator[Row]:
    spectra = raw_spectra()[:3]
    ours = seconds(lambda: pick(10 * spectra), 5) / 30
    for baseline, target in [("SNIP", 3), ("TopHat", None)]:
        theirs = maldiquant(10 * spectra, baseline, repeats=5)[1] / 30
        work = "a raw 126,000-point spectrum to monoisotopic peaks, one core"
        yield work, f"MALDIquant with {baseline}", ours, theirs, target

    for form in FORMATS:
        yield from second_core(spectra, form)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tenth, whole = (
            seconds(partial(pick, files.mzml(spectra, count, folder)), 2)
            for count in (PLATE // 10, PLATE)
        )
        work = f"{PLATE} profile spectra from one mzML, one core"
        yield work, f"12 times ourselves on {PLATE // 10}", whole, 12 * tenth, 1

        large = files.mzml(spectra, 900, folder)
        elapsed, memory = command("pick", large, "-o", folder / "peaks.tsv")
        size = large.stat().st_size / 1e9
        work = f"`pick`, {size:.2f} GB of mzML, with {memory * 1e3:.0f} MB in its largest process"
        yield work, "MALDIquant with TopHat, picking alone", elapsed, 900 * theirs, None


if __name__ == "__main__":
    profiles = raw_spectra()[:3]
    pick(profiles)  # imports are no part of a call's time
    for name in sys.argv[1:] or FORMATS:
        for what, _, two, one, _ in second_core(profiles, name):
            print(f"{what}: {two:.2f} s against {one:.2f} s, {one / two:.2f} times", flush=True)

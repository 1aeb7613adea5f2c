"""Compares our peaks with MALDIquant's on the four raw collagen spectra.

Needs Rscript with MALDIquant (Debian's r-cran-maldiquant).
"""

import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from shared_data import COLLAGEN, fasta

from msensemble import Floats, Spectrum, pick
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta
from msensemble.plugin import nearest
from msensemble.spectra.finding import find_spectrum_files
from msensemble.spectra.reading import read_file

# The producers give no species. These are the best hits of a search, and both pickers get the same.
SPECIES = ["Bos taurus"] * 3 + ["Vulpes vulpes"]
LOWEST, HIGHEST = 800, 3500
TOLERANCE = 40e-6
PEPTIDE_SPACING = 1.00048  # collagen's peptides lie near multiples of this
CHANCE_SHIFTS = PEPTIDE_SPACING * np.array([-11, -9, -7, -5, 5, 7, 9, 11])


def raw_spectra() -> list[Spectrum]:
    files = find_spectrum_files([COLLAGEN / "profile"], Counter())
    return [spectrum.cleaned() for file in files for _, spectrum in read_file(file, Counter())]


def maldiquant(
    spectra: Sequence[Spectrum],
    baseline: str = "SNIP",
    half_window: int = 10,
    signal_to_noise: float = 2,
    fewest_isotopes: int = 3,
    repeats: int = 1,
) -> tuple[list[Floats], float]:
    """The monoisotopic m/z of each spectrum, and the seconds that all took, without reading."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(spectra))]
        for path, spectrum in zip(paths, spectra, strict=True):
            np.array([spectrum.mz, spectrum.intensity]).tofile(path)
        script = Path(__file__).with_name("maldiquant.R")
        settings = baseline, half_window, signal_to_noise, fewest_isotopes
        command = ["Rscript", script, *settings, repeats, *paths]
        seconds = float(subprocess.check_output(list(map(str, command))))
        return [np.fromfile(f"{path}.peaks") for path in paths], seconds


def known_masses(species: str) -> Floats:
    """Fully cleaved peptides of both chains, with up to five hydroxyprolines."""
    proteins = read_fasta(fasta("collagen"))
    chains = proteins.select(
        i
        for i in range(len(proteins))
        if f"OS={species} " in proteins.header(i) and "COL1A" in proteins.header(i)
    )
    digest = Digestion(missed_cleavages=0, variable=("Oxidation (P)",)).digest(chains)
    return np.unique(digest.mz.round(3))


def is_near(masses: Floats, others: Floats) -> np.ndarray:
    return np.abs(others[nearest(others, masses)] / masses - 1) < TOLERANCE


def calibrated(mz: Floats, known: Floats) -> Floats:
    """With the constant error, in ppm, that gives the most matches."""
    factors = 1 + np.arange(-150, 151, 5) * 1e-6
    matches = [is_near(mz * factor, known).sum() for factor in factors]
    mz = mz * np.median(factors[matches == np.max(matches)])
    return mz[(mz > LOWEST) & (mz < HIGHEST)]


def measure(lists: Sequence[Floats], known: Sequence[Floats]) -> dict[str, float]:
    lists = [calibrated(mz, masses) for mz, masses in zip(lists, known, strict=True)]
    counts: Counter[str] = Counter()
    for mz, masses in zip(lists, known, strict=True):
        found = is_near(masses, mz)
        chance = np.mean([is_near(masses + shift, mz).sum() for shift in CHANCE_SHIFTS])
        distance = np.abs(mz - PEPTIDE_SPACING * np.rint(mz / PEPTIDE_SPACING))
        counts.update({"peaks": len(mz), "known masses": found.sum()})
        counts.update({"beyond chance": round(found.sum() - chance)})
        counts.update({"off the peptide mass rule": (distance > 0.25).sum()})
    for one in range(3):  # the first three are replicates
        others = np.sort(np.concatenate([lists[other] for other in range(3) if other != one]))
        counts["peaks in the replicates"] += len(lists[one])
        counts["in no other replicate"] += (~is_near(lists[one], others)).sum()
    return counts


def main() -> None:
    spectra = raw_spectra()
    known = [known_masses(species) for species in SPECIES]
    rows = {"msensemble": measure([pick(s).mz.to_numpy() for s in spectra], known)}
    for settings in product(["SNIP", "TopHat"], [3, 5, 10], [2, 3, 4, 6], [2, 3]):
        name = "MALDIquant {}, half window {}, S/N {}, {} isotopes".format(*settings)
        rows[name] = measure(maldiquant(spectra, *settings)[0], known)
    print(pd.DataFrame(rows).T.to_markdown())


if __name__ == "__main__":
    main()

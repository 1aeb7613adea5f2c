"""Simulates a small MALDI plate: made-up proteins, and their profile spectra as mzML.

Nothing here is measured. It shows how msensemble is used, not how accurate it is.
Run it to write proteins.fasta, plate.mzML.gz and truth.tsv into a folder, and three plates of
peak lists from the same proteins into plates/.
"""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopenms

from msensemble.plugin import Floats

RESIDUE_SHARES = dict(
    zip(
        "ACDEFGHIKLMNPQRSTVWY",
        [83, 14, 55, 67, 39, 71, 23, 59, 58, 96, 24, 41, 47, 39, 55, 66, 54, 69, 11, 29],
        strict=True,
    )
)
TRYPSIN = np.array([842.5094, 1045.5637, 2211.1040])
# The proteins in each well: one mixture, and one blank.
WELLS = {"A1": [1], "A2": [2], "A3": [3], "B1": [4], "B2": [5, 6], "B3": []}


def random_proteins(random: np.random.Generator, count: int) -> dict[str, str]:
    shares = np.array(list(RESIDUE_SHARES.values())) / sum(RESIDUE_SHARES.values())
    return {
        f"SIM{number:03}": "M" + "".join(random.choice(list(RESIDUE_SHARES), length, p=shares))
        for number, length in enumerate(random.integers(250, 600, count), 1)
    }


def write_fasta(proteins: dict[str, str], path: Path) -> None:
    path.write_text("".join(f">{name} simulated protein\n{s}\n" for name, s in proteins.items()))


def digest_peaks(random: np.random.Generator, sequence: str) -> tuple[Floats, Floats]:
    """m/z and height of the tryptic peptides that show; those ending in R do so more often."""
    peptides: list[pyopenms.AASequence] = []
    alkylated = pyopenms.AASequence.fromString(sequence.replace("C", "C(Carbamidomethyl)"))
    pyopenms.ProteaseDigestion().digest(alkylated, peptides, 6, 30)
    mz = np.array([peptide.getMZ(1) for peptide in peptides])
    ends_in_r = np.array([peptide.toString().endswith("R") for peptide in peptides])
    shows = (random.random(len(mz)) < np.where(ends_in_r, 0.9, 0.5)) & (mz > 800) & (mz < 2900)
    return mz[shows], random.lognormal(5.5 + ends_in_r, 0.6)[shows]


def spot_peaks(random: np.random.Generator, sequences: list[str]) -> tuple[Floats, Floats]:
    """The digests with trypsin and stray peaks, as a poorly calibrated instrument sees them."""
    parts = [digest_peaks(random, sequence) for sequence in sequences]
    parts.append((TRYPSIN, random.lognormal(6, 0.4, 3)))
    parts.append((1.000495 * random.integers(800, 2800, 8), random.lognormal(5, 0.4, 8)))
    mz, height = map(np.concatenate, zip(*parts, strict=True))
    ppm = random.normal(0, 80) + random.normal(0, 15) * (mz - 1600) / 1000
    order = np.argsort(mz)
    return (mz * (1 + 1e-6 * random.normal(ppm, 5)))[order], height[order]


def profile(random: np.random.Generator, mz: Floats, height: Floats) -> tuple[Floats, Floats]:
    """Isotope envelopes at a resolution of 7,000, on a falling baseline with counting noise."""
    axis = np.linspace(780**0.5, 3000**0.5, 40_000) ** 2
    signal = 4 + 20 * np.exp(-(axis - 780) / 400)
    for centre, top in zip(mz, height, strict=True):
        pattern = pyopenms.CoarseIsotopePatternGenerator(6).estimateFromPeptideWeight(centre)
        near = slice(*axis.searchsorted([centre - 1, centre + 7]))
        for step, isotope in enumerate(pattern.getContainer()):
            distance = (axis[near] - centre - 1.00286 * step) / (centre / 7000 / 2.355)
            signal[near] += 2 * top * isotope.getIntensity() * np.exp(-0.5 * distance**2)
    return axis, random.poisson(signal).astype(float)


def write_mzml(
    spectra: dict[str, tuple[Floats, Floats]], path: Path, is_profile: bool = True
) -> None:
    kinds = pyopenms.SpectrumSettings.SpectrumType
    experiment = pyopenms.MSExperiment()
    for name, points in spectra.items():
        spectrum = pyopenms.MSSpectrum()
        spectrum.set_peaks(points)
        spectrum.setNativeID(name)
        spectrum.setType(kinds.PROFILE if is_profile else kinds.CENTROID)
        experiment.addSpectrum(spectrum)
    file = pyopenms.MzMLFile()
    options = file.getOptions()
    options.setMz32Bit(True)
    options.setCompression(True)
    file.setOptions(options)
    with tempfile.TemporaryDirectory() as scratch:
        file.store(plain := str(Path(scratch, "plate.mzML")), experiment)
        path.write_bytes(gzip.compress(Path(plain).read_bytes(), mtime=0))


def peak_list_plate(
    random: np.random.Generator, sequences: list[str]
) -> dict[str, tuple[Floats, Floats]]:
    """24 wells of no, one or two proteins, with between a fifth and all of their peaks."""
    spots = {}
    for row, column in np.ndindex(4, 6):
        inside = random.choice(sequences, random.choice(3, p=[0.15, 0.7, 0.15]), replace=False)
        mz, height = spot_peaks(random, inside.tolist())
        kept = height >= np.quantile(height, random.uniform(0, 0.8))
        spots[f"spot={'ABCD'[row]}{column + 1}"] = mz[kept], height[kept].round()
    return spots


def main(folder: Path) -> None:
    random = np.random.default_rng(1)
    proteins = random_proteins(random, 200)
    folder.mkdir(parents=True, exist_ok=True)
    write_fasta(proteins, folder / "proteins.fasta")
    names = {well: [f"SIM{number:03}" for number in numbers] for well, numbers in WELLS.items()}
    spectra = {
        f"spot={well}": profile(random, *spot_peaks(random, [proteins[name] for name in inside]))
        for well, inside in names.items()
    }
    write_mzml(spectra, folder / "plate.mzML.gz")
    (folder / "plates").mkdir(exist_ok=True)
    for number in (1, 2, 3):
        spots = peak_list_plate(random, list(proteins.values()))
        write_mzml(spots, folder / "plates" / f"plate{number}.mzML.gz", is_profile=False)
    rows = [f"{well}\t{name}\n" for well, inside in names.items() for name in inside]
    (folder / "truth.tsv").write_text("well\tprotein\n" + "".join(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)

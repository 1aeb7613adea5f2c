"""Simulated collagens under real animals' names, and spectra of them. No sequence is real."""

import re
from typing import NamedTuple

import numpy as np
import pyopenms

from msensemble import Spectrum

FIRST_RESIDUES = {"COL1A1": "GPMGPSGPR", "COL1A2": "GPMGLMGPR"}
# Each lineage has so many substitutions in a chain since it left the one before it.
DESCENT = {
    "ruminant": ("mammal", 14),
    "caprine": ("ruminant", 6),
    "Ovis aries": ("caprine", 4),
    "Capra hircus": ("caprine", 4),
    "Bos taurus": ("ruminant", 8),
    "Bison bison": ("Bos taurus", 0),
    "Cervus elaphus": ("ruminant", 10),
    "canid": ("mammal", 20),
    "Vulpes vulpes": ("canid", 5),
    "Canis lupus": ("canid", 5),
    "Mus musculus": ("mammal", 35),
}
MARKER_START, MARKER = 508, "GVQGPPGPAGPR"  # in COL1A1


class Peptide(NamedTuple):
    sequence: str
    hydroxylations: int

    @property
    def ion(self) -> pyopenms.EmpiricalFormula:
        formula = pyopenms.AASequence.fromString(self.sequence).getFormula().toString()
        return pyopenms.EmpiricalFormula(f"{formula}H1" + "O1" * self.hydroxylations)

    @property
    def mz(self) -> float:
        return self.ion.getMonoWeight() - 0.00055


def animals(seed: int = 0) -> dict[str, dict[str, str]]:
    """The helices of each animal, by chain."""
    random = np.random.default_rng(seed)

    def helix(chain: str) -> str:
        triplets = [
            f"G{random.choice(list('PPPAAESDLVFI'))}{random.choice(list('PPPPPAASTQ'))}"
            for _ in range(335)
        ]
        for at in np.cumsum(random.integers(4, 10, 70)):
            if at < len(triplets):
                triplets[at] = triplets[at][:2] + random.choice(list("RRRK"))
        residues = FIRST_RESIDUES[chain] + "".join(triplets)
        if chain == "COL1A1":
            before, after = residues[: MARKER_START - 2], residues[MARKER_START + 11 :]
            return f"{before}R{MARKER}{after}"
        return residues

    def changed(residues: str, count: int) -> str:
        letters = list(residues)
        free = [at for at in range(30, 990) if letters[at] in "ASVT" and not 505 < at < 520]
        for at in random.choice(free, count, replace=False):
            letters[at] = random.choice([r for r in "ASVT" if r != letters[at]])
        return "".join(letters)

    found = {"mammal": {chain: helix(chain) for chain in FIRST_RESIDUES}}
    for name, (parent, count) in DESCENT.items():
        found[name] = {chain: changed(own, count) for chain, own in found[parent].items()}
    return {name: chains for name, chains in found.items() if " " in name}


def precursor(helix: str) -> str:
    return f"MFSFVDLRLLLLLAATALLTHQEEKSTEISVP{helix}SAEFDFSFLPQEKAHDEERYYRADDANVVR"


def fasta_text(chosen: dict[str, dict[str, str]]) -> str:
    return "".join(
        f">{name.replace(' ', '_')}_{chain} OS={name} GN={chain}\n{precursor(helix)}\n"
        for name, chains in chosen.items()
        for chain, helix in chains.items()
    )


def peptides(chains: dict[str, str]) -> list[Peptide]:
    """Fully cleaved, with every proline in third place hydroxylated."""
    pieces = (own for helix in chains.values() for own in re.findall(r".*?[KR]", helix)[1:])
    found = (Peptide(own, own[2::3].count("P")) for own in pieces)
    return [peptide for peptide in found if 800 < peptide.mz < 3500]


def peak_list(random: np.random.Generator, mz: list[float], name: str = "") -> Spectrum:
    """Four fifths of the masses and 30 strangers, 80 ppm off and with 6 ppm of noise."""
    shown = np.array(mz)[random.random(len(mz)) < 0.8]
    strangers = 1.000495 * random.integers(800, 3500, 30) + random.normal(0, 0.05, 30)
    listed = np.append(shown, strangers)
    listed *= 1 + 1e-6 * random.normal(80, 6, len(listed))
    heights = np.exp(random.normal(np.where(np.arange(len(listed)) < len(shown), 7, 6)))
    return Spectrum(listed, heights, name, mass_type="monoisotopic")


def isotope_peaks(random: np.random.Generator, digest: list[Peptide], share: float) -> np.ndarray:
    """Rows of m/z and height, with this share of all glutamines deamidated."""
    from scipy.stats import binom

    generator, rows = pyopenms.CoarseIsotopePatternGenerator(8), []
    for peptide in digest:
        amount, n_sites = np.exp(random.normal(7.5, 0.7)), peptide.sequence.count("Q")
        pattern = [
            p.getIntensity() for p in peptide.ion.getIsotopeDistribution(generator).getContainer()
        ]
        for count, part in enumerate(binom.pmf(range(n_sites + 1), n_sites, share)):
            first = peptide.mz + 0.984016 * count
            rows += [(first + 1.00286 * n, amount * part * own) for n, own in enumerate(pattern)]
    return np.array(rows)


def profile(
    random: np.random.Generator, peaks: np.ndarray, name: str = "", resolution: float = 12_000
) -> Spectrum:
    """Gaussian peaks on a baseline, with the noise of counted ions."""
    axis = np.linspace(750**0.5, 3600**0.5, 110_000) ** 2
    signal = 10 + 40 * np.exp(-(axis - 750) / 500)
    for mz, height in peaks:
        sigma = mz / resolution / 2.355
        near = slice(*axis.searchsorted([mz - 5 * sigma, mz + 5 * sigma]))
        signal[near] += height * np.exp(-0.5 * ((axis[near] - mz) / sigma) ** 2)
    return Spectrum(axis, random.poisson(signal).astype(float), name)

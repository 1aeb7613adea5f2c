"""Simulated time-of-flight spectra of random peptides, each with its own isotope pattern."""

import numpy as np
import pyopenms

from msensemble import Spectrum
from msensemble.plugin import nearest


def peptides(random, low=900, high=4500, step=90):
    """About one for each step of mass. Gives pyopenms sequences."""
    found = []
    for target in range(low, high, step):
        letters = random.choice(list("AADDEEFGGHIKLLLMNPQRSSTVVWY"), 60)
        prefixes = (pyopenms.AASequence.fromString("".join(letters[:n])) for n in range(4, 60))
        peptide = next(p for p in prefixes if p.getMZ(1) > target - 60)
        if all(abs(peptide.getMZ(1) - other.getMZ(1)) > 25 for other in found):
            found.append(peptide)
    return sorted(found, key=lambda peptide: peptide.getMZ(1))


def masses(sequences):
    return np.array([peptide.getMZ(1) for peptide in sequences])


def isotopes(sequences, amounts, shift=0.0, n_isotopes=10):
    """m/z and height of every isotope peak."""
    generator, rows = pyopenms.CoarseIsotopePatternGenerator(n_isotopes), []
    for peptide, amount in zip(sequences, np.broadcast_to(amounts, len(sequences)), strict=True):
        pattern = peptide.getFormula().getIsotopeDistribution(generator).getContainer()
        for step, isotope in enumerate(pattern):
            rows.append((peptide.getMZ(1) + shift + 1.0029 * step, amount * isotope.getIntensity()))
    return np.array(rows).reshape(-1, 2)


def profile(random, peaks, resolution=12_000, n_points=120_000, baseline=20.0):
    """Gaussian peaks on a falling baseline, with the noise of counted ions."""
    axis = np.linspace(700**0.5, 4700**0.5, n_points) ** 2
    signal = baseline * (0.5 + 3 * np.exp(-(axis - 700) / 500))
    for mz, height in peaks:
        sigma = mz / resolution / 2.355
        near = slice(*axis.searchsorted([mz - 5 * sigma, mz + 5 * sigma]))
        signal[near] += height * np.exp(-0.5 * ((axis[near] - mz) / sigma) ** 2)
    return Spectrum(axis, random.poisson(signal).astype(float))


def errors_in_ppm(found, truth):
    return np.abs(found[nearest(found, truth)] / truth - 1) * 1e6 if len(found) else truth * np.inf

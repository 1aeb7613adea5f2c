"""Simulated peptide intensities with a known rule: arginine and aromatic residues fly."""

import numpy as np
import pandas as pd

QUICK = "linear(alpha=10)"


def flight(sequence):
    return 1.5 * sequence.endswith("R") + 0.5 * sum(map(sequence.count, "FWY")) - 1.6


def intensity_table(n_proteins=60, seed=0, noise=0.3, faintest=-np.inf):
    """Eight peptides a protein. Those fainter than `faintest` have no intensity."""
    random, rows = np.random.default_rng(seed), []
    for number in range(n_proteins):
        amount = 10 ** random.uniform(0, 3)
        for _ in range(8):
            inner = random.choice(list("ACDEFGHILMNPQSTVWY"), random.integers(6, 16))
            sequence = "".join(inner) + random.choice(["K", "R"])
            log = flight(sequence) + random.normal(0, noise)
            intensity = round(1e4 * amount * np.exp(log)) if log > faintest else np.nan
            rows.append((f"P{seed}_{number}", sequence, intensity, amount))
    return pd.DataFrame(rows, columns=["protein", "sequence", "intensity", "truth"])

"""Checks expect values and q-values against searches where every hit is known to be false."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from instruments import LINEAR
from plate_search import best_hits, plate_spectra
from shared_data import ALBUMINS, COLLAGEN, fasta, write_shuffled

from msensemble import Spectrum, identify
from msensemble.peptides.fasta import Proteins, read_fasta

THRESHOLDS = (0.01, 0.1, 1)


def chance_hits(spectra: Any, proteins: Proteins, n_shuffles: int, **settings: Any) -> list[float]:
    """Hits for each search at each threshold, as a multiple of the threshold."""
    counts, n_searches = np.zeros(len(THRESHOLDS)), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(n_shuffles):
            write_shuffled(proteins, Path(folder, "shuffled.fasta"), seed)
            result = identify(spectra, Path(folder, "shuffled.fasta"), max_components=1, **settings)
            counts += [(result.proteins.expect <= threshold).sum() for threshold in THRESHOLDS]
            n_searches += (result.spectra.searched_peaks >= 3).sum()
    return (counts / n_searches / THRESHOLDS).tolist()


def shuffled_table(n_shuffles: int = 12) -> pd.DataFrame:
    plate, human = plate_spectra(), read_fasta(fasta("human"))
    bacterium, collagens = read_fasta(fasta("r_baltica")), read_fasta(fasta("collagen"))
    long = human.select(np.flatnonzero(human.lengths > 1500))
    dense = [ALBUMINS / "spots", COLLAGEN / "peak_lists", COLLAGEN / "profile"]
    linear = [LINEAR / "known" / "peaks", LINEAR / "plate" / "peaks", LINEAR / "no_hit"]
    many = ["Oxidation (M)", "Oxidation (P)", "Deamidated (N)", "Phospho (S)"]
    cases: dict[str, tuple[Any, Proteins, int, dict[str, Any]]] = {
        "plate, R. baltica": (plate, bacterium, 1, {}),
        "the same, `poisson`": (plate, bacterium, 1, {"scorer": "poisson"}),
        "the same, `mowse`": (plate, bacterium, 1, {"scorer": "mowse"}),
        "the same, no calibrants or masking": (
            *(plate, bacterium, 1),
            {"contaminants": False, "plate_background": False},
        ),
        "plate, human proteins over 1,500 residues": (plate, long, 1, {}),
        "plate, collagens with Oxidation (P)": (plate, collagens, 1, {"variable": many[1]}),
        "plate, 1,000 proteins with four modifications": (
            *(plate, bacterium.select(range(1000)), 1),
            {"variable": many},
        ),
        "plate, 20 proteins": (plate, bacterium.select(range(20)), 1, {}),
        "linear-mode lists, R. baltica": (linear, bacterium, 1, {}),
        "albumin and collagen spots, 1,000 proteins": (dense, human.select(range(1000)), 5, {}),
    }
    rows = {
        name: chance_hits(spectra, proteins, n_shuffles * repeats, **settings)
        for name, (spectra, proteins, repeats, settings) in cases.items()
    }
    return pd.DataFrame(rows, [f"expect {threshold}" for threshold in THRESHOLDS]).T


def foreign_spots(batches: Sequence[Any]) -> int:
    """Spots identified as a non-contaminant, when the database lacks the plate's organism."""
    results = (identify(batch, fasta("e_coli", "yeast", "human")) for batch in batches)
    hits = pd.concat(map(best_hits, results))
    return hits[hits.identified & hits.foreign].spectrum.nunique()


def jittered(spot: Spectrum, count: int, random: np.random.Generator) -> list[Spectrum]:
    """Simulated replicates of a real spot, each with its own offset, errors and heights."""
    ppm = random.normal(random.normal(0, 30, (count, 1)), 5, (count, len(spot.mz)))
    heights = spot.intensity * random.lognormal(0, 0.2, ppm.shape)
    return list(map(Spectrum, spot.mz * (1 + 1e-6 * ppm), heights))


def false_among_replicates(n_copies: int = 8) -> float:
    """The share of spots identified, where each batch is one plate spot's copies, against yeast."""
    random = np.random.default_rng(0)
    shares = [
        identify(jittered(spot, n_copies, random), fasta("yeast"))
        .spectra.status.eq("identified")
        .mean()
        for spot in plate_spectra()
    ]
    return float(np.mean(shares))

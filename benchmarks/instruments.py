"""The search with no settings on other instruments, and on the plate in disguise."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from plate_search import FOUR_PROTEOMES, first_hits, plate_spectra
from shared_data import DATA, fasta, read_table

from msensemble import Identification, Spectrum, identify, pick
from msensemble.peptides.chemistry import PROTON
from msensemble.peptides.fasta import read_fasta
from msensemble.plugin import Floats

LINEAR = DATA / "maldi" / "linear"
KNOWN_DATABASES = [LINEAR / "known" / "known.fasta", *FOUR_PROTEOMES]
CARBAMIDOMETHYL, PROPIONAMIDE = 57.02146, 71.03711
WORD = 8  # residues
NEAR_IDENTICAL = 0.5  # of the shorter sequence's words; about 92% identity


@cache
def known_lists() -> pd.DataFrame:
    peaks = pick(LINEAR / "known" / "peaks")
    return peaks[peaks.mz.between(700, 4000)]


@cache
def _known_words() -> dict[str, list[set[str]]]:
    proteins = read_fasta(KNOWN_DATABASES[:1])
    sequences = {proteins.accession(row): proteins.sequence(row) for row in range(len(proteins))}
    labels = read_table(LINEAR / "known" / "labels.tsv")
    return {
        row.spectrum: [
            _words(sequences[name]) for name in row.protein.split(";") if name in sequences
        ]
        for row in labels.itertuples()
    }


def _words(sequence: str) -> set[str]:
    return {sequence[at : at + WORD] for at in range(len(sequence) - WORD + 1)}


def judge_known(result: Identification) -> pd.DataFrame:
    """For each spot of linear/known, whether its first protein is identified, and is the label."""

    def is_right(spectrum: str, protein: str) -> bool:
        own = _words(result.sequences[protein])
        labels = _known_words()[spectrum.split()[0]]
        return any(len(own & t) >= NEAR_IDENTICAL * min(len(own), len(t)) for t in labels)

    hits = first_hits(result).query("identified")
    right = pd.Series(list(map(is_right, hits.index, hits.protein)), hits.index, bool)
    verdicts = pd.DataFrame({"right": right, "wrong": ~right & ~hits.contaminant})
    return verdicts.astype(float).reindex(result.spectra.spectrum, fill_value=0)


def bare_lists(peaks: pd.DataFrame, keep: Callable[[pd.DataFrame], pd.DataFrame]) -> list[Spectrum]:
    """Bare lists, which declare nothing."""
    return [
        Spectrum(few.mz.to_numpy(), few.intensity.to_numpy(), name)
        for name, spot in peaks.groupby("spectrum")
        for few in [keep(spot)]
    ]


def known_thinned(thinning: str, n_seeds: int = 5, **settings: Any) -> pd.DataFrame:
    """Each spot's mean verdict over the seeds."""
    random = np.random.default_rng(0)
    keep, n_runs = {
        "all peaks": (lambda spot: spot, 1),
        "half, at random": (lambda spot: spot[random.random(len(spot)) < 0.5], n_seeds),
        "8 tallest": (lambda spot: spot.nlargest(8, "intensity"), 1),
    }[thinning]
    runs = [
        judge_known(identify(bare_lists(known_lists(), keep), KNOWN_DATABASES, **settings))
        for _ in range(n_runs)
    ]
    return sum(runs) / n_runs


def linear_plate(kind: str, **settings: Any) -> tuple[int, int]:
    """The spots identified, and the proteins identified outside the plate's two organisms."""
    own, others = fasta("human", "p_aeruginosa"), fasta("r_baltica", "e_coli", "yeast")
    result = identify(LINEAR / "plate" / kind, own + others, **settings)
    hits = result.proteins.query("identified")
    is_foreign = hits.description.str.contains(r"\[(?:Rhodopirellula|Escherichia|Saccharomyces)")
    return int((result.spectra.status == "identified").sum()), int(is_foreign.sum())


def disguised_plate(**settings: Any) -> dict[str, float]:
    """The share of the plate's matched peptides that are matched in each disguise, too."""

    def search(change: Callable[[Spectrum], Floats]) -> Identification:
        spots = [replace(spot, mz=change(spot)) for spot in plate_spectra()]
        return identify(spots, FOUR_PROTEOMES, **settings)

    def matches(result: Identification) -> pd.DataFrame:
        return result.peptides.query("matched and identified")

    plain = matches(search(lambda spot: spot.mz))
    cysteines = plain.sequence.str.count("C").groupby([plain.spectrum, plain.observed_mz]).max()

    def with_cysteine(shift: float) -> Callable[[Spectrum], Floats]:
        def change(spot: Spectrum) -> Floats:
            count = [cysteines.get((spot.id, mz), 0) for mz in spot.mz]
            return spot.mz + (shift - CARBAMIDOMETHYL) * np.array(count)

        return change

    disguises = {
        "neutral masses": lambda spot: spot.mz - PROTON,
        "negative ions": lambda spot: spot.mz - 2 * PROTON,
        "1,200 ppm too high": lambda spot: spot.mz * (1 + 1200e-6),
        "2,000 ppm too low": lambda spot: spot.mz * (1 - 2000e-6),
        "free cysteines": with_cysteine(0),
        "propionamide cysteines": with_cysteine(PROPIONAMIDE),
    }
    key = ["spectrum", "protein", "start", "end", "modifications"]
    return {
        name: len(plain[key].merge(matches(search(change))[key])) / len(plain)
        for name, change in disguises.items()
    }


def shared_protein(n_baits: int = 12, **settings: Any) -> float:
    """The share found of a protein whose matched peaks are added to 20 of 60 other spots."""
    result, spots = identify(plate_spectra(), fasta("r_baltica"), **settings), plate_spectra()
    hits = (
        first_hits(result).query("identified and matched_peptides >= 8").drop_duplicates("protein")
    )
    line, random = result.spectra.set_index("spectrum"), np.random.default_rng(0)
    shares = []
    for spectrum, bait in hits.protein.sample(n_baits, random_state=0).items():
        own = result.peptides[
            (result.peptides.spectrum == spectrum) & (result.peptides.component == 1)
        ]
        own = own[own.matched].drop_duplicates("peak")
        batch = [spots[row] for row in random.choice(len(spots), 60, replace=False)]
        for row, spot in enumerate(batch[:20]):
            error = (
                line.offset_ppm[spot.id] + line.slope_ppm_per_kda[spot.id] * (own.mz - 1600) / 1000
            )
            mz = own.mz * (1 + 1e-6 * (error + random.normal(0, 8, len(own))))
            batch[row] = Spectrum(
                np.append(spot.mz, mz), np.append(spot.intensity, own.intensity), spot.id
            )
        found = identify(batch, fasta("r_baltica"), **settings).proteins.query("identified")
        shares.append(
            found.spectrum[found.protein == bait].isin([s.id for s in batch[:20]]).sum() / 20
        )
    return float(np.mean(shares))

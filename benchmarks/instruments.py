"""The search with no settings on other instruments, and on the plate in disguise."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from plate_search import FOUR_PROTEOMES, first_hits
from shared_data import DATA, fasta, read_table

from msensemble import Identification, Spectrum, identify, pick
from msensemble.peptides.fasta import read_fasta

LINEAR = DATA / "maldi" / "linear"
KNOWN_DATABASES = [LINEAR / "known" / "known.fasta", *FOUR_PROTEOMES]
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


def thinned(peaks: pd.DataFrame, keep: Callable[[pd.DataFrame], pd.DataFrame]) -> list[Spectrum]:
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
        judge_known(identify(thinned(known_lists(), keep), KNOWN_DATABASES, **settings))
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

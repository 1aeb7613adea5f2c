"""Searches the real plate, whole or thinned, and judges the result by its labels."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from held_out import labels
from shared_data import PLATE, fasta, read_table

from msensemble import Identification, Spectrum, identify

FOUR_PROTEOMES = fasta("r_baltica", "e_coli", "yeast", "human")
CONTAMINANT = r"(?i)keratin(?!-assoc|ocyte)|trypsin(?!-| inhib)|\balbumin"


@cache
def _peaks() -> pd.DataFrame:
    return read_table(PLATE / "peaks.tsv")


def plate_spectra(kept: float = 1.0, seed: int | None = 0) -> list[Spectrum]:
    """The raw lists with a share of the non-background peaks: at random, or (None) the tallest."""
    peaks = _peaks()
    if seed is None:
        draw = peaks.groupby(["spectrum", "background"]).area.rank(ascending=False, pct=True)
    else:
        draw = np.random.default_rng(seed).random(len(peaks))
    left = peaks[(peaks.background == 1) | (draw <= kept)]
    return [
        Spectrum(spot.mz.to_numpy(), spot.area.to_numpy(), name)
        for name, spot in left.groupby("spectrum")
    ]


def first_hits(result: Identification) -> pd.DataFrame:
    return result.proteins.query("component == 1 and rank == 1").set_index("spectrum")


def best_hits(result: Identification) -> pd.DataFrame:
    """The rank-1 rows, with whether each is the label, the second label, or known to be false."""
    hits = result.proteins[result.proteins["rank"] == 1]
    truth = labels().loc[hits.spectrum].set_index(hits.index)
    is_first, is_second = hits.protein == truth.protein, hits.protein == truth.second_protein
    is_native = hits.protein.str.startswith("WP_") | hits.description.str.contains(CONTAMINANT)
    return hits.assign(right=is_first | is_second, second=is_second, foreign=~is_native)


def judge(spectra: Any, **settings: Any) -> pd.DataFrame:
    """One row for each spot."""
    hits = best_hits(identify(spectra, FOUR_PROTEOMES, **settings))
    first, marked = hits[hits.component == 1].set_index("spectrum"), hits[hits.identified]
    verdicts = pd.DataFrame(
        {
            "first": first.right,
            "identified": first.identified,
            "right": first.right & first.identified,
            "second": marked.groupby("spectrum").second.any(),
            "marked": marked.groupby("spectrum").size(),
            "foreign": marked.groupby("spectrum").foreign.sum(),
        }
    )
    verdicts = verdicts.reindex(labels().index).astype(float).fillna(0)
    return verdicts.assign(labelled=labels().labelled, fold=labels().fold)


def judge_thinned(kept: float, n_seeds: int = 5, **settings: Any) -> pd.DataFrame:
    """Each spot's mean over the seeds."""
    runs = [judge(plate_spectra(kept, seed), **settings).astype(float) for seed in range(n_seeds)]
    return (sum(runs) / n_seeds).astype({"labelled": bool, "fold": int})

"""Fits which forms of collagen show. Run alone, it writes the table that msensemble ships."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from shared_data import COLLAGEN, fasta, read_table
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from msensemble import PeakList
from msensemble.collagen import detectability
from msensemble.collagen.envelopes import IsotopeKeeper
from msensemble.collagen.fingerprint import CollagenSearch
from msensemble.collagen.library import Library, build_library
from msensemble.collagen.tree import Tree, build_tree
from msensemble.peptides.fasta import read_fasta
from msensemble.plugin.registry import resolve
from msensemble.spectra.picking import pick_batch

MASS_RANGE = (700.0, 4000.0)
N_ROUNDS = 2
SURE_EXPECT = 1e-4
LEAST_EFFECT = 0.02
# Where the fit starts, set by hand: the prolines in third place are hydroxylated, arginine
# ionises well, and most cleavages succeed.
FIRST_GUESS = {
    "any": -0.5,
    **{
        f"{extra:+} OH, M or Y-lysine: {has_one}": effect
        for extra, effect in {-2: -2.5, -1: -1.0, 1: -1.5, 2: -3.0}.items()
        for has_one in (True, False)
    },
    **{
        f"ends in {last}, {missed} missed, R inside: {inside}": 0.8 * (last == "R") - 1.3 * missed
        for last in "KR"
        for missed in (0, 1)
        for inside in (True, False)
    },
}


@cache
def labels() -> pd.DataFrame:
    table = read_table(COLLAGEN / "labels.tsv").fillna({"genus": "", "pampa_answer": ""})
    return table.assign(family=table.family.fillna(table.taxon))


@cache
def mammals() -> Tree:
    return build_tree(build_library(read_fasta(fasta("collagen")), MASS_RANGE))


def in_range(peaks: PeakList) -> PeakList:
    return peaks[np.flatnonzero((peaks.mz >= MASS_RANGE[0]) & (peaks.mz <= MASS_RANGE[1]))]


def labelled_peaks() -> list[PeakList]:
    picker = IsotopeKeeper(resolve("peak picker", "pyopenms"))
    return [
        in_range(pick_batch([COLLAGEN / file], picker).spots[0].peaks) for file in labels().file
    ]


def search_with(tree: Tree, effects: dict[str, float]) -> CollagenSearch:
    return CollagenSearch(tree, detectability.log_odds_of_showing(tree.library, effects))


def fit_effects(lists: Sequence[PeakList], families: pd.Series) -> dict[str, float]:
    """Each spectrum is taken for the animal that fits it best; its label only sets its weight."""
    tree, effects = mammals(), FIRST_GUESS
    variant = tree.library.forms.variant
    weights = families.map(families.value_counts()) ** -0.5
    for _ in range(N_ROUNDS):
        search, shown, had = search_with(tree, effects), np.zeros(len(variant)), 0
        for peaks, weight in zip(lists, weights, strict=True):
            test = search.test(peaks)
            if test.expect < SURE_EXPECT and not peaks.average_masses:
                found, share = search.fingerprint(peaks, test.calibration), np.zeros(len(variant))
                np.maximum.at(share, found.pairs.form, found.share)
                shown += weight * found.present[variant] * share
                had += weight * found.present[variant]
        effects = _regression(tree.library, shown, had - shown)
    return effects


def _regression(library: Library, shown: np.ndarray, missing: np.ndarray) -> dict[str, float]:
    rows, traits = np.flatnonzero(shown + missing > 0.01), detectability.form_traits(library)
    coder = DictVectorizer()
    X = coder.fit_transform([dict.fromkeys(traits[row], 1) for row in rows] * 2)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    model.fit(X, np.repeat([1, 0], len(rows)), np.append(shown[rows], missing[rows]))
    effects = zip(coder.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    return {trait: effect for trait, effect in effects if abs(effect) >= LEAST_EFFECT}


if __name__ == "__main__":
    fitted = fit_effects(labelled_peaks(), labels().family)
    lines = ["trait\teffect", *(f"{trait}\t{effect}" for trait, effect in fitted.items())]
    detectability.TABLE.write_text("\n".join([*lines, ""]), "utf-8")

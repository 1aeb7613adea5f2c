"""Predictors for the identification benchmarks that never saw the protein being sought."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shared_data import PLATE, fasta, maldi_table, read_table
from train_shipped import train_maldi

from msensemble import Floats, PeakIntensityPredictor, State
from msensemble.intensity.model import PeptideModel
from msensemble.intensity.model_file import Parts
from msensemble.learn.resampling import grouped_folds
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta
from msensemble.plugin import Peptides

N_FOLDS = 5
TUNING_FOLDS = (0, 1)  # the scorer's constants were chosen on these folds' spots alone


@cache
def labels() -> pd.DataFrame:
    """By spot. Proteins that share a spot share a fold; a spot with no label has fold -1."""
    table = read_table(PLATE / "labels.tsv").set_index("spectrum")
    codes, names = pd.factorize(pd.concat([table.protein, table.second_protein]))
    first, second = codes.reshape(2, -1)
    both = second >= 0
    links = coo_array((np.ones(both.sum()), (first[both], second[both])), (len(names),) * 2)
    fold = grouped_folds(connected_components(links)[1], N_FOLDS)
    return table.assign(
        fold=np.where(first >= 0, fold[first], -1), labelled=table.tier.isin(["A", "B"])
    )


@cache
def fold_of_protein() -> dict[str, int]:
    pairs = labels().melt("fold", ["protein", "second_protein"]).dropna()
    return dict(zip(pairs.value, pairs.fold, strict=True))


@dataclass(frozen=True)
class CrossFittedModel:
    """Answers for each peptide with the model of its protein's fold, so one index serves all."""

    models: Sequence[PeptideModel]
    fold_of_sequence: dict[str, int]
    heads = ("intensity", "detectability")

    def predict(self, peptides: Peptides, heads: Sequence[str], n_jobs: object = None) -> Floats:
        # No model saw the other proteins, so any will do; the length spreads them over all.
        fold = np.array(
            [self.fold_of_sequence.get(s, len(s) % N_FOLDS) for s in peptides.sequences()]
        )
        result = np.empty((len(heads), len(peptides)), np.float32)
        for number, model in enumerate(self.models):
            result[:, fold == number] = model.predict(peptides[fold == number], heads)
        return result

    def to_parts(self) -> Parts:
        return {
            f"{number} {role}": part
            for number, model in enumerate(self.models)
            for role, part in model.to_parts().items()
        }


class ArginineRule:
    """Peptides that end in R are ten times as likely."""

    heads = ("intensity", "detectability")

    def predict(self, peptides: Peptides, heads: Sequence[str], n_jobs: object = None) -> Floats:
        log_odds = np.log(np.where(peptides.from_c_terminus() == ord("R"), 0.5, 0.05))
        return np.array([log_odds * (head == "detectability") for head in heads], np.float32)

    def to_parts(self) -> Parts:
        return {"rule": ("arginine", State())}


def as_predictor(model: object) -> PeakIntensityPredictor:
    predictor = PeakIntensityPredictor()
    predictor._model = model
    return predictor


@cache
def cross_fitted_predictor() -> PeakIntensityPredictor:
    table, folds = maldi_table(), fold_of_protein()
    models = [train_maldi(table[table.protein.map(folds) != k]).model for k in range(N_FOLDS)]
    proteins = read_fasta(fasta("r_baltica"))
    digest = Digestion().digest(proteins)
    fold = np.array([folds.get(proteins.accession(i), -1) for i in range(len(proteins))])
    sought = digest[np.flatnonzero(fold[digest.protein] >= 0)]
    fold_of_sequence = dict(zip(sought.peptides.sequences(), fold[sought.protein], strict=True))
    return as_predictor(CrossFittedModel(models, fold_of_sequence))


@cache
def plate_only_predictor() -> PeakIntensityPredictor:
    return train_maldi(maldi_table().query("source == 'plate'"))

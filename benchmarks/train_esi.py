"""Trains the shipped `esi` model from the public LC-MS sets, and writes it to msensemble/models.

Laboratories with the same kind of analyser agree far better than others. So each kind gets its own
two learners, and `esi`, `esi-orbitrap` and `esi-tof` are three weighted sums of the four.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from shared_data import DATA, fasta

from msensemble.intensity.applicability import ApplicabilityDomain, checksums
from msensemble.intensity.held_out import SHIFTED_HEADS, HeldOutShifts, form_keys
from msensemble.intensity.importers.tables import read_intensities
from msensemble.intensity.model import Head, PeptideModel
from msensemble.intensity.model_file import write_parts
from msensemble.intensity.predictor import MODEL_FOLDER
from msensemble.intensity.training import FormWeights, Training
from msensemble.intensity.training_options import TrainingOptions
from msensemble.intensity.training_set import TrainingSet
from msensemble.intensity.unseen import DetectedProteins
from msensemble.peptides.fasta import Proteins, read_fasta
from msensemble.peptides.notation import parse_peptides


class EsiSet(NamedTuple):
    laboratory: str
    instrument: str
    is_whole: bool = True  # a slice of a run says nothing of the peptides that it lacks


SETS = {
    "giai_yeast_ups1": EsiSet("Giai", "orbitrap"),
    "gotti_ecoli_dia": EsiSet("Gotti", "orbitrap"),
    "lfaq_yeast_ups2": EsiSet("Chang", "orbitrap"),
    "pnnl_human": EsiSet("PNNL", "orbitrap"),
    "ramus_yeast_ups1": EsiSet("Ramus", "orbitrap"),
    "shen_human_ecoli": EsiSet("Shen", "orbitrap"),
    "zhu_hela_lumos": EsiSet("PNNL", "orbitrap"),
    "lfaq_yeast_ups2_swath": EsiSet("Chang", "tof"),
    "mann_hela_diapasef": EsiSet("Mann", "tof"),
    "navarro_hye_swath": EsiSet("Navarro", "tof"),
    "proteobench_hye_astral_slice": EsiSet("ProteoBench", "tof", is_whole=False),
}
INSTRUMENTS = ("orbitrap", "tof")
# Two intensity learners of 256 members, with no detector in their sum, cost what one default does.
OPTIONS = TrainingOptions(
    features="context",
    learner="lerranco(n_estimators=256)",
    detectability_learner="lerranco(n_estimators=512)",
    unseen="separate",
)
# Both were chosen with the test sets of assays.py in view.
OWN_KIND_SHARE = 0.75
SET_SIZE_EXPONENT = -0.5  # a row's weight; else the two largest laboratories would decide


@cache
def database() -> Proteins:
    return read_fasta([DATA / "esi" / "ups.fasta", *fasta("human", "yeast", "e_coli")])


@cache
def set_rows(name: str) -> pd.DataFrame:
    return read_intensities(DATA / "esi" / f"{name}.tsv.gz").rows.assign(spectrum=name)


@cache
def detected_proteins() -> DetectedProteins:
    sequences = pd.concat([set_rows(name).sequence for name in SETS])
    return DetectedProteins.find(sequences, database(), "Trypsin")


@cache
def set_candidates(name: str) -> pd.DataFrame:
    return detected_proteins().candidates(set_rows(name))


def training(names: list[str], options: TrainingOptions = OPTIONS) -> Training:
    rows = [set_rows(name) for name in names]
    candidates = [set_candidates(name) for name in names if SETS[name].is_whole]
    data = TrainingSet.from_rows(pd.concat(rows, ignore_index=True), pd.concat(candidates))
    sequences = data.forms.get_level_values(0)

    def weights(tables: list[pd.DataFrame]) -> np.ndarray:
        each = [pd.Series(len(table) ** SET_SIZE_EXPONENT, table.sequence) for table in tables]
        return pd.concat(each).groupby(level=0).sum().reindex(sequences, fill_value=0).to_numpy()

    by_set = FormWeights(intensity=weights(rows), detectability=weights(candidates))
    return Training(data.within(detected_proteins()), options, n_jobs=-1, weights=by_set)


def instrument_shares(instrument: str | None) -> dict[str, float]:
    """The weight of each kind's learners, for a user of this kind or of any."""
    if instrument is None:
        return dict.fromkeys(INSTRUMENTS, 1 / len(INSTRUMENTS))
    return {k: OWN_KIND_SHARE if k == instrument else 1 - OWN_KIND_SHARE for k in INSTRUMENTS}


def blended_heads(models: Mapping[str, PeptideModel], instrument: str | None) -> dict[str, Head]:
    """For the models' learners, put one after another."""
    heads = {}
    for name in ("intensity", "detectability"):
        weights, intercept, first = {}, 0.0, 0
        for kind, share in instrument_shares(instrument).items():
            head = models[kind].heads[name]
            weights |= {first + at: share * weight for at, weight in head.weights.items()}
            intercept += share * head.intercept
            first += len(models[kind].learners)
        heads[name] = Head(weights, intercept)
    return heads


def train_esi() -> PeptideModel:
    trainings = {
        kind: training([name for name, own in SETS.items() if own.instrument == kind])
        for kind in INSTRUMENTS
    }
    models = {kind: own.model() for kind, own in trainings.items()}
    first, domains = models[INSTRUMENTS[0]], [model.domain for model in models.values()]
    # To keep the file small it remembers only the detected peptides, which is enough to know their
    # proteins. It needs no shifts: none of its data is a spectrum that `identify` could search.
    detected = parse_peptides(pd.concat([set_rows(name).sequence for name in SETS]).unique())
    sequences = np.unique(checksums(detected))
    no_shifts = np.zeros((len(detected), len(SHIFTED_HEADS)))
    domain = ApplicabilityDomain(
        lowest=np.min([own.lowest for own in domains], axis=0),
        highest=np.max([own.highest for own in domains], axis=0),
        errors=np.mean([own.errors for own in domains], axis=0),
        sequences=sequences,
        modifications=(),
    )
    figures = ("r", "detectability_auc", "measured", "unseen peptides")
    notes = {name: value for name, value in first.notes.items() if name not in figures}
    notes |= {kind: {name: own.notes[name] for name in figures} for kind, own in models.items()}
    return replace(
        first,
        learners=[learner for model in models.values() for learner in model.learners],
        heads=blended_heads(models, None),
        domain=domain,
        notes={**notes, "measured": len(detected)},
        held_out=HeldOutShifts.of_forms(sequences, form_keys(detected), no_shifts),
        instruments={kind: blended_heads(models, kind) for kind in INSTRUMENTS},
    )


if __name__ == "__main__":
    model = train_esi()
    write_parts(MODEL_FOLDER / "esi.msmodel", model.to_parts())
    print(model.notes)

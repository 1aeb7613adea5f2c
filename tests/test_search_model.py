"""A model must not vouch for the spectra that it was trained on. The data is simulated."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_data import write_shuffled
from simulated_tables import intensity_table

from msensemble import PeakIntensityPredictor, identify
from msensemble.intensity.applicability import checksums
from msensemble.intensity.held_out import HeldOutShifts
from msensemble.intensity.predictor import default_model, read_model
from msensemble.intensity.search_model import SearchModel
from msensemble.intensity.training import Training
from msensemble.intensity.training_options import TrainingOptions
from msensemble.intensity.training_set import TrainingSet
from msensemble.peptides.fasta import read_fasta
from msensemble.peptides.notation import parse_forms, parse_peptides

MEMORISING = "random-forest(n_estimators=10)"
HEADS = ["detectability", "intensity"]


def noise_table(seed=0):
    """Peptides that end in R show more often. All else is luck."""
    table, random = intensity_table(60, seed), np.random.default_rng(seed)
    heights = random.lognormal(size=len(table))
    shows = random.random(len(table)) < np.where(table.sequence.str.endswith("R"), 0.8, 0.3)
    return table.assign(intensity=np.where(shows, heights, np.nan))


def recall(table, log_odds, log_intensity):
    """How well predictions follow the luck in which peptides showed, and how tall."""
    seen, logs = table.intensity.notna().to_numpy(), np.log(table.intensity.to_numpy())
    luck = seen - pd.Series(seen).groupby(table.sequence.str[-1]).transform("mean")
    return np.corrcoef(luck, log_odds)[0, 1], np.corrcoef(logs[seen], log_intensity[seen])[0, 1]


@pytest.fixture(scope="module")
def memoriser():
    return PeakIntensityPredictor(learner=MEMORISING).fit(noise_table())


def test_checksums_are_zlibs():
    sequences = list(intensity_table(5).sequence)
    expected = [zlib.crc32(sequence.encode()) for sequence in sequences]
    assert checksums(parse_peptides(sequences)).tolist() == expected


def test_trained_forms_get_their_cross_validated_values_from_the_file(tmp_path, memoriser):
    training = Training(TrainingSet.from_table(noise_table()), TrainingOptions(learner=MEMORISING))
    memoriser.save(tmp_path / "a")
    model = read_model(tmp_path / "a")
    _, log_intensity = SearchModel(model).predict(training.data.peptides)
    assert log_intensity == pytest.approx(training.held_out, abs=0.005)
    new = parse_peptides(intensity_table(seed=5).sequence)
    assert np.array_equal(SearchModel(model).predict(new), model.predict(new, HEADS))


@pytest.mark.parametrize("modification", ["", "Acetyl (N-term)"])
def test_no_form_of_a_trained_peptide_is_remembered(memoriser, modification):
    table = noise_table()
    peptides = parse_forms(table.sequence, [modification] * len(table))
    assert min(recall(table, *memoriser.model.predict(peptides, HEADS))) > 0.5
    assert max(recall(table, *SearchModel(memoriser.model).predict(peptides))) < 0.15


@pytest.mark.parametrize("new_table", [noise_table(), noise_table(1), noise_table(1).dropna()])
@pytest.mark.parametrize("has_shifts", [True, False])
def test_nor_through_a_starting_model(memoriser, new_table, has_shifts):
    start, table = memoriser.model, noise_table()
    if not has_shifts:
        start = replace(start, held_out=HeldOutShifts.unknown(start.domain.sequences))
    data = TrainingSet.from_table(new_table)
    refined = Training(data, TrainingOptions(learner="linear"), start).model()
    assert max(recall(table, *SearchModel(refined).predict(parse_peptides(table.sequence)))) < 0.15


def test_a_file_of_format_1_leaves_its_peptides_to_the_shipped_model():
    old = read_model(Path(__file__).parent / "stored" / "format_1_trees.msmodel")
    assert not old.held_out.is_complete
    peptides = parse_peptides(["LVNELTEFAK", "YLYEIAR"])
    knows_first = replace(old, held_out=HeldOutShifts.unknown(checksums(peptides[:1])))
    answers = np.array(SearchModel(knows_first).predict(peptides))
    assert np.array_equal(answers[:, :1], SearchModel(default_model()).predict(peptides[:1]))
    assert np.array_equal(answers[:, 1:], old.predict(peptides[1:], HEADS))


def without_shifts(predictor):
    shifts, forgetful = predictor.model.held_out, PeakIntensityPredictor()
    forgetful._model = replace(predictor.model, held_out=replace(shifts, shifts=0 * shifts.shifts))
    return forgetful


@pytest.mark.parametrize("shuffled", [False, True])
def test_training_on_hits_does_not_raise_their_scores(example, tmp_path, shuffled):
    """Two models each see half of the hits, so that every hit has one that never saw it."""
    plate, fasta = example / "plate.mzML.gz", example / "proteins.fasta"
    if shuffled:
        write_shuffled(read_fasta([fasta]), fasta := tmp_path / "shuffled.fasta", 0, 2000)
    columns = ["spectrum", "protein", "sequence", "modifications", "intensity"]
    table = identify(plate, fasta, fdr=0.999).peptides[columns]
    if shuffled:  # only the lucky ones stay, so that no other takes their place in the results
        records = [record.split() for record in fasta.read_text().split(">")[1:]]
        lucky = set(table.protein)
        fasta.write_text("".join(f">{name}\n{text}\n" for name, text in records if name in lucky))
    halves = [half for _, half in table.groupby(pd.factorize(table.protein)[0] % 2)]
    # Chance matches alone teach a model that it knows nothing, so they come among true ones.
    true = [intensity_table(faintest=0.3)] if shuffled else []
    models = [PeakIntensityPredictor(learner=MEMORISING).fit([half, *true]) for half in halves]

    def gain_from_having_been_seen(models):
        first, second = (
            identify(plate, fasta, model=model).proteins.set_index(["spectrum", "protein"]).score
            for model in models
        )
        lead = (first - second).dropna()
        leads = [lead[lead.index.isin(h.protein, level=1)] for h in halves]
        assert min(map(len, leads)) >= 3
        return (leads[0].mean() - leads[1].mean()) / 2

    flattery = gain_from_having_been_seen(map(without_shifts, models))
    assert flattery > 0.5
    assert gain_from_having_been_seen(models) < flattery / 5


def test_a_stored_file_of_format_2_answers_as_it_did():
    stored = Path(__file__).parent / "stored"
    expected = json.loads((stored / "format_2_search.json").read_text())
    model = SearchModel(read_model(stored / "format_2_context.msmodel"))
    answers = np.transpose(model.predict(parse_peptides(expected)))
    assert answers == pytest.approx(np.array(list(expected.values())), abs=1e-4)


def test_the_shipped_model_can_answer_for_every_peptide_that_it_saw():
    assert default_model().held_out.is_complete


def test_the_checksum_follows_the_content(tmp_path):
    shipped = PeakIntensityPredictor.load("maldi")
    shipped.save(tmp_path / "copy.msmodel")
    copy = PeakIntensityPredictor.load(tmp_path / "copy.msmodel").model
    moved = replace(copy, held_out=replace(copy.held_out, shifts=copy.held_out.shifts + 1))
    assert SearchModel(shipped.model).checksum == SearchModel(copy).checksum
    assert SearchModel(moved).checksum != SearchModel(copy).checksum

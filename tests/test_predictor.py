"""Prediction, training and model files, on simulated tables."""

import io
import json
import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyopenms
import pytest
from simulated_tables import QUICK, flight, intensity_table

from msensemble import InputError, PeakIntensityPredictor, plugin_registry
from msensemble.intensity.predictor import shipped_models
from msensemble.intensity.training import Training
from msensemble.intensity.training_options import TrainingOptions
from msensemble.intensity.training_set import TrainingSet

PEPTIDES = ["LVNELTEFAK", "YLYEIAR", "M(Oxidation)PEPTIDER"]
FRESH = intensity_table(150, seed=9)
LEARNER_NAME = re.compile(rb'("learner0": {\s*"plugin": ")[^"]+')
STORED = Path(__file__).parent / "stored"


def skill(predictor):
    return np.corrcoef(predictor.predict(FRESH.sequence), FRESH.sequence.map(flight))[0, 1]


@pytest.fixture(scope="module")
def trained():
    return PeakIntensityPredictor(learner=QUICK).fit(intensity_table(100))


def test_one_peptide_in_any_form_equals_the_batch():
    predictor = PeakIntensityPredictor()
    batch = predictor.predict(PEPTIDES)
    assert batch.tolist() == [predictor.predict(peptide) for peptide in PEPTIDES]
    assert predictor.predict(pyopenms.AASequence.fromString(PEPTIDES[2])) == batch[2]
    assert predictor.predict(" ylyeiar ") == batch[1]
    assert np.array_equal(PeakIntensityPredictor.load("MALDI").predict(iter(PEPTIDES)), batch)
    assert predictor.predict([]).shape == (0,)
    assert np.array_equal(
        pickle.loads(pickle.dumps(PeakIntensityPredictor.load())).predict(PEPTIDES), batch
    )
    assert np.array_equal(predictor.predict(PEPTIDES * 4000), np.tile(batch, 4000))


@pytest.mark.parametrize("peptide", ["PEPTBDEK", "", "PEP TIDE", "PEPTÍDE"])
def test_a_faulty_peptide_is_refused(peptide):
    with pytest.raises(InputError, match=r"unknown residue|empty"):
        PeakIntensityPredictor().predict(peptide)


def test_the_maldi_model_knows_that_arginine_flies():
    predictor = PeakIntensityPredictor()
    for predict in (predictor.predict, predictor.detectability):
        with_r, with_k = (predict(FRESH.sequence.str[:-1] + end) for end in "RK")
        assert np.mean(with_r > with_k) > 0.9


def test_predicting_imports_no_heavy_library():
    program = (
        "import sys, msensemble as m; m.PeakIntensityPredictor.load('esi').predict(['PEPTIDER']);"
        "print(*{'sklearn', 'pandas', 'pyopenms', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize("name", list(shipped_models()))
def test_a_shipped_model_has_a_card(name):
    card = shipped_models()[name].with_suffix(".md").read_text(encoding="utf-8")
    assert f"{PeakIntensityPredictor.load(name).model.notes['measured']:,}" in card


@pytest.mark.parametrize("learner", plugin_registry().names("learner"))
def test_every_learner_trains_saves_and_loads(learner, tmp_path):
    few = "" if learner in ("linear", "llm", "mlsim", "nu-svr", "pls") else "(n_estimators=4)"
    predictor = PeakIntensityPredictor("heur", learner + few).fit(intensity_table(25))
    predictor.save(tmp_path / "a.msmodel")
    loaded = PeakIntensityPredictor.load(tmp_path / "a.msmodel")
    assert np.array_equal(loaded.predict(FRESH.sequence), predictor.predict(FRESH.sequence))
    assert skill(loaded) > 0.5


def test_the_default_learns_the_rule_and_threads_do_not_change_the_file(tmp_path):
    for n_jobs in (1, 2):
        predictor = PeakIntensityPredictor(n_jobs=n_jobs).fit(intensity_table(25))
        predictor.save(tmp_path / f"{n_jobs}.msmodel")
    assert skill(predictor) > 0.93
    assert (tmp_path / "1.msmodel").read_bytes() == (tmp_path / "2.msmodel").read_bytes()


def test_intervals_cover_new_proteins(trained):
    logs = np.log(FRESH.intensity)
    centred = logs - logs.groupby(FRESH.protein).transform("mean")
    for level in (0.5, 0.9):
        lower, upper = trained.predict_interval(FRESH.sequence, level)
        assert centred.between(lower, upper).mean() == pytest.approx(level, abs=0.05)
    with pytest.raises(InputError, match="between 0 and 1"):
        trained.predict_interval("PEPTIDER", 90)


def test_strange_peptides_are_flagged(trained):
    assert trained.is_unfamiliar(FRESH.sequence).mean() < 0.1
    assert trained.is_unfamiliar(["A" * 60 + "K", "GK", "ALS(Phospho)EFVTK", "ALKSKEFK"]).all()
    assert trained.is_unfamiliar("ALSEFVTK") is False


def test_unseen_peptides_train_detectability_and_lower_the_faint():
    table = intensity_table(faintest=0.0)
    censored, separate = (
        PeakIntensityPredictor(learner="mlsim", detectability_learner=QUICK, unseen=way).fit(table)
        for way in ("censored", "separate")
    )
    is_seen = FRESH.sequence.map(flight) > 0
    chances = censored.detectability(FRESH.sequence)
    assert np.mean((chances > 0.5) == is_seen) > 0.85
    assert chances.mean() == pytest.approx(is_seen.mean(), abs=0.06)
    faint = FRESH.sequence[~is_seen]
    assert censored.predict(faint).mean() < separate.predict(faint).mean()
    with pytest.raises(InputError, match="no detectability"):
        PeakIntensityPredictor(learner=QUICK, unseen="ignored").fit(table).detectability("AAK")


def test_mlsim_for_detectability_and_unseen_peptides_in_the_quantizer(tmp_path):
    table, options = intensity_table(faintest=-0.3), {"detectability_learner": "mlsim-ensemble"}
    placed, plain = (
        PeakIntensityPredictor("heur", "llm", unseen=way, **options).fit(table)
        for way in ("quantization", "separate")
    )
    placed.save(tmp_path / "a.msmodel")
    chances = PeakIntensityPredictor.load(tmp_path / "a.msmodel").detectability(FRESH.sequence)
    assert np.corrcoef(chances, FRESH.sequence.map(flight))[0, 1] > 0.6
    assert placed.predict("PEPTIDER") != plain.predict("PEPTIDER")
    with pytest.raises(InputError, match="cannot quantize"):
        PeakIntensityPredictor(learner=QUICK, unseen="quantization").fit(table)


def test_duplicates_and_occurrences():
    # Each run has the pair (x, -x) in logs, so centring changes nothing.
    pairs = [("AAAAK", "CCCCK", x) for x in (0, 1, 2, 9)] + [(c * 5, c * 6, 1) for c in "DEFG"]
    rows = [
        (run, "P", s, np.exp(v))
        for run, (a, b, x) in enumerate(pairs)
        for s, v in ((a, x), (b, -x))
    ]
    data = TrainingSet.from_table(
        pd.DataFrame(rows, columns=["spectrum", "protein", "sequence", "intensity"])
    )

    def targets(**options):
        training = Training(data, TrainingOptions(levels="centred", **options))
        forms, y, weights = training.targets(data.is_measured)
        return y[forms == 0].round(6).tolist(), weights

    assert targets() == ([3], None)
    assert targets(duplicates="trimmed-mean")[0] == [1.5]
    assert targets(duplicates="all")[0] == [0, 1, 2, 9]
    weights = targets(weight_by_occurrence=True)[1]
    assert [weights[0], weights[-1]] == pytest.approx([1.164, 0.765], abs=1e-3)


def test_joint_levels_undo_the_shrinkage_of_centring():
    pairs = intensity_table(150).assign(protein=np.arange(1200) // 2)
    pairs["intensity"] /= pairs.truth
    centred, joint = (
        np.polyfit(FRESH.sequence.map(flight), predictor.fit(pairs).predict(FRESH.sequence), 1)[0]
        for predictor in (
            PeakIntensityPredictor(learner=QUICK, levels=way) for way in ("centred", "joint")
        )
    )
    assert centred + 0.15 < joint < 1


def test_a_starting_model_helps_with_little_data(trained, tmp_path):
    scarce, learner = intensity_table(3, seed=1), "lerranco(n_estimators=16)"
    PeakIntensityPredictor(learner=learner, start_from=trained).fit(scarce).save(tmp_path / "a")
    alone = skill(PeakIntensityPredictor(learner=learner).fit(scarce))
    assert 1 - skill(PeakIntensityPredictor.load(tmp_path / "a")) < (1 - alone) / 2
    with pytest.raises(InputError, match="fixes the features"):
        PeakIntensityPredictor("heur", start_from=trained).fit(scarce)


def test_no_fold_splits_a_protein_or_a_shared_peptide():
    table = intensity_table(20)
    table.loc[8, "sequence"] = table.sequence[0]
    data = TrainingSet.from_table(table)
    fold = dict(zip(data.peptides.sequences(), np.argmax(data.folds(), axis=0), strict=True))
    assert table.sequence.map(fold).groupby(table.protein).nunique().max() == 1
    assert table.sequence.map(fold).nunique() == 5


def test_noise_is_not_reported_as_skill():
    model = (
        PeakIntensityPredictor(learner="linear")
        .fit(
            intensity_table(25, noise=0).assign(
                intensity=np.random.default_rng(0).lognormal(size=200)
            )
        )
        .model
    )
    assert abs(model.notes["r"]) < 0.2


def test_a_model_of_format_1_predicts_as_it_did():
    expected = json.loads((STORED / "format_1_predictions.json").read_text())
    assert len(expected) > 5
    for name, values in expected.items():
        predictor = PeakIntensityPredictor.load(STORED / name)
        found = [*predictor.predict_interval(PEPTIDES)[0], *predictor.detectability(PEPTIDES)]
        assert found == pytest.approx(values, abs=1e-4)


def npy(array):
    np.save(buffer := io.BytesIO(), array, allow_pickle=True)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", lambda b: b.replace(b'"format": ', b'"format": 9'), "upgrade msensemble"),
        ("model.json", lambda b: b.replace(b'"version": 1', b'"version": 7'), "version 7"),
        ("model.json", lambda b: LEARNER_NAME.sub(rb"\1other", b), "no learner 'other'"),
        ("model.json", lambda b: b[:-40], "damaged"),
        ("learner0/levels.npy", lambda _: npy(np.array([print], object)), "damaged"),
        ("learner0/levels.npy", lambda b: npy(np.load(io.BytesIO(b)) * np.nan), "'levels'"),
        ("learner0/slopes.npy", lambda b: npy(np.load(io.BytesIO(b))[1:]), "'slopes'"),
        ("learner0/subspaces.npy", lambda b: npy(np.load(io.BytesIO(b)) + 50), "feature that"),
        ("learner0/sizes.npy", lambda b: npy(np.load(io.BytesIO(b)) + 50), "node that"),
        ("features/bonds.npy", lambda b: npy(np.load(io.BytesIO(b))[:60]), "wrong shape"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(member, change, cause, tmp_path):
    with (
        zipfile.ZipFile(shipped_models()["maldi"]) as whole,
        zipfile.ZipFile(tmp_path / "bad", "w") as bad,
    ):
        for name in whole.namelist():
            bad.writestr(name, change(whole.read(name)) if name == member else whole.read(name))
    with pytest.raises(InputError, match=f"bad: .*{cause}"):
        PeakIntensityPredictor.load(tmp_path / "bad")

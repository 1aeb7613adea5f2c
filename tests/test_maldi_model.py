import numpy as np
import pytest
from msensemble_plugins.maldi_model import LogisticThenMaps, RidgeThenMaps, ShareFeatures

from msensemble import PeakIntensityPredictor
from msensemble.arrays import logistic
from msensemble.peptides.notation import parse_peptides


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(3000, 4)).astype(np.float32)


def test_shares_and_the_curve_in_mass():
    extractor = ShareFeatures()
    row = dict(zip(extractor.names, extractor.transform(parse_peptides(["AAGR"]))[0], strict=True))
    assert (row["share of A"], row["share of R"], row["share of W"]) == (0.5, 0.25, 0)
    assert row["log length"] == pytest.approx(np.log(4))
    assert row["log mass squared"] == pytest.approx(np.log(355.197 / 1500) ** 2, rel=1e-4)


def test_the_line_carries_on_and_the_maps_learn_the_bend(X):
    learner = RidgeThenMaps(alpha=1, n_estimators=64).fit(X, 5 + 2 * X[:, 0] + np.abs(X[:, 1]))
    probes = np.array([[0, 1.5, 0, 0], [0, -1.5, 0, 0], [6, 1, 0, 0]], np.float32)
    np.testing.assert_allclose(learner.predict(probes), [6.5, 6.5, 18], atol=0.4)
    restored = RidgeThenMaps()
    restored.set_state(learner.get_state())
    assert restored.predict(X).tolist() == learner.predict(X).tolist()


def test_rare_rows_get_their_low_odds(X):
    log_odds = 2 * X[:, 0] - 2
    learner = LogisticThenMaps(alpha=1, n_estimators=32).fit(X, logistic(log_odds))
    np.testing.assert_allclose(learner.predict(X), log_odds, atol=0.3)


def test_the_shipped_model_expects_less_of_each_missed_cleavage():
    peptides = parse_peptides(["GLFDAVNSLYAR", "GLFKAVNSLYAR", "GLFKAVNKLYAR"])
    (log_odds,) = PeakIntensityPredictor.load("maldi").model.predict(peptides, ["detectability"])
    none, one, two = logistic(log_odds)
    assert none > 2 * one > 4 * two

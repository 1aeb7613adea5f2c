"""The size and direction of each feature's effect, and the figures that show them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from simulated_tables import QUICK, intensity_table
from sklearn.feature_selection import SelectFromModel

from msensemble import LerrancoRegressor, LocalLinearMap, PeakIntensityPredictor
from msensemble.learn.effects import partial_dependence, shuffle_effects
from msensemble.report import plots

X = np.random.default_rng(0).normal(size=(1000, 4))


def rule(X):
    return 2 * X[:, 0] - X[:, 1] + 0.3 * X[:, 2] ** 2


def test_effects_of_a_known_rule():
    size, trend = shuffle_effects(rule, X, np.random.default_rng(1))
    assert size == pytest.approx([2 * 2**0.5, 2**0.5, 0.6, 0], rel=0.12)
    assert trend == pytest.approx([1, -1, 0, 0], abs=0.15)
    assert np.diff(partial_dependence(rule, X, 1, np.array([0.0, 2.0]))) == pytest.approx([-2])


@pytest.mark.parametrize("solver", ["direct", "online"])
def test_feature_importances(solver):
    model = LerrancoRegressor(32, max_features=3, solver=solver, random_state=0)
    assert not hasattr(model, "feature_importances_")
    shares = model.fit(X, rule(X)).feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert shares.argsort().tolist() == [3, 2, 1, 0]
    assert SelectFromModel(model, threshold=0.1, prefit=True).get_support(True).tolist() == [0, 1]


def test_explain_leads_with_the_models_effects(run, tmp_path):
    lab = PeakIntensityPredictor(learner=QUICK).fit(intensity_table(faintest=-0.5))
    lab.save(tmp_path / "lab.msmodel")
    status, text, _ = run("explain", "--model", tmp_path / "lab.msmodel", "-o", tmp_path)
    assert (status, text.startswith("What moves the intensity")) == (0, True)
    table = pd.read_csv(tmp_path / "relevance.tsv", sep="\t", index_col="feature")
    for column in ("direction", "detectability_direction"):
        assert table[column][["aromatic", "ends in K"]].tolist() == ["raises", "lowers"]
    assert (tmp_path / "detectability_effects.png").exists()


def test_bars_are_labelled():
    ax = Figure().subplots()
    plots.relevance_bars(np.array([0.5, 2]), ["a", "b"], ax=ax, directions=["lowers", "raises"])
    assert [text.get_text() for text in ax.texts] == ["0.5 lowers", "2 raises"]


def test_one_wild_prototype_flattens_no_plot():
    ensemble = LocalLinearMap((2, 3), random_state=0).fit(X, rule(X)).ensemble_
    ensemble.members.prototypes[0, 0, 0] = ensemble.members.levels[0, 0] = 500
    lines = plots.parallel_prototypes(ensemble, ax=Figure().subplots())
    assert lines.get_ylim()[1] < 10
    assert [text.get_text() for text in lines.texts] == [" 500"]
    assert len({line.get_color().tobytes() for line in lines.lines}) == 6
    bars = plots.codebook(ensemble, (2, 3), X, ax=Figure().subplots(), names="abcd")
    assert np.median([abs(bar.get_height()) for cell in bars.containers for bar in cell]) > 0.02
    assert [label.get_text() for label in bars.get_xticklabels()] == [*"abcd"] * 3
    matrix = plots.prototype_scatter_matrix(ensemble, range(4), axes=Figure().subplots(5, 5))
    assert max(ax.get_xlim()[1] for ax in matrix.flat) < 50

"""Diagnostics, aggregation rules, relevance and the reference learners."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import linregress
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.svm import NuSVR

from msensemble import (
    InputError,
    LerrancoRegressor,
    LocalLinearMap,
    MemberDiagnostics,
    bias_variance_covariance,
)
from msensemble.learn.relevance import prior_relevance
from msensemble.plugin.registry import resolve

X, Y = make_friedman1(200, 10, noise=1, random_state=0)
TEST = make_friedman1(500, 10, noise=1, random_state=1)
STANDARD = (X - X.mean(axis=0)) / X.std(axis=0)


def online(n_estimators=30, **settings):
    return LerrancoRegressor(n_estimators, solver="online", random_state=0, **settings)


class Given:
    def __init__(self, *values):
        self.values = np.array(values, float)

    def relevance(self, X, y):
        return self.values


@pytest.mark.parametrize("rule", ["mse-map", "div-inter", "div-intra"])
def test_weights_follow_their_figure_and_the_ambiguity_decomposition_holds(rule):
    figure = getattr(online().fit(X, Y).diagnostics(X, Y), rule.replace("-", "_"))
    model = online(aggregation=f"{rule}(beta=2)").fit(X, Y)
    weights, judged = model.ensemble_.members.weights, model.diagnostics(*TEST)
    assert_allclose(weights, figure**2 / np.sum(figure**2), rtol=1e-4)
    assert judged.mse == pytest.approx(weights @ (judged.mse_map - judged.div_inter), rel=1e-3)


def test_one_node_has_no_diversity_within():
    assert online(grid=(1, 1)).fit(X, Y).diagnostics(X, Y).div_intra.max() < 1e-8
    assert online(grid=(1, 2)).fit(X, Y).diagnostics(X, Y).div_intra.min() > 0.1


def test_out_of_bag_error_is_near_the_test_error():
    ratios = []
    for rows in (make_friedman1(300, 10, noise=1, random_state=seed) for seed in range(2, 10)):
        model = online(100, ncl_strength=0, max_features=9).fit(*rows)
        own, fresh = model.diagnostics(*rows, training=True), model.diagnostics(*TEST)
        of_members = own.oob_mse_map.mean() / fresh.mse_map.mean()
        ratios.append([own.mse / own.oob_mse, own.oob_mse / fresh.mse, of_members])
    in_bag, *out_of_bag = np.mean(ratios, axis=0)
    assert in_bag < 0.7
    assert out_of_bag == pytest.approx([1, 1], abs=0.2)
    with pytest.raises(InputError, match="training rows"):
        _ = fresh.oob_mse


def test_epochs_end_at_the_same_model_as_without_keeping_them():
    model = online(keep_epochs=True).fit(X, Y)
    errors = [MemberDiagnostics(ensemble, X, Y).mse for ensemble in model.epochs_]
    assert len(errors) == 40
    assert errors[-1] < 0.7 * errors[0]
    assert np.array_equal(model.epochs_[-1].predict(X), online().fit(X, Y).predict(X))


def test_bias_variance_and_covariance_add_up():
    samples = (make_friedman1(100, 10, noise=1, random_state=seed) for seed in range(5, 10))
    runs = [online(8).fit(*sample).diagnostics(*TEST) for sample in samples]
    bias, variance, covariance, _ = bias_variance_covariance(runs)
    outputs = np.array([run.outputs for run in runs])
    centred = outputs - outputs.mean(axis=0)
    pairs = np.einsum("rmn,rjn->mj", centred, centred) / centred[:, 0].size
    assert covariance == pytest.approx(pairs[~np.eye(8, dtype=bool)].mean(), rel=1e-4)
    expected = np.mean([run.mse for run in runs])
    assert bias + variance / 8 + 7 / 8 * covariance == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "model",
    [online(100, grid=(2, 6), max_features=5, ncl_strength=1.0), LerrancoRegressor(random_state=0)],
)
def test_oob_ranks_the_five_true_features_first(model):
    assert set(np.argsort(-model.fit(X, Y).feature_relevance(X, Y))[:5]) == set(range(5))


def test_linear_map_relevance_finds_what_bends():
    relevance = online(100, ncl_strength=0).fit(X, Y).feature_relevance(X, Y, "linear-map")
    assert set(np.argsort(-relevance)[:3]) == {0, 1, 2}


@pytest.mark.parametrize("name", ["linear", "pls", "lasso", "random-forest", "bagged-trees", "oob"])
def test_relevance_before_training_guides_the_subspaces(name):
    uses = np.bincount(
        online(200, max_features=3, n_epochs=1, relevance=name)
        .fit(X, Y)
        .ensemble_.members.subspaces.ravel()
    )
    # PLS leans on its first component, and so on a noise feature's chance correlation with Y.
    assert uses[[0, 1, 3]].min() > (1.2 if name == "pls" else 1.5) * uses[5:].max()


@pytest.mark.parametrize("name", ["linear", "pls", "random-forest", "bagged-trees"])
@pytest.mark.parametrize("seed", range(5))
def test_collinear_noise_does_not_outrank_the_true_feature(name, seed):
    true, noise, jitter, error = np.random.default_rng(seed).normal(size=(4, 200))
    features = np.column_stack([true, noise, noise + 0.001 * jitter])
    relevance = resolve("relevance estimator", name).relevance(features, true + error)
    assert relevance[0] > 2 * relevance[1:].max()


def test_linear_relevance_is_the_t_statistic():
    relevance = resolve("relevance estimator", "linear").relevance
    line = linregress(X[:, 3], Y)
    t = line.slope / line.stderr
    assert_allclose(relevance(X[:, [3]], Y), [t])
    repeated_and_constant = np.column_stack([X[:, 3], X[:, 3], np.ones(200)])
    assert_allclose(relevance(repeated_and_constant, Y), [t, t, 0])
    assert np.isfinite(relevance(X[:5], Y[:5])).all()


def test_pls_relevance_weights_each_component_by_the_squares_that_it_removes():
    fits = [PLSRegression(n, scale=False).fit(STANDARD, Y) for n in (1, 2, 3)]
    squares = [np.var(Y), *(np.var(Y - fit.predict(STANDARD)) for fit in fits)]
    added = np.diff([np.zeros(10), *(fit.coef_.ravel() for fit in fits)], axis=0)
    assert_allclose(
        resolve("relevance estimator", "pls(n_components=3)").relevance(STANDARD, Y),
        np.average(np.abs(added), axis=0, weights=-np.diff(squares)),
    )


def test_forest_relevance_gives_no_credit_for_splits_that_only_fit_the_bag():
    relevance = resolve("relevance estimator", "random-forest").relevance(STANDARD, Y)
    assert relevance[5:].max() < 3 < relevance[:5].min()  # in standard errors


@pytest.mark.parametrize(
    ("combination", "share", "expected"),
    [
        ("mean", 1, [1, 1, 0.4]),
        ("min", 1, [1, 1, 0.2]),
        ("max", 1, [1, 1, 0.5]),
        ("product", 1, [1, 1, 0.1]),
        ("max", 0.7, [1, 1, 0]),
        ("max", 0.3, [1, 0, 0]),
    ],
)
def test_combining_and_filtering(combination, share, expected):
    estimators = [Given(4, 2, 2), Given(5, 10, 1)]
    assert_allclose(prior_relevance(estimators, combination, share, X[:, :3], Y), expected)


@pytest.mark.parametrize("solver", ["online", "direct"])
def test_filtered_features_are_never_read(solver):
    given = Given(*[5] * 5, *[0.1] * 5)
    model = LerrancoRegressor(20, solver=solver, relevance=given, relevance_share=0.9).fit(X, Y)
    assert np.array_equal(model.predict(X), model.predict(np.where(np.arange(10) < 5, X, 0)))


def test_weighting_features_helps_a_single_map():
    plain, weighted = (
        LocalLinearMap(relevance=relevance, random_state=0).fit(X, Y).diagnostics(*TEST).mse
        for relevance in (None, Given(*[1] * 5, *[0.05] * 5))
    )
    assert weighted < 0.8 * plain


@pytest.mark.parametrize(
    ("choice", "theirs"),
    [
        ("linear", LinearRegression()),
        ("pls(n_components=2)", PLSRegression(2, scale=False)),
        ("nu-svr(C=3, gamma=0.1)", NuSVR(C=3, gamma=0.1)),
        (
            "random-forest(n_estimators=9, min_samples_leaf=12)",
            RandomForestRegressor(9, max_features=1 / 3, min_samples_leaf=12, random_state=0),
        ),
        (
            "bagged-trees(n_estimators=9, min_samples_leaf=12)",
            RandomForestRegressor(9, min_samples_leaf=12, random_state=0),
        ),
    ],
)
def test_reference_learners_predict_as_scikit_learn_does(choice, theirs):
    y, fresh = (Y - Y.mean()) / Y.std(), np.random.default_rng(0).normal(size=(1500, 10))
    restored = resolve("learner", choice.partition("(")[0])
    restored.set_state(resolve("learner", choice).fit(STANDARD, y).get_state())
    assert_allclose(restored.predict(fresh), theirs.fit(STANDARD, y).predict(fresh), atol=2e-3)


def test_the_perceptrons_beat_a_line():
    nets, line = (
        np.mean((resolve("learner", name).fit(X, Y).predict(TEST[0]) - TEST[1]) ** 2)
        for name in ("mlp-ensemble(n_estimators=3)", "linear")
    )
    assert nets < 0.8 * line

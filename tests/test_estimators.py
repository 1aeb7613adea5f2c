import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from regression_sets import radial, splits
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from msensemble import (
    InputError,
    LerrancoRegressor,
    LocalLinearMap,
    MLSIMClassifier,
    MLSIMEnsembleClassifier,
    SOMEnsembleClassifier,
    cross_validated,
    grid_search,
)
from msensemble.learn.estimators import _announce_online_solver
from msensemble.plugin.registry import resolve

QUANTIZERS = ["som", "neural-gas", "growing-neural-gas", "fuzzy-c-means"]

X, Y = make_friedman1(200, 10, noise=1, random_state=0)
TEST_X, TEST_Y = make_friedman1(1000, 10, noise=1, random_state=1)


def error(model):
    return np.mean((model.predict(TEST_X) - TEST_Y) ** 2)


def online(n_estimators=30, **settings):
    return LerrancoRegressor(n_estimators, solver="online", random_state=0, **settings)


@parametrize_with_checks(
    [
        LerrancoRegressor(),
        LerrancoRegressor(solver="online"),
        LocalLinearMap(),
        MLSIMClassifier(),
        MLSIMEnsembleClassifier(),
        SOMEnsembleClassifier(),
    ],
    expected_failed_checks=lambda _: dict.fromkeys(
        [
            "check_sample_weight_equivalence_on_dense_data",
            "check_sample_weight_equivalence_on_sparse_data",
        ],
        "a weight is not a repeated row where rows are drawn at random",
    ),
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"solver": "online", "grid": (2, 6), "max_features": 5, "ncl_strength": 1.0}, 4.1),
        ({"solver": "online", "grid": (2, 6), "max_features": 9, "ncl_strength": 0.0}, 5.4),
        ({}, 1.95),
    ],
)
def test_friedman(settings, most):
    model = LerrancoRegressor(random_state=0, **settings)
    errors = [
        np.mean((model.fit(a, b).predict(x) - y) ** 2) for a, b, x, y in splits("Friedman", 8)
    ]
    assert np.mean(errors) < most


@pytest.mark.parametrize("quantizer", [None, *QUANTIZERS])
def test_the_seed_decides_the_model_and_the_threads_do_not(quantizer):
    one, three, other = (
        LerrancoRegressor(40, quantizer=quantizer, n_jobs=n, random_state=seed).fit(X, Y).predict(X)
        for n, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert np.array_equal(one, three)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize("quantizer", QUANTIZERS)
@pytest.mark.parametrize("start", ["pca", "random"])
def test_every_quantizer_finds_clusters_and_serves_an_ensemble(quantizer, start):
    centres = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
    points = np.repeat(centres, 50, axis=0) + np.random.default_rng(0).normal(0, 0.1, (200, 2))
    choice = f"{quantizer}(start={start})"
    single = LocalLinearMap((2, 4), quantizer=choice, random_state=0).fit(points, points[:, 0])
    prototypes = single.ensemble_.members.prototypes[0]
    assert np.linalg.norm(centres[:, None] - prototypes, axis=2).min(axis=1).max() < 0.3
    assert (
        error(online(quantizer=choice, grid=(3, 5), max_features=9, ncl_strength=0).fit(X, Y)) < 8
    )


@pytest.mark.parametrize("solver", ["online", "direct"])
def test_negative_correlation_trades_members_errors_for_diversity(solver):
    apart, together = (
        LerrancoRegressor(100, solver=solver, ncl_strength=strength, max_features=3, random_state=0)
        .fit(X, Y)
        .diagnostics(TEST_X, TEST_Y)
        for strength in (0.0, 0.95)
    )
    assert together.mse < 0.8 * apart.mse
    assert together.mse_map.mean() > apart.mse_map.mean()
    assert together.div_inter.mean() > apart.div_inter.mean()


@pytest.mark.parametrize(
    "setting", [{"aggregation": "mean"}, {"bootstrap": False}, {"keep_epochs": False}]
)
@pytest.mark.parametrize("solver", ["auto", "direct"])
def test_asking_for_what_the_direct_solver_does_changes_nothing(setting, solver):
    plain = LerrancoRegressor(8, random_state=0).fit(X, Y)
    asked = LerrancoRegressor(8, solver=solver, random_state=0, **setting).fit(X, Y)
    assert np.array_equal(asked.predict(X), plain.predict(X))


def test_a_switch_of_solver_is_announced_once_unless_asked_for(caplog):
    _announce_online_solver.cache_clear()
    asked = online(8, aggregation="mse-map").fit(X, Y)
    assert not caplog.messages
    switched = LerrancoRegressor(8, aggregation="mse-map", random_state=0).fit(X, Y).fit(X, Y)
    (message,) = caplog.messages
    assert message.startswith("aggregation selects the online solver")
    assert np.array_equal(switched.predict(X), asked.predict(X))


@pytest.mark.parametrize(
    ("learner", "method"),
    [
        ("lerranco(n_estimators=8)", "boosted local linear maps (direct solver)"),
        ("lerranco(solver=online)", "negatively correlated local linear maps (online solver)"),
        (
            "lerranco(solver=online, ncl_strength=0)",
            "independently trained local linear maps (online solver)",
        ),
        ("llm", "one local linear map (online solver)"),
        ("mlsim", "one scale invariant map (MLSIM)"),
        ("mlsim-ensemble", "averaged scale invariant maps (MLSIM)"),
    ],
)
def test_a_learner_says_which_method_ran(learner, method):
    assert resolve("learner", learner).fit(X, Y).method == method


def test_the_direct_solver_keeps_what_is_fixed_and_shrinks_noise():
    fixed = LerrancoRegressor(13, max_features=2, grid=(1, 3), ncl_strength=0.7).fit(X, Y)
    assert fixed.ensemble_.members.sizes.tolist() == [[3, 2]] * 13
    assert fixed.ncl_strength_ == pytest.approx(0.7)
    noise = LerrancoRegressor(random_state=0).fit(X, np.random.default_rng(0).normal(size=200))
    assert noise.predict(TEST_X).std() < 0.3
    assert noise.ncl_strength_ < 0.7 < LerrancoRegressor(random_state=0).fit(X, Y).ncl_strength_


def test_copies_of_rows_do_not_make_the_direct_solver_overfit():
    noise = np.random.default_rng(0).normal(size=200)
    model = LerrancoRegressor(random_state=0).fit(np.tile(X, (4, 1)), np.tile(noise, 4))
    assert model.predict(TEST_X).std() < 0.4


def test_units_and_wild_values_do_not_matter_to_the_direct_solver():
    model, wild = LerrancoRegressor(random_state=0), X.copy()
    model.fit(X * 1e-9 + 1e-3, Y * 1e12)
    assert np.mean((model.predict(TEST_X * 1e-9 + 1e-3) / 1e12 - TEST_Y) ** 2) < 2.5
    wild[0] = 1e9
    assert error(model.fit(wild, Y)) < 4
    assert np.abs(model.predict(TEST_X * 1e30)).max() < 100


@pytest.mark.parametrize("solver", ["online", "direct"])
def test_rows_of_no_weight_teach_nothing(solver):
    spoiled, weights = np.where(np.arange(200) % 4, Y, -Y), np.arange(200) % 4 > 0
    model = LerrancoRegressor(solver=solver, random_state=0)
    assert error(model.fit(X, spoiled, weights)) < 7 < error(model.fit(X, spoiled))


@pytest.mark.parametrize("solver", ["online", "direct"])
def test_partial_fit_goes_on_learning(solver):
    model = LerrancoRegressor(solver=solver, random_state=0).partial_fit(X[:60], Y[:60])
    before = error(model)
    assert (
        error(model.partial_fit(*make_friedman1(3000, 10, noise=1, random_state=2))) < 0.8 * before
    )


def test_unlabelled_rows_move_only_the_prototypes():
    far = np.random.default_rng(0).normal(size=(400, 10)) * 0.3 + 3
    plain, placed = (LocalLinearMap(random_state=0).fit(X, Y, None, extra) for extra in (None, far))
    assert (
        plain.ensemble_.members.prototypes.max() < 2 < 6 < placed.ensemble_.members.prototypes.max()
    )
    assert error(placed) < 12


def test_the_bound_on_the_strength_and_divergence():
    online(10, ncl_strength=1.1, n_epochs=1, step_size=(0.01, 0.01)).fit(X, Y)
    with pytest.raises(InputError, match=r"must be below 1\.11111 for 10"):
        online(10, ncl_strength=1.12).fit(X, Y)
    with pytest.raises(InputError, match="must be below 1 for"):
        online(ncl_strength=1, penalty="upsilon(upsilon=0)").fit(X, Y)
    with pytest.raises(InputError, match="diverged"):
        online(ncl_strength=5, penalty="upsilon(upsilon=M)").fit(X, Y)


def test_weaker_penalties_lie_between_none_and_the_usual():
    usual, local, reciprocal = (
        error(online(ncl_strength=0.95, max_features=4, penalty=penalty).fit(X, Y))
        for penalty in ("upsilon", "local", "upsilon(upsilon=1/M)")
    )
    assert usual < local < reciprocal


def test_smoothing_mixes_the_nodes_around_the_winner():
    hard, soft = (LocalLinearMap((1, 3), smoothing=s, random_state=0).fit(X, Y) for s in (0, 0.8))
    scaling, members = hard.ensemble_.scaling, hard.ensemble_.members
    offsets = scaling.rows(X)[:, None, members.subspaces[0]] - members.prototypes[0]
    outputs = members.levels[0] + np.sum(offsets * members.slopes[0], axis=2)
    shares = np.exp(-np.abs(hard.ensemble_.winners(X).T - np.arange(3)) / (2 * 0.8**2))
    expected = np.average(outputs, axis=1, weights=shares) * scaling.target_scale + Y.mean()
    assert_allclose(soft.predict(X), expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"grid": (0, 3)}, "grid is"),
        ({"grid": 6}, "grid is"),
        ({"solver": "exact"}, "no solver 'exact'"),
        ({"solver": "direct", "quantizer": "som"}, "quantizer needs solver='online'"),
        ({"quantizer": "k-means"}, "no quantizer 'k-means'"),
        ({"quantizer": "som(start=zero)"}, "no start 'zero'"),
        ({"quantizer": "fuzzy-c-means(fuzziness=1)"}, "fuzziness must be above 1"),
        ({"n_estimators": 0}, "n_estimators"),
        ({"max_features": 1.5}, "max_features"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        LerrancoRegressor(**settings).fit(X, Y)


def test_pipelines_and_grouped_search():
    groups, pipeline = np.arange(200) // 2, make_pipeline(MinMaxScaler(), online())
    search = grid_search(pipeline, {"lerrancoregressor__ncl_strength": [0, 0.9]}, X, Y, groups, 3)
    assert search.best_params_ == {"lerrancoregressor__ncl_strength": 0.9}
    # Each group is a row and its copy, with noise as the target: only a leak could predict it.
    twins, noise = X[groups], np.random.default_rng(0).normal(size=100)[groups]
    overfitted = LerrancoRegressor(100, ncl_strength=1.0, random_state=0)
    assert np.corrcoef(cross_validated(overfitted, twins, noise, groups, 5), noise)[0, 1] < 0.3
    assert np.corrcoef(cross_validated(overfitted, twins, noise, range(200), 5), noise)[0, 1] > 0.5


@pytest.mark.parametrize("start", ["random", "pca", "chained"])
@pytest.mark.parametrize("p", [1, 2, 2.5])
def test_mlsim_on_simulated_radial_data(start, p):
    model = MLSIMEnsembleClassifier(start=start, p=p, random_state=0)
    assert (
        cross_val_score(model, *radial(0), cv=KFold(3, shuffle=True, random_state=0)).mean() > 0.84
    )


def test_mlsim_ignores_length_and_votes_by_majority():
    points, labels = radial(0)
    model = MLSIMEnsembleClassifier(centre=False, random_state=0).fit(points, labels)
    assert np.array_equal(model.predict(points), model.predict(points * 8))
    votes = model.ensemble_.member_outputs(points).astype(int)
    counts = np.array([np.bincount(column, minlength=6) for column in votes.T])
    assert np.array_equal(counts[np.arange(len(points)), model.predict(points)], counts.max(axis=1))
    som = SOMEnsembleClassifier(centre=False, random_state=0).fit(points, labels)
    assert not np.array_equal(som.predict(points), som.predict(points * 8))


AWKWARD = st.sampled_from([0.0, 1.0, -1.0, 3.5, 1e-300, 1e-20, 1e20, 1e90, 1e200, np.nan, np.inf])
ESTIMATORS = [
    LerrancoRegressor(6),
    *(LerrancoRegressor(17, quantizer=name, n_epochs=3) for name in QUANTIZERS),
    LocalLinearMap((5, 5), quantizer="growing-neural-gas(interval=2, oldest_edge=1)"),
    MLSIMEnsembleClassifier(3, p=3, n_epochs=3),
]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@given(data=st.data())
def test_any_table_gives_finite_predictions_or_a_refusal(estimator, data):
    """Constant columns, copies of rows, and fewer rows than nodes come up by themselves."""
    values = data.draw(st.sampled_from([AWKWARD, AWKWARD.filter(lambda x: x < 1e100)]))
    table = data.draw(
        arrays(float, st.tuples(st.integers(1, 20), st.integers(2, 5)), elements=values)
    )
    rows, model = table[:, 1:], clone(estimator).set_params(random_state=0)
    target = table[:, 0] > 0 if isinstance(model, MLSIMEnsembleClassifier) else table[:, 0]
    if np.all(rows < 1e100) and np.all(target < 1e100):
        assert np.isfinite(model.fit(rows, target).predict(np.vstack([rows, -rows]))).all()
    else:
        with pytest.raises(ValueError, match=r"NaN|infinity|past the limit"):
            model.fit(rows, target)

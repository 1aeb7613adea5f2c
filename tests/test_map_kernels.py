"""Every build of the kernels against the plain reference, and against each other."""

import os
import subprocess
import sys
from copy import deepcopy
from importlib import import_module

import numpy as np
import plain_maps
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1

from msensemble import LerrancoRegressor
from msensemble._core import maps
from msensemble.plugin import grid_steps, principal_axes

N_MEMBERS, N_ROWS, N_NODES, N_DIMS = 19, 40, 7, 3


@pytest.fixture(params=maps.usable_instruction_sets())
def kernels(request):
    return import_module(f"msensemble._core.maps_{request.param}")


@pytest.fixture
def case():
    random = np.random.default_rng(0)
    X = random.normal(size=(N_ROWS, 5)).astype(np.float32)
    subspaces = np.array([random.permutation(5)[:N_DIMS] for _ in range(N_MEMBERS)], np.int32)
    rates = (random.random((N_MEMBERS, N_ROWS)) < 0.7).astype(np.float32)
    start = random.normal(size=(N_MEMBERS, N_NODES, N_DIMS)).astype(np.float32)
    steps = np.tile(grid_steps((1, 7))[1].astype(np.uint8), (N_MEMBERS, 1, 1))
    orders = np.array([random.permutation(N_ROWS) for _ in range(3)], np.int32)
    return (
        X,
        subspaces,
        rates,
        start,
        steps,
        orders,
        np.array([0.3, 0.1, 0.05]),
        np.array([4, 1, 0.3]),
    )


@pytest.mark.parametrize(
    ("rule", "exponent"),
    [
        *(("som", 2), ("neural-gas", 2), ("fuzzy-c-means", 2), ("fuzzy-c-means", 1.6)),
        *(("mlsim", 1), ("mlsim", 2), ("mlsim", 2.7)),
    ],
)
def test_prototype_rules(kernels, case, rule, exponent):
    X, subspaces, rates, start, steps, *schedule = case
    trained, _ = kernels.train_prototypes(rule, *case, exponent, None)
    for m, columns in enumerate(subspaces):
        own = X[:, columns], rates[m], start[m], steps[m]
        assert_allclose(
            trained[m], plain_maps.train_prototypes(rule, *own, *schedule, exponent), atol=2e-4
        )


@pytest.mark.parametrize(
    "rule", ["som", "neural-gas", "growing-neural-gas", "fuzzy-c-means", "mlsim"]
)
def test_a_lone_map_trains_as_it_does_among_others(kernels, case, rule):
    X, subspaces, rates, _, _, *schedule = case
    start = np.random.default_rng(1).normal(size=(N_MEMBERS, 21, N_DIMS)).astype(np.float32)
    by_member = (
        subspaces,
        rates,
        start,
        np.tile(grid_steps((3, 7))[1].astype(np.uint8), (N_MEMBERS, 1, 1)),
    )
    settings = *schedule, 2, (0.05, 3, 9, 0.5, 0.01) if "growing" in rule else None
    together, _ = kernels.train_prototypes(rule, X, *by_member, *settings)
    alone, _ = kernels.train_prototypes(rule, X, *(array[:1] for array in by_member), *settings)
    assert np.array_equal(alone[0], together[0])


def test_growing_gas(kernels, case):
    X, subspaces, rates, start, steps, orders, _, widths = case
    growth = 0.05, 9, 1, 0.5, 0.01
    arrays = X, subspaces, rates, start, steps, orders, np.full(3, 0.2), widths
    trained, edges = kernels.train_prototypes("growing-neural-gas", *arrays, 2, growth)
    in_graph = edges.any(axis=2)
    assert 0.8 < in_graph.mean() < 1  # nodes grew, and some were removed
    for m, columns in enumerate(subspaces):
        plain = plain_maps.grow_gas(
            X[:, columns], rates[m], start[m, :2], N_NODES, orders, 0.2, *growth
        )
        assert_allclose(trained[m, in_graph[m]], plain, atol=1e-4)


@pytest.mark.parametrize("own_topologies", [False, True])
def test_supervised_phase(kernels, case, own_topologies):
    X, subspaces, rates, W, steps, *schedule = case
    steps[1::2] *= 1 + own_topologies
    y, shared = X[:, 0] * X[:, 1], np.random.default_rng(1).random(rates.shape, np.float32)
    front, back = (X, y, subspaces, rates, W, steps), (0.2, shared, 0.5, *schedule)
    trained = kernels.train_outputs(*front, 0 * W[..., 0], 0 * W, *back)
    for ours, plain in zip(trained, plain_maps.train_outputs(*front, *back), strict=True):
        assert_allclose(ours, plain, atol=1e-4)


def test_direct_solver_takes_the_best_candidate_and_solves_it(kernels):
    random = np.random.default_rng(0)
    columns, weights = (
        random.normal(size=(4, 304)).astype(np.float32),
        random.random(288, np.float32),
    )
    target = np.sin(columns[1]) + columns[3]
    subspaces = np.array([[[0, 2, 1], [3, 1, 0], [2, 0, 3]]], np.int32)
    sizes, seeds = (
        np.full((1, 3, 2), (4, 2), np.int32),
        np.tile(np.arange(5, dtype=np.int32), (1, 3, 1)),
    )
    residual, softness = target.copy(), np.full((1, 3), 0.8, np.float32)
    chosen, _, prototypes, levels, slopes = kernels.solve_members(
        columns,
        residual,
        weights,
        np.zeros(1, np.int32),
        64,
        subspaces,
        sizes,
        seeds,
        softness,
        0.5,
        3,
        2,
        0,
    )
    X = columns[[3, 1]].T
    plain = plain_maps.solve_member(X[:288], target[:288], weights, X[:4], 0.8, 3, 2)
    assert chosen == [1]
    assert np.array_equal(prototypes[0, :4, :2], X[:4])
    assert_allclose(levels[0, :4], plain[0], atol=1e-4)
    assert_allclose(slopes[0, :4, :2], plain[1], atol=1e-4)
    views = (plain_maps.node_outputs(x, X[:4], *plain) for x in X)
    fitted = np.array([plain_maps.gates(distances, 0.8) @ outputs for distances, outputs in views])
    assert_allclose(residual, target - 0.5 * fitted, atol=1e-4)


@pytest.mark.parametrize("solver", ["online", "direct"])
def test_prediction_whatever_the_batch(solver):
    X, y = make_friedman1(250, 6, random_state=0)
    ensemble = LerrancoRegressor(9, solver=solver, random_state=0).fit(X[:100], y[:100]).ensemble_
    X[-5:] *= 3  # past the training range
    batch = ensemble.predict(X)
    assert_allclose(batch, plain_maps.predict(ensemble, X), atol=1e-3)
    assert np.array_equal(batch, [ensemble.predict(row[None])[0] for row in X])
    assert np.array_equal(np.tile(batch, 40), ensemble.predict(np.tile(X, (40, 1)), n_jobs=2))


@pytest.mark.parametrize("solver", ["online", "direct"])
@pytest.mark.parametrize("of_slopes", [False, True])
def test_permutation_losses(kernels, solver, of_slopes):
    X, y = make_friedman1(50, 6, random_state=0)
    ensemble = LerrancoRegressor(5, solver=solver, random_state=0).fit(X, y).ensemble_
    members, Z, t = ensemble.members, ensemble.scaling.rows(X), ensemble.scaling.targets(y)
    random = np.random.default_rng(0)
    judged, shifts = random.random((5, 50)) < 0.5, random.random((5, 1))
    compiled, columns = kernels.Members(*vars(members).values()), ensemble.scaling.columns(X)
    losses = kernels.permutation_losses(
        compiled, columns, t, judged.view(np.uint8), shifts, of_slopes, 1
    )

    def error(members, m, rows):
        return np.mean(
            (t[judged[m]] - [plain_maps.member_output(members, m, z) for z in rows]) ** 2
        )

    for m, (nodes, dims) in enumerate(members.sizes):
        for k in range(dims):
            changed, rows = deepcopy(members), Z[judged[m]]
            moved = changed.slopes[m, :nodes, k] if of_slopes else rows[:, members.subspaces[m, k]]
            moved[:] = np.roll(moved, -int(shifts[m, 0] * len(moved)))
            rise = error(changed, m, rows) - error(members, m, Z[judged[m]])
            assert losses[m, k] == pytest.approx(rise, rel=1e-3, abs=1e-3)


@pytest.mark.skipif("avx512" not in maps.usable_instruction_sets(), reason="needs AVX-512")
def test_both_vector_widths_give_the_same_models():
    program = """
import hashlib, msensemble as m
from sklearn.datasets import make_friedman1
X, y = make_friedman1(150, 7, noise=1, random_state=0)
for quantizer in None, "som", "neural-gas", "growing-neural-gas", "fuzzy-c-means":
    model = m.LerrancoRegressor(21, quantizer=quantizer, random_state=0).fit(X, y)
    print(hashlib.sha256(model.predict(X).tobytes()).hexdigest())
"""
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", program],
            env={**os.environ, "MSENSEMBLE_SIMD": name},
            stdout=subprocess.PIPE,
        )
        for name in ("avx2", "avx512")
    ]
    (output,) = {run.communicate()[0] for run in runs}
    assert len(set(output.split())) == 5


def test_principal_axes():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
    (axes,) = principal_axes((turn * [9, 4, 2, 1, 0] @ turn.T)[None])
    assert_allclose(np.abs(axes @ turn), [[3, 0, 0, 0, 0], [0, 2, 0, 0, 0]], atol=1e-6)


def test_rows_too_many_to_keep_gathered_train_alike(case):
    X, subspaces, rates, W, steps, orders, *schedule = case
    # Rows of rate 0 change nothing, and so many of them take the views out of the cache.
    n = 400_000
    many = np.vstack([X, np.zeros((n, 5), np.float32)]), np.pad(rates, ((0, 0), (0, n)))
    order = np.hstack([orders, np.tile(np.arange(n, dtype=np.int32) + N_ROWS, (3, 1))])
    few, lots = (
        maps.train_outputs(
            x,
            x[:, 0].copy(),
            subspaces,
            r,
            W,
            steps,
            0 * W[..., 0],
            0 * W,
            0.5,
            r,
            0.5,
            o,
            *schedule,
        )
        for x, r, o in ((X, rates, orders), (*many, order))
    )
    assert np.array_equal(few[1], lots[1])


@pytest.mark.parametrize("n_features", [3, 16, 37])
def test_a_line_adds_to_the_maps_in_any_batch_and_precision(kernels, n_features):
    random = np.random.default_rng(0)
    X, line = random.normal(size=(150, n_features)).astype("f4"), random.normal(size=n_features)
    fitted = LerrancoRegressor(4, random_state=0).fit(X, X[:, 0] ** 2).ensemble_
    scaling = fitted.scaling
    space = kernels.FeatureSpace(*list(vars(scaling).values())[:4])
    units = scaling.target_scale.item(), scaling.target_mean.item()
    ensemble = kernels.Ensemble(
        kernels.Members(*vars(fitted.members).values()), space, *units, line
    )

    def predicted(rows):
        return ensemble.predict(rows).tolist()

    expected = fitted.member_outputs(X).mean(axis=0) + X @ line
    assert_allclose(predicted(X), expected, atol=1e-5)
    assert predicted(X) == predicted(X.astype(float)) == [predicted(row[None])[0] for row in X]


@pytest.mark.parametrize("n_sums", [5, 21, 110])
def test_bond_sums_and_their_steps(kernels, n_sums):
    random = np.random.default_rng(0)
    bonds = random.uniform(1, 2, size=(4, 4, n_sums)).astype("f4")
    residues, starts = random.integers(1, 4, 50, np.uint8), np.arange(20)
    ends = starts + random.integers(1, 30, 20)
    # Neighbours, with the divisor in their midst.
    steps = np.array([(kernels.OPERATIONS.index("divide"), at, 2, 1) for at in range(5)], "f4")
    table = kernels.BondFeatures(bonds, np.zeros((0, 4, 0), "f4"), steps, None)
    for row, start, end in zip(table.of_spans(residues, starts, ends), starts, ends, strict=True):
        letters = [0, *residues[start:end], 0]
        expected = bonds[letters[:-1], letters[1:]].sum(axis=0)
        for column in range(5):
            expected[column] /= 1 + expected[2]
        assert_allclose(row, expected, rtol=1e-5)

import numpy as np
import pytest
from msensemble_plugins.scorers import weighted_poisson_tail

from msensemble.search.statistics import (
    BestHits,
    ChanceScores,
    error_probabilities,
    judge,
    q_values,
)


@pytest.mark.parametrize("scale", [0.7, 1.0, 1.5])
def test_expect_values_keep_their_promise_on_exponential_scores(scale):
    searches = np.random.default_rng(0).exponential(scale, (3000, 33, 24))
    expect = np.array([ChanceScores.fit(s[1:].ravel(), 32).expect(s[0]) for s in searches])
    for promise in 0.01, 0.1, 1:
        assert 0.5 < (expect <= promise).sum() / len(searches) / promise < 2


def test_a_better_score_never_has_a_worse_expect_value():
    decoys = np.random.default_rng(0).exponential(size=100)
    for scores in decoys, decoys[:3], decoys[:0]:
        expect = ChanceScores.fit(scores, 4).expect(np.linspace(-5, 50, 200))
        assert (np.diff(expect) <= 0).all()
        assert (expect > 0).all()


def test_q_values_hold_the_share_of_false_hits():
    random, is_false = np.random.default_rng(0), np.arange(200) < 100
    shares = []
    for _ in range(300):
        accepted = q_values(random.exponential(np.where(is_false, 1, 0.002))) <= 0.02
        shares.append(is_false[accepted].mean())
    assert 0.012 < np.mean(shares) < 0.025


def test_a_lone_hit_has_its_p_value_and_a_doubtful_one_is_not_carried():
    assert q_values(np.array([0.003])) == pytest.approx(0.003, rel=0.01)
    assert q_values(np.array([1e-9] * 500 + [0.2]))[-1] > 0.1


def test_the_saddle_point_tail_agrees_with_sampling():
    weights, means = np.linspace(0.7, 3, 12), np.linspace(0.3, 0.05, 12)
    totals = np.random.default_rng(0).poisson(means, (300_000, 12)) @ weights
    levels = np.array([6.0, 10.0, 14.0])
    tails = weighted_poisson_tail(levels, np.tile(weights, (3, 1)), np.tile(means, (3, 1)))
    assert tails == pytest.approx(np.log((totals[:, None] >= levels).mean(axis=0)), abs=0.4)


def judged(expect, sample, protein):
    spot = np.arange(len(expect))
    return judge(BestHits(spot, np.array(sample), np.array(protein), np.array(expect), spot < 0))


def test_replicates_do_not_carry_each_other():
    apart, _ = judged([0.03] * 8, range(8), range(8))
    assert (apart < 0.01).all()
    for sample, protein in ([0] * 8, range(8)), (range(8), [0] * 8):
        q, _ = judged([0.03] * 8, sample, protein)
        assert (q > 0.029).all()


def test_a_doubtful_hit_among_good_ones_has_its_own_chance_of_being_wrong():
    expect = np.append(np.geomspace(1e-12, 1e-4, 200), 0.03)
    q, odds = judged(expect, range(201), range(201))
    wrong = error_probabilities(odds, np.zeros(201), np.ones(201, bool))
    assert q[-1] < 0.001 < 0.01 < wrong[-1]
    assert wrong[0] < 1e-8


def test_error_probabilities_add_up_to_the_false_hits():
    random = np.random.default_rng(0)
    chance = random.exponential(size=4000)
    true = np.where(random.random(4000) < 0.7, 20 * np.exp(-random.exponential(8, 4000)), np.inf)
    expect = np.minimum(chance, true)
    _, odds = judged(expect, range(4000), range(4000))
    wrong, is_close = 1 / (1 + odds), expect < 0.2
    assert wrong[is_close].sum() == pytest.approx((chance < true)[is_close].sum(), rel=0.25)


def test_two_equal_hits_cannot_both_be_right():
    wrong = error_probabilities(np.full(3, 1e6), np.array([30, 30, 5.0]), np.arange(3) == 0)
    assert wrong == pytest.approx([0.5, 0.5, 1], abs=1e-4)


def test_the_luckiest_copy_is_judged_like_the_others_but_a_stronger_spot_is_not():
    q, _ = judged([1e-5, 0.006, 0.012, 0.014, 0.02, 0.022], [0] * 6, [7] * 6)
    assert (q <= 0.01).tolist() == [True] + [False] * 5

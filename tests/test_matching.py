"""The matching kernels against plain NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from msensemble._core import matching

seeds = st.integers(0, 10_000)


def test_errors_follow_students_t():
    errors, scales = np.linspace(-80, 80, 9), np.linspace(2, 30, 9)
    assert matching.error_density(errors, scales) == pytest.approx(
        stats.t.pdf(errors, 5, 0, scales)
    )


@given(seeds, st.integers(1, 40), st.integers(1, 12), st.integers(1, 20), st.integers(1, 3000))
def test_the_shortlist_holds_the_likeliest_proteins_and_all_their_hits(
    seed, n_proteins, n_peaks, length, room
):
    random = np.random.default_rng(seed)
    form_mz = np.sort(random.uniform(1000, 1020, 2000)).astype(np.float32)
    form_protein = random.integers(n_proteins, size=2000, dtype=np.int32)
    share = random.lognormal(-3, 1, 2000).astype(np.float32)
    allowed = (random.random(n_proteins) < 0.8).view(np.uint8)
    peak_mz = np.sort(random.uniform(999, 1021, (3, n_peaks)))
    scales, gains = random.lognormal(-3, 1.5, n_peaks), random.uniform(0.01, 0.3, n_peaks)
    first, last = (form_mz.searchsorted(peak_mz + side * scales) for side in (-4, 4))

    listed, *hits = matching.shortlist(
        form_mz, form_protein, share, allowed, peak_mz, first, last, scales, gains, length, room
    )

    expected = []
    for row, centres in enumerate(peak_mz):
        own, scores = [[] for _ in range(n_proteins)], np.zeros(n_proteins)
        for peak, centre in enumerate(centres):
            near = np.arange(first[row, peak], last[row, peak])
            density = stats.t.pdf(form_mz[near], 5, centre, scales[peak])
            np.add.at(scores, form_protein[near], np.log1p(gains[peak] * share[near] * density))
            for form in near:
                own[form_protein[form]].append((peak, form))
        chosen = listed[row][listed[row] >= 0]
        assert len(set(chosen)) == len(chosen)
        assert allowed[chosen].all()
        best = np.sort(scores[(scores > 0) & (allowed > 0)])[-length:]
        assert np.sort(scores[chosen]) == pytest.approx(best, rel=0.01)
        for place, protein in enumerate(listed[row], row * length):
            expected += [(place, *hit) for hit in own[protein] if protein >= 0]
    assert list(zip(*hits, strict=True)) == expected


@given(seeds)
def test_a_fitted_line_and_its_cost_agree_with_a_grid_over_all_lines(seed):
    random = np.random.default_rng(seed)
    x, scale, widths = np.linspace(-0.8, 1.5, 20), np.full(20, 8.0), np.array([100.0, 25.0])
    offset, slope = random.uniform(-1.5, 1.5, 2) * widths
    peak = np.sort(np.append(np.arange(20), random.integers(20, size=6)))
    is_true = np.diff(peak, prepend=-1) > 0
    true_errors = random.normal(offset + slope * x[peak], 6)
    error = np.where(is_true, true_errors, random.uniform(-400, 400, len(peak)))
    weight = random.uniform(300, 3000, len(peak))

    lines, fits, costs = matching.fit_lines(
        np.array([0, len(peak)]), peak, error, weight, x, scale, np.diag(widths**2)
    )

    def log_likelihood(line):
        residual = error - line[..., :1] - line[..., 1:] * x[peak]
        terms = weight * stats.t.pdf(residual, 5, 0, 8)
        return np.log1p(np.add.reduceat(terms, np.flatnonzero(is_true), axis=-1)).sum(axis=-1)

    steps = np.arange(-20.0, 21.0)
    grid = np.stack(np.meshgrid(offset + steps, slope + steps), axis=-1).reshape(-1, 2)
    posterior = log_likelihood(grid) + stats.norm.logpdf(grid, 0, widths).sum(axis=1)
    assert lines[1, :2] == pytest.approx(grid[posterior.argmax()], abs=2)
    assert fits[1] == pytest.approx(log_likelihood(lines[1, :2]))
    assert fits[1] - costs[1] == pytest.approx(special.logsumexp(posterior), abs=0.5)
    assert lines[0].tolist() == [0, 0, widths[0] ** 2, 0, widths[1] ** 2]


@given(seeds, st.integers(1, 300))
def test_spans_agree_with_a_binary_search(seed, n_forms):
    random = np.random.default_rng(seed)
    mz = np.sort(random.integers(160, 400, n_forms) / 32).astype(np.float32)
    edges = np.arange(int(mz[-1] * 4) + 1) / 4
    limits = random.integers(-50, 500, (2, 40)) / 32
    found = matching.spans(mz, np.append(mz.searchsorted(edges), n_forms), 4, *limits)
    np.testing.assert_array_equal(found, mz.searchsorted(limits, "right"))


@given(seeds)
def test_forms_are_tallied_and_their_satellites_found(seed):
    random = np.random.default_rng(seed)
    mz, odds = random.uniform(990, 1060, 60), random.lognormal(-2, 1.5, 60).astype(np.float32)
    kind, by_kind, by_mz = (
        random.integers(2, size=60, dtype=np.uint8),
        np.array([0, -1.0]),
        random.normal(size=42),
    )
    grid, shifts, rates = np.linspace(-15, 9, 25), np.array([14.0, -17.0]), random.random((2, 2))
    peaks = np.sort(random.uniform(1000, 1050, 80)) + np.array([[0], [5.0]])
    first, last, noise = np.array([0, 30]), np.array([30, 60]), np.full(80, 20.0)
    tally, load, density = matching.weigh_forms(
        first,
        last,
        mz,
        odds,
        kind,
        0.7,
        by_kind,
        by_mz,
        25.0,
        grid,
        shifts,
        rates,
        0.1,
        peaks,
        noise,
    )
    log_odds = 0.7 * np.log(odds) + by_kind[kind] + by_mz[np.minimum(mz // 25, 41).astype(int)]
    assert tally @ grid == pytest.approx(log_odds.reshape(2, 30).sum(axis=1), abs=1e-3)
    weight = ((log_odds > np.log(0.1)) * special.expit(log_odds))[:, None] * rates[kind]
    assert load == pytest.approx(weight.reshape(2, -1).sum(axis=1), rel=1e-5)
    masses = (mz[:, None] + shifts).reshape(2, 1, -1)
    densities = stats.t.pdf(1e6 * (peaks[..., None] / masses - 1), 5, 0, 20)
    assert density == pytest.approx((densities * weight.reshape(2, 1, -1)).sum(axis=2), abs=1e-7)


def test_a_scan_finds_a_protein_that_one_wide_window_ranks_second():
    peaks = np.array([[1000.0, 1500.0, 2000.0, 2500.0]])
    aligned, scattered = (
        peaks[0] * (1 + 100e-6),
        peaks[0] * (1 + 1e-6 * np.array([-80, 70, -50, 0])),
    )
    order = np.argsort(np.append(aligned, scattered))
    mz = np.append(aligned, scattered)[order].astype(np.float32)
    owner, share = (order // 4).astype(np.int32), np.full(8, 0.1, np.float32)
    first, last = mz.searchsorted(peaks - 1), mz.searchsorted(peaks + 1)

    def best(ppm, **scan):
        arrays = mz, owner, share, np.ones(2, np.uint8), peaks, first, last
        return matching.shortlist(*arrays, 1e-6 * ppm * peaks[0], np.full(4, 10.0), 1, 20, **scan)[
            0
        ]

    factors = 1 + 1e-6 * np.arange(-150, 151, 10.0)
    assert best(100).item() == 1
    assert best(8, factors=factors, priors=np.full(31, 1 / 31)).item() == 0

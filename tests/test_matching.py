"""The matching kernels against plain NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from msensemble._core import matching

ABUNDANCES = np.array([0.15, 0.5, 1.5])
seeds = st.integers(0, 10_000)


def test_errors_follow_students_t():
    errors, scales = np.linspace(-80, 80, 9), np.linspace(2, 30, 9)
    assert matching.error_density(errors, scales) == pytest.approx(
        stats.t.pdf(errors, 5, 0, scales)
    )


@given(seeds, st.integers(1, 40), st.integers(1, 12), st.integers(1, 20))
def test_the_shortlist_holds_the_likeliest_proteins_and_all_their_hits(
    seed, n_proteins, n_peaks, length
):
    random = np.random.default_rng(seed)
    form_mz = np.sort(random.uniform(1000, 1020, 400)).astype(np.float32)
    form_protein = random.integers(n_proteins, size=400, dtype=np.int32)
    odds = random.lognormal(-1, 1, 400).astype(np.float32)
    none_seen = -random.uniform(0, 5, (n_proteins, 3)).astype(np.float32)
    none_seen[random.random(n_proteins) < 0.2] = -np.inf  # filtered out
    peak_mz = np.sort(random.uniform(999, 1021, (3, n_peaks)))
    scales, chance = random.uniform(0.01, 0.1, n_peaks), random.uniform(0.1, 1, n_peaks)
    first, last = (form_mz.searchsorted(peak_mz + side * scales) for side in (-4, 4))

    listed, _, n_hits, peak, form = matching.shortlist(
        *(form_mz, form_protein, odds, none_seen, ABUNDANCES),
        *(peak_mz, first, last, scales, chance, length),
    )

    hits = iter(zip(peak.tolist(), form.tolist(), strict=True))
    for row, centres in enumerate(peak_mz):
        expected = {protein: [] for protein in range(n_proteins)}
        scores = none_seen.astype(float)
        for at, centre in enumerate(centres):
            near = np.arange(first[row, at], last[row, at])
            ratios = odds[near] * stats.t.pdf(form_mz[near], 5, centre, scales[at]) / chance[at]
            for hit, ratio in zip(near, ratios, strict=True):
                expected[form_protein[hit]].append((at, hit))
                scores[form_protein[hit]] += np.log1p(ABUNDANCES * ratio)
        best = scores.max(axis=1)
        eligible = {p for p in expected if len(expected[p]) > 1 and np.isfinite(best[p])}
        chosen = listed[row][listed[row] >= 0].tolist()
        assert len(set(chosen) & eligible) == len(chosen) == min(length, len(eligible))
        # The kernel's logarithm is rough.
        assert all(best[p] < best[chosen].min() + 0.1 for p in eligible - set(chosen))
        for protein, count in zip(listed[row], n_hits[row], strict=True):
            assert [next(hits) for _ in range(count)] == expected.get(protein, [])
    assert next(hits, None) is None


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

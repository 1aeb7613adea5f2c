"""The matching kernels against plain NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from msensemble._core import matching
from msensemble.calibration.chance import chance_density

seeds = st.integers(0, 10_000)


def test_errors_follow_students_t():
    errors, scales = np.linspace(-80, 80, 9), np.linspace(2, 30, 9)
    assert matching.error_density(errors, scales) == pytest.approx(
        stats.t.pdf(errors, 5, 0, scales)
    )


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


def plain_comb(mz, uncertainty):
    sd = np.hypot(0.028 + 2.4e-5 * mz, 1e-6 * uncertainty * mz)
    off_centre = mz - 1.000495 * np.rint(mz / 1.000495)
    return 0.12 + 0.88 * np.where(sd**2 < 0.1, stats.norm.pdf(off_centre, 0, sd), 1)


@given(seeds, st.integers(1, 200), st.booleans())
def test_chance_is_a_broad_envelope_times_the_comb_of_peptide_masses(seed, n_peaks, is_average):
    random = np.random.default_rng(seed)
    mz, spread = np.sort(random.uniform(500, 5000, n_peaks)), random.lognormal(3, 1.5, n_peaks)
    envelope = random.uniform(0, 1e-3, n_peaks)
    own = stats.norm.pdf(mz[:, None], mz[:: n_peaks // 64 + 1], 200).mean(axis=1).clip(1e-5)
    for_each_ppm = 1e-6 * mz * (1 if is_average else plain_comb(mz, spread))
    assert chance_density(mz, spread, is_average) == pytest.approx(for_each_ppm * own, rel=1e-3)
    assert chance_density(mz, spread, is_average, envelope) == pytest.approx(
        for_each_ppm * (0.2 * own + 0.8 * envelope), rel=1e-3
    )


def test_chance_takes_one_spread_for_all_peaks_but_no_other_length():
    mz = np.array([900, 1500, 2100], np.float32)
    assert chance_density(mz, 10, False).tolist() == chance_density(mz, [10] * 3, False).tolist()
    with pytest.raises(ValueError, match="broadcast"):
        chance_density(mz, np.ones(2), False)


@given(seeds)
def test_the_comb_is_multiplied_over_the_peaks_at_each_offset(seed):
    mz, spread = np.random.default_rng(seed).uniform([[700], [0]], [[4000], [60]], (2, 80))
    factors = 1 + 1e-6 * np.arange(-30, 31, 10)
    plain = np.log(plain_comb(np.outer(factors, mz), spread)).sum(axis=1)
    assert np.log(matching.comb_product(mz, spread, factors)) == pytest.approx(plain, abs=0.01)


@given(seeds, st.integers(1, 60))
def test_a_peak_one_modification_from_another_is_likelier_by_chance(seed, n_peaks):
    random = np.random.default_rng(seed)
    mz, noise = np.sort(random.uniform(1000, 1060, n_peaks)), random.uniform(5, 200, n_peaks)
    shifts, shares = np.array([16.0, -17.0]), np.array([0.06, 0.01])
    distances = np.abs(mz[:, None, None] - shifts[:, None] - mz).min(axis=2)
    plain = stats.t.pdf(1e6 * distances / mz[:, None], 5, 0, noise[:, None]) @ shares / n_peaks
    assert matching.satellite_density(mz, noise, shifts, shares) == pytest.approx(plain)

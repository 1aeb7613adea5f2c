"""The lookup finds the same pairs as comparing everything with everything."""

import numpy as np
import pytest

from msensemble.plugin import PeakLookup


@pytest.mark.parametrize(("n_peaks", "most_ppm"), [(0, 50), (1, 1e5), (400, 300), (400, 3e5)])
def test_all_pairs_are_found_and_no_others(n_peaks, most_ppm):
    random = np.random.default_rng(n_peaks)
    spot, mz = random.choice([0, 1, 3], n_peaks), random.uniform(700, 1000, n_peaks).round(1)
    sought_spot, sought = random.integers(-1, 6, 900), random.uniform(600, 1100, 900)
    sought[:3] = np.nan, np.inf, -5
    ppm, where = random.uniform(0, most_ppm, 6), random.random(900) < 0.8
    where[1] = False

    rows, peaks = PeakLookup(spot, mz).near(sought_spot, sought, ppm, where)

    is_near = np.abs(mz - sought[:, None]) <= (1e-6 * ppm[sought_spot] * sought)[:, None]
    expected = np.argwhere(is_near & (spot == sought_spot[:, None]) & where[:, None])
    assert sorted(zip(rows, peaks, strict=True)) == list(map(tuple, expected))
    assert (np.diff(rows) >= 0).all()


@pytest.mark.parametrize(("spot", "mz"), [([-1], [900.0]), ([0], [np.nan]), ([0, 1], [900.0])])
def test_faulty_peaks_are_refused(spot, mz):
    with pytest.raises(ValueError, match="needs a spot"):
        PeakLookup(np.array(spot), np.array(mz))

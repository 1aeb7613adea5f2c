"""A stacked calibration gives what its members give one by one."""

import numpy as np
import pytest

from msensemble.calibration.mass_error import FLAT, Calibration, Curve
from msensemble.plugin import stacked_calibration


@pytest.mark.parametrize("method", ["correct", "noise_at", "spread"])
@pytest.mark.parametrize("counts", [[], [4], [3, 0, 5, 1, 2]])
def test_each_list_gets_its_own_calibration(method, counts):
    random = np.random.default_rng(0)
    bent = Curve(np.array([800.0, 1500, 3000]), np.array([20.0, -5, 40]))
    calibrations = [
        Calibration(
            line=random.normal(0, 50, 2),
            covariance=np.cov(random.normal(0, 5, (2, 9))),
            noise=random.uniform(5, 30),
            curve=curve,
            noise_growth=random.random(),
            ion_shift=random.random(),
        )
        for curve in [bent, bent, FLAT, bent, bent][: len(counts)]
    ]
    lists = [random.uniform(700, 4000, count) for count in counts]

    together = getattr(stacked_calibration(calibrations, counts), method)
    singly = [getattr(own, method)(mz) for own, mz in zip(calibrations, lists, strict=True)]

    np.testing.assert_allclose(together(np.hstack([[], *lists])), np.hstack([[], *singly]), 1e-14)

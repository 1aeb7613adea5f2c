"""Assigns the peaks of linear-mode lists to the peptides of proteins that are known to be there.

Only masses and the rules of digestion are used. No intensity model has a say, so the labels favour
none.
"""

from itertools import product

import numpy as np
import pandas as pd

from msensemble.arrays import Floats, nearest

# The mass error is a parabola through its values at three m/z.
KNOTS = (800.0, 2000.0, 3500.0)
TRIED_ERRORS = np.arange(-2000, 2001, 125) * 1e-6
BEND_SD = 400e-6  # of the change in error from one knot to the next
SEARCH_SD = 150e-6  # of a peak about the parabola, while that is sought
TOLERANCE = 300e-6  # about 2.5 standard deviations, once it is fitted
# Rough shares of peptides that show, by missed cleavages and for each oxidised methionine.
SHARE_SEEN = np.array([0.5, 0.15, 0.03])
SHARE_PER_OXIDATION = 0.4
SURE_SHARE = 0.8  # of the odds of all forms near a peak, and of chance
STRAY_SHARE = 0.5  # of peaks, which belong to no form
ENVELOPE_WIDTH = 1.5e-3  # of m/z; a peak this near hides a form
FEWEST_MATCHES = 5


def form_shares(forms: pd.DataFrame) -> Floats:
    return SHARE_SEEN[forms.missed_cleavages] * SHARE_PER_OXIDATION ** forms.oxidations.to_numpy()


def odds_against_chance(mz: Floats, forms: pd.DataFrame, n_peaks: int) -> Floats:
    """That a peak at each m/z is each form, of shape (m/z, forms)."""
    sd = SEARCH_SD * mz[:, None]
    density = np.exp(-0.5 * ((mz[:, None] - forms.mz.to_numpy()) / sd) ** 2) / (2.5066 * sd)
    strays_per_da = STRAY_SHARE * n_peaks / (KNOTS[-1] - KNOTS[0])
    return form_shares(forms) * density / strays_per_da


def calibrated(mz: Floats, forms: pd.DataFrame) -> Floats:
    """With the likeliest parabola of a grid, refined by least squares."""
    axis = np.geomspace(0.99 * mz[0], 1.01 * mz[-1], 20_000)
    gain = np.log1p(odds_against_chance(axis, forms, len(mz)).sum(axis=1))
    basis = np.vander(mz / 1000, 3) @ np.linalg.inv(np.vander(np.array(KNOTS) / 1000, 3))
    at_knots = np.array(list(product(TRIED_ERRORS, repeat=3)))
    tried = mz * (1 - at_knots @ basis.T)
    bend = (np.diff(at_knots) ** 2).sum(axis=1) / (2 * BEND_SD**2)
    best = tried[(np.interp(tried, axis, gain).sum(axis=1) - bend).argmax()]
    for _ in range(3):
        odds = odds_against_chance(best, forms, len(mz))
        sureness = odds.max(axis=1) / (1 + odds.sum(axis=1))
        error = 1 - forms.mz.to_numpy()[odds.argmax(axis=1)] / mz
        curve, *_ = np.linalg.lstsq(basis * sureness[:, None], error * sureness)
        best = mz * (1 - basis @ curve)
    return best


def label_forms(mz: Floats, intensity: Floats, forms: pd.DataFrame) -> pd.DataFrame:
    """The forms that a list surely shows or surely lacks.

    Args:
        mz: The list's calibrated average masses, rising.
        intensity: Of each peak.
        forms: The columns `mz`, `missed_cleavages` and `oxidations` for each form of the proteins.

    Returns:
        Rows of `forms` with their `intensity` and relative `error`, NaN if unseen. Forms that share
        a peak, lie under another's envelope or are outside the list's range are left out.
    """
    odds = odds_against_chance(mz, forms, len(mz))
    form = odds.argmax(axis=1)
    error = mz / forms.mz.to_numpy()[form] - 1
    is_sure = odds.max(axis=1) > SURE_SHARE * (1 + odds.sum(axis=1))
    is_sure &= np.abs(error) < TOLERANCE
    seen = forms.iloc[form[is_sure]].assign(intensity=intensity[is_sure], error=error[is_sure])
    seen = seen[~seen.index.duplicated(keep=False)]
    if len(seen) < FEWEST_MATCHES:
        return seen[:0]
    expected = forms.mz.to_numpy()
    is_clear = np.abs(mz[nearest(mz, expected)] / expected - 1) > ENVELOPE_WIDTH
    return pd.concat([seen, forms[is_clear & forms.mz.between(mz[0], mz[-1])]])

"""An index as one search sees it: filtered, and ready to give candidates for peak lists.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, Ints
from ..calibration.chance import SATELLITE_SHARE, chance_density, satellite_density
from ..calibration.mass_error import WINDOW, Calibration, lever, relative_noise
from ..peptides.chemistry import find_modification
from ..spectra.spectrum import PeakList
from .candidates import Candidates
from .filters import allowed_proteins
from .index import ENVELOPE_STEP, LOG_ODDS_GRID, PeptideIndex, cautious_odds
from .response import Response
from .satellites import SHIFTS
from .settings import Settings

ABUNDANCES = np.array([0.15, 0.5, 1.5])  # factors on the odds, for fitting a candidate's line
LOG_UNSEEN = -np.log1p(np.outer(cautious_odds(np.exp(LOG_ODDS_GRID)), ABUNDANCES)).astype(
    np.float32
)
# The first pass is sharpest for a protein with this many peaks, plus this share of the list.
LEAST_OWN_PEAKS, OWN_PEAK_SHARE = 4.0, 0.1
N_CANDIDATES = 14  # for the peak list, and for each decoy
# The looser the calibration, the less the first pass knows, so it keeps more: by this factor for
# a perfect one, and never by more than the second.
LEAST_SURPLUS, MOST_SURPLUS = 2, 20
FEWEST_MATCHED_PEAKS = 2
# An offset that is in doubt by more than this many times the rest of the error is scanned, in steps
# of so many times that rest, over so many standard deviations either way.
SCAN_FROM, SCAN_STEP, SCAN_REACH, MOST_SCAN_STEPS = 1.5, 1.5, 3.0, 12
ENVELOPE_BLUR = 100.0  # Da
ROUNDING = 0.1  # ppm, between the index's single-precision masses and those reported


class Scan(NamedTuple):
    """The offsets that the first pass tries, in ppm, and each peak's error scale at any one."""

    offsets: Floats
    priors: Floats
    spread: Floats

    @classmethod
    def over(cls, calibration: Calibration, spread: Floats) -> Self:
        doubt = calibration.offset_sd
        rest = np.sqrt(np.maximum(spread**2 - doubt**2, calibration.noise**2 / 4))
        if doubt < SCAN_FROM * rest.mean():
            return cls(np.zeros(1), np.ones(1), spread)
        step = max(SCAN_STEP * rest.mean(), SCAN_REACH * doubt / MOST_SCAN_STEPS)
        n_steps = int(SCAN_REACH * doubt / step)
        offsets = step * np.arange(-n_steps, n_steps + 1)
        priors = np.exp(-0.5 * (offsets / doubt) ** 2)
        return cls(offsets, priors / priors.sum(), np.hypot(rest, step / np.sqrt(12)))


class RoughMatches(NamedTuple):
    """What the first pass finds, before any candidate has a calibration of its own."""

    protein: Ints  # for each place on the lists of all shifts; -1 for a spare one
    place: Ints  # of each match
    peak: Ints
    form: Ints
    error: Floats


@dataclass(frozen=True)
class Shortlist:
    candidates: Candidates
    shift: Ints  # for each candidate, which of the shifts found it
    lines: Floats  # its calibration, as `Calibration.refined` takes it
    evidence: Floats  # roughly its log likelihood ratio


class Database:
    def __init__(self, index: PeptideIndex, settings: Settings) -> None:
        self.index = index
        self.average_masses = settings.digestion.average_masses
        self.response: Response | None = None
        self.tolerance = np.inf  # ppm
        self.allowed = allowed_proteins(index, settings)
        self.size = int(self.allowed.sum())
        variable = sorted(
            {find_modification(m).shift(self.average_masses) for m in settings.variable}
        )
        self.shifts = np.array(variable)
        self.shares = np.full(len(variable), SATELLITE_SHARE)
        self._envelope_mz = (np.arange(len(index.envelope)) + 0.5) * ENVELOPE_STEP
        blur = np.exp(
            -0.5 * ((self._envelope_mz[:, None] - self._envelope_mz) / ENVELOPE_BLUR) ** 2
        )
        smooth = blur @ index.envelope
        self._envelope = smooth / (smooth.sum() * ENVELOPE_STEP)

    def responding(self, response: Response) -> Self:
        """With candidates whose predictions are adapted to a batch."""
        adapted = copy(self)
        adapted.response = response
        if response.satellite_shares is not None:
            is_seen = response.satellite_shares > 0
            adapted.shifts = np.append(self.shifts, SHIFTS[is_seen])
            adapted.shares = np.append(self.shares, response.satellite_shares[is_seen])
        return adapted

    def within(self, tolerance: float) -> Self:
        """With no match beyond so many ppm after calibration, unless that is 0."""
        strict = copy(self)
        strict.tolerance = tolerance or np.inf
        return strict

    def shortlist(
        self, peaks: PeakList, calibration: Calibration, shifts: Floats, count: int = N_CANDIDATES
    ) -> Shortlist:
        """The best candidates for the peaks moved by each of the shifts, in Da."""
        index, n_peaks = self.index, len(peaks)
        mz, relative = calibration.correct(peaks.mz), relative_noise(peaks)
        noise, spread = (
            calibration.noise_at(peaks.mz) * relative,
            calibration.spread(peaks.mz, relative),
        )
        envelope = np.interp(mz, self._envelope_mz, self._envelope)
        chance = chance_density(mz, spread, self.average_masses, envelope)
        chance += satellite_density(mz, noise, self.shifts, self.shares)

        scan = Scan.over(calibration, spread)
        looseness = scan.spread.mean() / calibration.noise
        length = int(count * np.clip(LEAST_SURPLUS * looseness, LEAST_SURPLUS, MOST_SURPLUS))
        protein, place, peak, form, error = self._first_pass(
            mz, shifts, spread, scan, chance, length
        )

        # Each candidate gets the abundance that suits it best, and then its own line.
        weight = cautious_odds(index.odds[form]) / (n_peaks * chance[peak])
        ratio = weight * matching.error_density(error, spread[peak])
        none_seen = index.odds_tally[protein] @ LOG_UNSEEN
        seen = [np.bincount(place, np.log1p(a * ratio), len(protein)) for a in ABUNDANCES]
        level = (np.transpose(seen) + none_seen).argmax(axis=1)
        weight *= ABUNDANCES[level[place]]
        x, n_matches = lever(peaks.mz), np.bincount(place, minlength=len(protein))
        lines, fits, costs = matching.fit_lines(
            n_matches, peak, error, weight, x, noise, calibration.covariance
        )
        offset, slope = lines[place, :2].T
        error -= offset + slope * x[peak]
        # The tallest peaks may saturate the detector, so they get no narrower window than others.
        reach = WINDOW * noise / np.minimum(relative, 1)
        is_match = np.abs(error) < np.minimum(reach[peak], self.tolerance - ROUNDING)
        evidence = fits - costs + none_seen[np.arange(len(level)), level]
        is_new_peak = np.diff((place * n_peaks + peak)[is_match], prepend=-1) > 0
        matched_peaks = np.bincount(place[is_match], is_new_peak, len(protein))
        evidence[matched_peaks < FEWEST_MATCHED_PEAKS] = -np.inf

        is_kept = _is_among_best(evidence.reshape(len(shifts), length), count).ravel()
        kept, matches = np.flatnonzero(is_kept), np.flatnonzero(is_match & is_kept[place])
        candidates = Candidates(
            index=index,
            mz=mz,
            intensity=peaks.intensity,
            noise=noise,
            chance=chance,
            protein=protein[kept],
            calibration_cost=costs[kept],
            candidate=kept.searchsorted(place[matches]),
            peak=peak[matches],
            form=form[matches],
            error=error[matches],
            error_density=matching.error_density(error[matches], noise[peak[matches]]),
            own_mz=mz + shifts[kept // length, None] - 1e-6 * mz * (lines[kept, :2] @ [x**0, x]),
            response=self.response,
        )
        return Shortlist(candidates, kept // length, lines[kept], evidence[kept])

    def _first_pass(
        self, mz: Floats, shifts: Floats, spread: Floats, scan: Scan, chance: Floats, length: int
    ) -> RoughMatches:
        """For each shift, the `length` proteins that explain the peaks best as they stand."""
        index, moved, scale = self.index, mz + shifts[:, None], 1e-6 * mz * spread
        protein, place, peak, form = matching.shortlist(
            index.mz,
            index.protein,
            index.share,
            self.allowed.view(np.uint8),
            moved,
            *index.between(moved - WINDOW * scale, moved + WINDOW * scale),
            1e-6 * mz * scan.spread,
            (LEAST_OWN_PEAKS / len(mz) + OWN_PEAK_SHARE) * 1e-6 * mz / chance,
            length,
            room=len(shifts) * length * (len(mz) + 10),
            factors=1 + 1e-6 * scan.offsets,
            priors=scan.priors,
        )
        error = 1e6 * (moved[place // length, peak] - index.mz[form]) / mz[peak]
        return RoughMatches(protein.ravel(), place, peak, form, error)


def _is_among_best(evidence: Floats, count: int) -> Bools:
    """The `count` highest of each row, if they are finite."""
    is_best = np.zeros(evidence.shape, bool)
    best = np.argsort(-evidence, axis=1, kind="stable")[:, :count]
    np.put_along_axis(is_best, best, True, axis=1)
    return is_best & np.isfinite(evidence)

"""A peak list as the shortlist kernel needs it: calibrated, with what is known of each peak.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats
from ..calibration.mass_error import Calibration

# The first pass is sharpest for a protein with this many peaks, plus this share of the list.
LEAST_OWN_PEAKS, OWN_PEAK_SHARE = 4.0, 0.1
# The looser the calibration, the less the first pass knows, so it keeps more: by this factor for
# a perfect one, and never by more than the second.
LEAST_SURPLUS, MOST_SURPLUS = 2, 20
# An offset that is in doubt by more than this many times the rest of the error is scanned, in steps
# of so many times that rest, over so many standard deviations either way.
SCAN_FROM, SCAN_STEP, SCAN_REACH, MOST_SCAN_STEPS = 1.5, 1.5, 3.0, 12


class Scan(NamedTuple):
    """The offsets that the first pass tries, in ppm, and each peak's error scale at any one."""

    offsets: Floats
    priors: Floats
    spread: Floats

    @classmethod
    def over(cls, calibration: Calibration, spread: Floats) -> Self:
        doubt = calibration.offset_sd
        rest = np.sqrt(np.maximum(spread**2 - doubt**2, calibration.noise**2 / 4))
        mean_rest = rest.sum() / len(rest)
        if doubt < SCAN_FROM * mean_rest:
            return cls(np.zeros(1), np.ones(1), spread)
        step = max(SCAN_STEP * mean_rest, SCAN_REACH * doubt / MOST_SCAN_STEPS)
        n_steps = int(SCAN_REACH * doubt / step)
        offsets = step * np.arange(-n_steps, n_steps + 1)
        priors = np.exp(-0.5 * (offsets / doubt) ** 2)
        return cls(offsets, priors / priors.sum(), np.hypot(rest, step / np.sqrt(12)))


@dataclass(frozen=True)
class Query:
    """The arrays have one value for each peak, and errors are in ppm."""

    calibration: Calibration
    mz: Floats  # calibrated
    intensity: Floats | None
    lever: Floats  # on the slope of a calibration line
    noise: Floats  # the scale of the error about a protein's own line
    spread: Floats  # the same before that line is known
    reach: Floats  # no match lies further from the line
    chance: Floats  # the probability for each ppm that an unrelated peak falls there
    scan: Scan

    @property
    def own_peak_share(self) -> float:
        return LEAST_OWN_PEAKS / len(self.mz) + OWN_PEAK_SHARE

    @property
    def surplus(self) -> float:
        """How many proteins the first pass keeps for each candidate."""
        looseness = self.scan.spread.sum() / len(self.mz) / self.calibration.noise
        return float(min(max(LEAST_SURPLUS * looseness, LEAST_SURPLUS), MOST_SURPLUS))

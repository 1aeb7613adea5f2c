"""Works out from a few spots whether the peaks are sharp or broad, and which ion they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats
from ..calibration.mass_error import MOST_INDEPENDENT_PEAKS, Calibration
from ..calibration.plate import AVERAGE_PPM, Calibrator, MassRule, broad_start, sharp_start
from ..peptides.chemistry import PROTON
from ..spectra.spectrum import PeakList
from .database import Database
from .first_look import FirstLook, first_look
from .waves import finished

ION_SHIFTS = {"MH+": 0.0, "M": PROTON, "M-H-": 2 * PROTON}
# The odds of a reading that is not the usual or the declared one. It is taken only for hits that
# are beyond doubt in spite of them, and the expect values of a lone such hit pay for the choice.
UNUSUAL_ODDS = 0.03
BROAD_ODDS = 0.2
N_FIRST, N_SURVEYED = 4, 16
CONVINCING = 30.0  # support, after which no more spots are tried
# Log odds of lying in the clusters of peptide masses, for each peak. Real reflector lists have
# about 1, and linear-mode ones about 0 and at most 0.6.
SURELY_SHARP, HARDLY_SHARP = 0.65, 0.0
LEAST_CLUSTER_EVIDENCE = -2.0  # for one spot: matrix and polymers lie off the clusters too
LINEAR_OFFSET_SD = 750.0  # ppm; at 2,000 ppm a linear-mode spectrum is within three of these


@dataclass(frozen=True)
class Reading:
    """One way to read the masses of some spots."""

    ion: str
    is_sharp: bool
    starts: Sequence[Calibration]  # for each spot
    support: float = 0.0  # the evidence of its certain hits, beyond what makes them certain

    @property
    def is_supported(self) -> bool:
        return bool(self.support > np.log(N_SURVEYED / UNUSUAL_ODDS))


@dataclass(frozen=True)
class Survey:
    """In linear mode one proton looks like a calibration error, so there the ion is not sought."""

    spots: Sequence[PeakList]
    usual_ion: str
    calibrator: Calibrator
    database: Database

    def kinds(self) -> list[tuple[list[int], Reading]]:
        """The rows of the spots that are to be read alike, with their reading."""
        everything = list(range(len(self.spots)))
        if self.database.average_masses:
            return [(everything, self._broad())]
        reading = self._best_reading(everything)
        per_peak = self._cluster_evidence_per_peak
        is_odd = per_peak < HARDLY_SHARP if reading.is_sharp else per_peak > SURELY_SHARP
        if not is_odd.any() or is_odd.all():
            return [(everything, reading)]
        other = self._best_reading(np.flatnonzero(is_odd).tolist())
        if other.is_sharp == reading.is_sharp or not other.is_supported:
            return [(everything, reading)]
        sharp, broad = (reading, other) if reading.is_sharp else (other, reading)
        is_sharp = self._prefer_sharp(sharp, broad)
        parts = (
            (np.flatnonzero(is_sharp).tolist(), sharp),
            (np.flatnonzero(~is_sharp).tolist(), broad),
        )
        return [
            (rows, replace(own, starts=[own.starts[row] for row in rows]))
            for rows, own in parts
            if rows
        ]

    @cached_property
    def _rule(self) -> MassRule:
        return MassRule.of(self.spots)

    @cached_property
    def _cluster_evidence_per_peak(self) -> Floats:
        sizes = [len(peaks) for peaks in self.spots]
        return self._rule.evidence / np.minimum(sizes, MOST_INDEPENDENT_PEAKS)

    def _sharp(self, ion: str) -> Reading:
        starts = {
            offset: replace(sharp_start(offset), ion_shift=ION_SHIFTS[ion])
            for offset in set(self._rule.offsets)
        }
        return Reading(ion, True, [starts[offset] for offset in self._rule.offsets])

    def _broad(self) -> Reading:
        start = broad_start(0 if self.database.average_masses else AVERAGE_PPM)
        covariance = np.diag([LINEAR_OFFSET_SD**2, start.covariance[1, 1]])
        start = replace(start, covariance=covariance, ion_shift=ION_SHIFTS[self.usual_ion])
        return Reading(self.usual_ion, False, [start] * len(self.spots))

    def _look(self, reading: Reading, row: int) -> FirstLook:
        peaks = self.spots[row]
        start = self.calibrator(peaks, reading.starts[row])
        return finished(first_look(peaks, start, self.database))

    def _tried(self, reading: Reading, rows: Sequence[int]) -> Reading:
        looks = [self._look(reading, row) for row in rows]
        surplus = {look.protein: look.surplus for look in looks if look.is_certain}
        return replace(reading, support=sum(surplus.values()))

    def _best_reading(self, among: Sequence[int]) -> Reading:
        # Proteins are likeliest in the richer half, and a few spots settle a good batch.
        richer = sorted(among, key=lambda row: -len(self.spots[row]))
        richer = richer[: max(N_SURVEYED, len(among) // 2)]
        drawn = np.random.default_rng(0).permutation(richer).tolist()
        for count in sorted({min(N_FIRST, len(drawn)), min(N_SURVEYED, len(drawn))}):
            rows, cost = drawn[:count], np.log(count / UNUSUAL_ODDS)
            by_ion = [self._tried(self._sharp(ion), rows) for ion in ION_SHIFTS]
            sharp = max(by_ion, key=lambda own: own.support - cost * (own.ion != self.usual_ion))
            if sharp.support > CONVINCING:
                break
        n_clear = np.sum(self._cluster_evidence_per_peak[rows] > SURELY_SHARP)
        if n_clear >= max(N_FIRST - 1, len(rows) / 2):
            return sharp
        broad = self._tried(self._broad(), rows)
        in_clusters = np.maximum(self._rule.evidence[rows], LEAST_CLUSTER_EVIDENCE).sum()
        return broad if broad.support + np.log(BROAD_ODDS) > sharp.support + in_clusters else sharp

    def _prefer_sharp(self, sharp: Reading, broad: Reading) -> Bools:
        """Spot by spot, in a batch that has both kinds."""

        def support(reading: Reading, row: int) -> float:
            return max(self._look(reading, row).surplus, 0)

        rows = range(len(self.spots))
        lead = np.array([support(sharp, row) - support(broad, row) for row in rows])
        is_in_clusters = self._cluster_evidence_per_peak > (SURELY_SHARP + HARDLY_SHARP) / 2
        return np.where(lead == 0, is_in_clusters, lead > 0)

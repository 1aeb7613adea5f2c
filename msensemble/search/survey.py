"""Works out from a few spots whether the peaks are sharp or broad, and which ion they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..calibration.mass_error import MOST_INDEPENDENT_PEAKS, Calibration
from ..calibration.plate import AVERAGE_PPM, Calibrator, MassRule, broad_start, sharp_start
from ..peptides.chemistry import PROTON
from ..spectra.spectrum import PeakList
from .database import Database
from .first_look import first_look

ION_SHIFTS = {"MH+": 0.0, "M": PROTON, "M-H-": 2 * PROTON}
# The odds of a reading that is not the usual or the declared one. It is taken only for hits that
# are beyond doubt in spite of them, and the expect values of a lone such hit pay for the choice.
UNUSUAL_ODDS = 0.03
BROAD_ODDS = 0.2
N_FIRST, N_SURVEYED = 4, 16
CONVINCING = 30.0  # support, after which no more spots are tried
# Log odds of lying in the clusters of peptide masses, that set a spot apart from its batch.
SURELY_SHARP, HARDLY_SHARP = 8.0, -1.0
SHARP_PER_PEAK = 0.65  # real reflector lists have about 1, and no linear one has more than 0.6
LEAST_CLUSTER_EVIDENCE = -2.0  # for one spot: matrix and polymers lie off the clusters too
LINEAR_OFFSET_SD = 750.0  # ppm; at 2,000 ppm a linear-mode spectrum is within three of these


@dataclass(frozen=True)
class Reading:
    """One way to read the masses of a batch."""

    ion: str
    is_sharp: bool
    starts: Sequence[Calibration]  # for each spot
    support: float = 0.0  # the evidence of its certain hits, beyond what makes them certain
    misfits: Sequence[int] = ()  # the spots that look like the other kind

    @property
    def is_supported(self) -> bool:
        return self.support > np.log(N_SURVEYED / UNUSUAL_ODDS)


def _surveyed(spots: Sequence[PeakList]) -> list[int]:
    """Drawn from the richer half, where proteins are likeliest, but not from one end of it."""
    by_size = np.argsort([-len(peaks) for peaks in spots], kind="stable")
    richer = by_size[: max(N_SURVEYED, len(spots) // 2)]
    return np.random.default_rng(0).permutation(richer)[:N_SURVEYED].tolist()


def survey(
    spots: Sequence[PeakList], usual_ion: str, calibrator: Calibrator, database: Database
) -> Reading:
    """The likeliest reading. In linear mode one proton looks like a calibration error."""

    def reading(ion: str, starts: Sequence[Calibration], is_sharp: bool) -> Reading:
        shifted = [replace(start, ion_shift=ION_SHIFTS[ion]) for start in starts]
        return Reading(ion, is_sharp, shifted)

    linear = broad_start(0 if database.average_masses else AVERAGE_PPM)
    linear = replace(linear, covariance=np.diag([LINEAR_OFFSET_SD**2, linear.covariance[1, 1]]))
    broad = reading(usual_ion, [linear] * len(spots), is_sharp=False)
    if database.average_masses:
        return broad

    def tried(reading: Reading, rows: Sequence[int]) -> Reading:
        looks = (
            first_look(spots[i], calibrator(spots[i], reading.starts[i]), database) for i in rows
        )
        surplus = {look.protein: look.surplus for look in looks if look.is_certain}
        return replace(reading, support=sum(surplus.values()))

    rule, surveyed = MassRule.of(spots), _surveyed(spots)
    starts = [sharp_start(offset) for offset in rule.offsets]
    is_clear = rule.evidence > SHARP_PER_PEAK * np.minimum(
        list(map(len, spots)), MOST_INDEPENDENT_PEAKS
    )
    # A few spots settle a good batch.
    for rows in [surveyed[:N_FIRST], surveyed][len(surveyed) <= N_FIRST :]:
        cost = np.log(len(rows) / UNUSUAL_ODDS)
        by_ion = [tried(reading(ion, starts, is_sharp=True), rows) for ion in ION_SHIFTS]
        sharp = max(by_ion, key=lambda own: own.support - cost * (own.ion != usual_ion))
        if sharp.support > CONVINCING:
            break
    sharp = replace(sharp, misfits=np.flatnonzero(rule.evidence < HARDLY_SHARP).tolist())
    if sharp.is_supported and is_clear[rows].sum() >= max(N_FIRST - 1, len(rows) / 2):
        return sharp
    is_misfit = is_clear & (rule.evidence > SURELY_SHARP)
    broad = replace(tried(broad, rows), misfits=np.flatnonzero(is_misfit).tolist())
    in_clusters = np.maximum(rule.evidence[rows], LEAST_CLUSTER_EVIDENCE).sum()
    return broad if broad.support + np.log(BROAD_ODDS) > sharp.support + in_clusters else sharp

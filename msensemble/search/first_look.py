"""A quick search without decoys or masking, to find the proteins that are beyond doubt."""

from collections.abc import Sequence

import numpy as np

from ..calibration.plate import FirstLook, PriorKnowledge
from ..progress import Progress
from ..spectra.spectrum import PeakList
from ..threads import thread_map
from .database import Database

# A hit is beyond doubt if its log likelihood ratio is this far above the log of the database's
# size, which chance gives about once in 400 searches. A small database gets no easier limit.
CERTAIN_EVIDENCE = 6.0
LEAST_DATABASE_SIZE = 1000


def first_looks(
    spots: Sequence[PeakList],
    prior: PriorKnowledge,
    database: Database,
    n_jobs: int,
    progress: Progress,
) -> list[FirstLook]:
    def look_at(peaks: PeakList) -> FirstLook:
        calibration = prior.calibrate(peaks)
        found = database.shortlist(peaks, calibration, np.zeros(1))
        if not len(found.evidence):
            return FirstLook(calibration, None, False, np.empty(0, int), np.empty(0))
        best = found.evidence.argmax()
        limit = np.log(max(database.size, LEAST_DATABASE_SIZE)) + CERTAIN_EVIDENCE
        is_certain = bool(found.evidence[best] > limit)
        own = found.candidates.with_matches(np.flatnonzero(found.candidates.candidate == best))
        own = own.best_for_each_peak(own.odds * own.error_density)
        if is_certain:
            calibration = calibration.refined(found.lines[best])
        return FirstLook(calibration, int(own.protein[best]), is_certain, own.peak, own.error)

    return list(progress(thread_map(look_at, spots, n_jobs), len(spots), "Calibrating"))

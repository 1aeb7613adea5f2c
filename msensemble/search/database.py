"""An index as one search sees it: filtered, and ready to give candidates for peak lists.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import matching
from ..arrays import Floats, Ints
from ..calibration.chance import chance_density
from ..calibration.mass_error import WINDOW, Calibration, lever, relative_noise
from ..peptides.chemistry import find_modification
from ..spectra.spectrum import PeakList
from .candidates import Candidates, WeighedForms
from .filters import allowed_proteins
from .index import (
    CELLS_PER_DA,
    ENVELOPE_STEP,
    LOG_ODDS_GRID,
    ODDS_WITHOUT_MODEL,
    PeptideIndex,
    cautious_odds,
)
from .query import Query, Scan
from .response import MZ_STEP, NO_PREDICTIONS, Response
from .settings import Settings
from .waves import Steps

LOG_UNSEEN = -np.log1p(np.outer(cautious_odds(np.exp(LOG_ODDS_GRID)), matching.ABUNDANCES))
N_CANDIDATES = 14  # for the peak list, and for each decoy
NO_SHIFT = np.zeros(1)
MODIFIED_SHARE = 0.06  # of peaks that are a modified form of another
ENVELOPE_BLUR = 100.0  # Da
ROUNDING = 0.1  # ppm, between the index's single-precision masses and those reported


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
        self.response = NO_PREDICTIONS
        self._response_arrays: matching.Response | None = None
        self.tolerance = np.inf  # ppm
        allowed = allowed_proteins(index, settings)
        self.size = int(allowed.sum())
        self.forms = matching.SearchedForms(index, CELLS_PER_DA, allowed.view(np.uint8))
        variable = sorted(
            {find_modification(m).shift(self.average_masses) for m in settings.variable}
        )
        self.shifts = np.array(variable, float)
        self.shares = np.full(len(variable), MODIFIED_SHARE)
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
        adapted._response_arrays = matching.Response(response, MZ_STEP, LOG_ODDS_GRID)
        adapted.shifts = np.append(self.shifts, response.satellites.shifts)
        adapted.shares = np.append(self.shares, response.satellites.shares)
        return adapted

    def within(self, tolerance: float) -> Self:
        """With no match beyond so many ppm after calibration, unless that is 0."""
        strict = copy(self)
        strict.tolerance = tolerance or np.inf
        return strict

    def query(self, peaks: PeakList, calibration: Calibration) -> Query:
        mz, relative = calibration.correct(peaks.mz), relative_noise(peaks)
        noise = calibration.noise_at(peaks.mz) * relative
        spread = calibration.spread(peaks.mz, relative)
        envelope = np.interp(mz, self._envelope_mz, self._envelope)
        chance = chance_density(mz, spread, self.average_masses, envelope)
        chance += matching.satellite_density(mz, noise, self.shifts, self.shares)
        # The tallest peaks may saturate the detector, so they get no narrower window than others.
        reach = WINDOW * noise / np.minimum(relative, 1)
        return Query(
            calibration=calibration,
            mz=mz,
            intensity=peaks.intensity,
            lever=lever(peaks.mz),
            noise=noise,
            spread=spread,
            reach=np.minimum(reach, self.tolerance - ROUNDING),
            chance=chance,
            scan=Scan.over(calibration, spread),
        )

    def shortlist(
        self, query: Query, shifts: Floats = NO_SHIFT, count: int = N_CANDIDATES
    ) -> Steps[Shortlist]:
        """The best candidates for the peaks moved by each of the shifts, in Da."""
        job = matching.Shortlisting(
            self.forms,
            matching.Query(query),
            self._response_arrays,
            shifts,
            length=int(count * query.surplus),
            count=count,
            log_unseen=LOG_UNSEEN,
            usual_odds=ODDS_WITHOUT_MODEL,
        )
        yield job
        by_candidate, by_match, weighed = job.results()
        protein, shift, cost, evidence, lines = by_candidate
        candidate, peak, form, error, error_density = by_match
        if weighed is None:  # a first look, which no scorer gets
            none = np.zeros((len(protein), len(query.mz)))
            weighed = self.index.odds_tally[protein].astype(float), np.zeros(len(protein)), none
        candidates = Candidates(
            index=self.index,
            mz=query.mz,
            intensity=query.intensity,
            noise=query.noise,
            chance=query.chance,
            protein=protein,
            calibration_cost=cost,
            candidate=candidate,
            peak=peak,
            form=form,
            error=error,
            error_density=error_density,
            response=self.response,
            _weighed=WeighedForms(*weighed),
        )
        return Shortlist(candidates, shift, lines, evidence)

"""An index as one search sees it: filtered, and ready to give candidates for peak lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, Ints
from ..calibration.chance import chance_density, satellite_density
from ..calibration.mass_error import Calibration, lever, relative_noise
from ..errors import InputError
from ..peptides.chemistry import find_modification
from ..spectra.spectrum import PeakList
from .candidates import Candidates
from .index import ENVELOPE_STEP, LOG_ODDS_GRID, PeptideIndex, cautious_odds
from .settings import Settings

ABUNDANCES = np.array([0.15, 0.5, 1.5])  # factors on the odds, for fitting a candidate's line
LOG_UNSEEN = -np.log1p(np.outer(cautious_odds(np.exp(LOG_ODDS_GRID)), ABUNDANCES)).astype(
    np.float32
)
# The first pass is sharpest for a protein with this many peaks, plus this share of the list.
LEAST_OWN_PEAKS, OWN_PEAK_SHARE = 4.0, 0.1
WINDOW = 4.0  # error scales either side of a peak
N_CANDIDATES = 14


@dataclass(frozen=True)
class Shortlist:
    candidates: Candidates
    shift: Ints  # for each candidate, which of the shifts found it
    lines: Floats  # its calibration, as `Calibration.refined` takes it
    evidence: Floats  # roughly its log likelihood ratio


class Database:
    def __init__(self, index: PeptideIndex, settings: Settings) -> None:
        self.index = index
        self.average_masses = settings.average_masses
        self.allowed = _allowed_proteins(index, settings)
        self.size = int(self.allowed.sum())
        self.shifts = sorted(
            {find_modification(m).shift(self.average_masses) for m in settings.variable}
        )
        self._envelope_mz = (np.arange(len(index.envelope)) + 0.5) * ENVELOPE_STEP
        blur = np.exp(-0.5 * ((self._envelope_mz[:, None] - self._envelope_mz) / 100) ** 2)
        smooth = blur @ index.envelope
        self._envelope = smooth / (smooth.sum() * ENVELOPE_STEP)

    def shortlist(self, peaks: PeakList, calibration: Calibration, shifts: Floats) -> Shortlist:
        """The best candidates for the peaks moved by each of the shifts, in Da."""
        index, n_peaks = self.index, len(peaks)
        mz, relative = calibration.correct(peaks.mz), relative_noise(peaks)
        noise, spread = calibration.noise * relative, calibration.spread(peaks.mz, relative)
        envelope = np.interp(mz, self._envelope_mz, self._envelope)
        chance = chance_density(mz, spread, self.average_masses, envelope)
        chance += satellite_density(mz, noise, self.shifts)

        # The looser the calibration, the less the first pass knows, so the more it must keep.
        length = int(N_CANDIDATES * np.clip(2 * spread.mean() / calibration.noise, 2, 20))
        moved, scale = mz + shifts[:, None], 1e-6 * mz * spread
        protein, owner, peak, form = matching.shortlist(
            index.mz,
            index.protein,
            index.share,
            self.allowed.view(np.uint8),
            moved,
            *index.between(moved - WINDOW * scale, moved + WINDOW * scale),
            scale,
            (LEAST_OWN_PEAKS / n_peaks + OWN_PEAK_SHARE) * 1e-6 * mz / chance,
            length,
            room=len(shifts) * length * (n_peaks + 10),
        )
        protein = protein.ravel()
        n_hits = np.bincount(owner, minlength=len(protein))
        error = 1e6 * (moved[owner // length, peak] - index.mz[form]) / mz[peak]
        weight = cautious_odds(index.odds[form]) / (n_peaks * chance[peak])
        ratio = weight * matching.error_density(error, spread[peak])
        none_seen = index.odds_tally[protein] @ LOG_UNSEEN
        seen = [np.bincount(owner, np.log1p(a * ratio), len(protein)) for a in ABUNDANCES]
        level = (np.transpose(seen) + none_seen).argmax(axis=1)
        weight *= ABUNDANCES[level[owner]]
        x = lever(peaks.mz)
        lines, fits, costs = matching.fit_lines(
            n_hits, peak, error, weight, x, noise, calibration.covariance
        )
        error -= lines[owner, 0] + lines[owner, 1] * x[peak]
        is_match = np.abs(error) < WINDOW * noise[peak]
        evidence = fits - costs + none_seen[np.arange(len(level)), level]
        pairs = (owner * n_peaks + peak)[is_match]
        matched_peaks = np.bincount(pairs // n_peaks, np.diff(pairs, prepend=-1) > 0, len(protein))
        evidence[matched_peaks < 2] = -np.inf

        is_kept = np.zeros((len(shifts), length), bool)
        best = np.argsort(-evidence.reshape(is_kept.shape), axis=1, kind="stable")[:, :N_CANDIDATES]
        np.put_along_axis(is_kept, best, True, axis=1)
        is_kept = is_kept.ravel() & np.isfinite(evidence)
        kept, matches = np.flatnonzero(is_kept), np.flatnonzero(is_match & is_kept[owner])
        candidates = Candidates(
            index,
            mz,
            peaks.intensity,
            noise,
            chance,
            protein[kept],
            costs[kept],
            kept.searchsorted(owner[matches]),
            peak[matches],
            form[matches],
            error[matches],
            matching.error_density(error[matches], noise[peak[matches]]),
        )
        return Shortlist(candidates, kept // length, lines[kept], evidence[kept])


def _allowed_proteins(index: PeptideIndex, settings: Settings) -> Bools:
    lightest, heaviest = settings.protein_mass
    allowed = (index.protein_mass >= 1000 * lightest) & (index.protein_mass <= 1000 * heaviest)
    if settings.organism:
        allowed &= _is_from(index, settings.organism)
    if not allowed.any():
        raise InputError("no protein of the database passes the filters by mass and organism")
    return allowed


def _is_from(index: PeptideIndex, organisms: Sequence[str]) -> Bools:
    """By UniProt's OS=, OX= and name suffix, or NCBI's square brackets."""
    found = np.zeros(len(index.proteins), bool)
    headers = index.proteins.header_bytes.tobytes()
    for organism in organisms:
        name = re.escape(organism.strip().encode())
        pattern = rb"(?i)(?:\bO[SX]=|\[)%b\b|\|\w+_%b\b" % (name, name)
        places = [match.start() for match in re.finditer(pattern, headers)]
        if not places:
            raise InputError(f"no header of the database names the organism '{organism}'")
        found[index.proteins.header_borders.searchsorted(places) - 1] = True
    return found

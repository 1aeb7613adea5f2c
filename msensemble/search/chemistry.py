"""Works out from the best hits what the digest was like, and whether its masses are average.

The proteins of those hits are digested in each of the possible ways, and each way is judged by
the peptides in which it differs from the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._core import matching
from ..arrays import Bools, Floats, nearest
from ..calibration.chance import chance_density
from ..calibration.error_model import LEAST_NOISE
from ..calibration.mass_error import CENTRE_MZ
from ..peptides.chemistry import find_modification, residue_masses
from ..peptides.digestion import Digest, Digestion
from ..peptides.fasta import Proteins
from ..peptides.sequences import Peptides, letter_table
from ..peptides.sites import count_sites
from .first_look import FirstLook

FREE = "free"
CYSTEINES = ("Carbamidomethyl (C)", "Propionamide (C)", FREE)
# The share of such forms that show, on the reflector plate: with no missed cleavage, and with one.
SEEN_SHARES = np.array([0.3, 0.08])
OXIDISED_FACTOR = 0.4
# Where a second missed cleavage is worth the larger search, at least this share of them shows.
SECOND_MISSED_SHARE = 0.06
MATCHES_PER_TERM, MOST_TERMS = 4, 4  # of a spot's polynomial calibration


@dataclass(frozen=True)
class Trials:
    """The digests of the proteins of some hits, with up to two missed cleavages."""

    looks: Sequence[FirstLook]
    digestion: Digestion
    digest: Digest  # protein by protein, in the order of the looks

    @classmethod
    def of(cls, looks: Sequence[FirstLook], digestion: Digestion, proteins: Proteins) -> "Trials":
        own = proteins.select(look.protein for look in looks)
        # The trials give all cysteines of a peptide one state.
        variable = tuple(name for name in digestion.variable if not _is_on_cysteine(name))
        digest = replace(digestion, missed_cleavages=2, variable=variable).digest(own)
        return cls(looks, digestion, digest)

    def cysteine_evidence(self, states: Sequence[str]) -> dict[str, Floats]:
        """For each state of cysteine and each hit, the log odds of its cysteine peptides."""
        digest, average = self.digest, self.digestion.average_masses
        n_cysteines = count_sites(digest.peptides, find_modification(CYSTEINES[0]))
        searched = find_shift(cysteine_of(self.digestion), average)
        share = SEEN_SHARES[np.minimum(digest.missed_cleavages, 1)]
        return {
            name: self._evidence(
                digest.mz + n_cysteines * (find_shift(name, average) - searched),
                share,
                (n_cysteines > 0) & (digest.missed_cleavages < 2),
            )
            for name in states
        }

    def second_missed_evidence(self, cysteine: str) -> Floats:
        """For each hit, the log odds that peptides with two missed cleavages show."""
        digest, average = self.digest, self.digestion.average_masses
        n_cysteines = count_sites(digest.peptides, find_modification(CYSTEINES[0]))
        shift = find_shift(cysteine, average) - find_shift(cysteine_of(self.digestion), average)
        share = np.full(len(digest.mz), SECOND_MISSED_SHARE)
        return self._evidence(digest.mz + n_cysteines * shift, share, digest.missed_cleavages == 2)

    def _evidence(self, mz: Floats, share: Floats, is_tried: Bools) -> Floats:
        modified = sum(self.digest.peptides.modifications.values(), np.zeros(len(mz)))
        share = share * OXIDISED_FACTOR**modified
        firsts = self.digest.protein.searchsorted(np.arange(len(self.looks) + 1))
        evidence = np.zeros(len(self.looks))
        for number, look in enumerate(self.looks):
            own = firsts[number] + np.flatnonzero(is_tried[firsts[number] : firsts[number + 1]])
            peaks = look.calibration.correct(look.peaks.mz)
            own = own[(mz[own] > peaks[0] - 1) & (mz[own] < peaks[-1] + 1)]
            spread, closest = look.calibration.spread(look.peaks.mz), nearest(peaks, mz[own])
            chance = len(peaks) * chance_density(peaks, spread, self.digestion.average_masses)
            error = 1e6 * (peaks[closest] / mz[own] - 1)
            ratio = matching.error_density(error, spread[closest]) / chance[closest]
            evidence[number] = np.log1p(share[own] * (ratio - 1)).sum()
        return evidence


def _is_on_cysteine(name: str) -> bool:
    return find_modification(name).site == "C"


def cysteine_of(digestion: Digestion) -> str:
    return next(filter(_is_on_cysteine, digestion.fixed), FREE)


def find_shift(cysteine: str, average_masses: bool) -> float:
    return 0.0 if cysteine == FREE else find_modification(cysteine).shift(average_masses)


def average_mass_evidence(
    looks: Sequence[FirstLook], matched: Sequence[Peptides], searched_as_average: bool
) -> float:
    """The log odds that the masses are average and not monoisotopic.

    A peptide's average mass is 640 ppm higher, which a calibration absorbs, give or take what its
    own atoms add, above all sulphur. That shows in the errors about each spot's calibration.
    """
    average, light = (letter_table(residue_masses(kind)) for kind in (True, False))
    for_other = 0.0
    for look, peptides in zip(looks, matched, strict=True):
        mz, error = look.matches
        excess = 1e6 * peptides.sum_residues(average - light) / look.form_mz
        errors = np.column_stack([error, error + (excess if searched_as_average else -excess)])
        # Each kind gets its own calibration, which may bend if there are matches to spare.
        n_terms = min(len(mz) // MATCHES_PER_TERM + 1, MOST_TERMS)
        powers = np.vander(np.log(mz / CENTRE_MZ), n_terms)
        left = errors - powers @ np.linalg.lstsq(powers, errors)[0]
        as_searched, as_other = np.abs(left).mean(axis=0) + LEAST_NOISE
        for_other += (len(mz) - n_terms) * np.log(as_searched / as_other)
    return -for_other if searched_as_average else for_other

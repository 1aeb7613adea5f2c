"""Settles what the user left open about a batch, and says where the data contradict the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..calibration.known_masses import known_masses
from ..calibration.mass_error import SCALES_PER_TOLERANCE, Calibration
from ..calibration.plate import AVERAGE_PPM, SHARP_NOISE, Calibrator
from ..progress import Progress
from ..spectra.spectrum import PeakList
from .chemistry import CYSTEINES, FREE, Trials, average_mass_evidence, cysteine_of
from .database import Database
from .first_look import FirstLook, best_looks
from .preparation import Calibrated, calibrate_batch
from .settings import Settings
from .survey import ION_SHIFTS, UNUSUAL_ODDS, Reading, Survey
from .waves import finished

MOST_TRIED_PROTEINS = 24
# With no certain hit, the best few of this many spots are tried with each state of cysteine.
MOST_DOUBTFUL_SPOTS, N_DOUBTFUL_HITS = 8, 8
CONTRADICTION = 7.0  # log odds against what was stated or declared
LOWEST_RESOLVED = 2500  # m/z over a peak's width; below it the isotopes of most peptides merge
WELL_CALIBRATED_SD = 300.0  # ppm; of two kinds of masses, the one that is less far off is likelier
LOOSE_ENOUGH = 0.7  # a stated tolerance below this share of the data's own loses many matches
KINDS = {True: "average", False: "monoisotopic"}


@dataclass(frozen=True)
class Conditions:
    settings: Settings  # with nothing left open
    database: Database
    calibrator: Calibrator
    batch: Calibrated
    choice_cost: float  # the factor on expect values for a choice that rests on one protein
    remarks: list[str]


_with_defaults = lru_cache(16)(Settings.with_defaults)  # every spot asks


def is_declared_average(peaks: PeakList) -> bool:
    declared = peaks.declared
    if peaks.average_masses or declared.mass_type:
        return peaks.average_masses or declared.mass_type == "average"
    return bool((declared.resolution or np.inf) < LOWEST_RESOLVED)


def _are_whole_envelopes(peaks: PeakList) -> bool:
    """Such masses cannot be monoisotopic. A list's low resolution only suggests that they are."""
    is_suggested = peaks.declared.resolution is not None and not peaks.declared.mass_type
    return peaks.average_masses and not is_suggested


@dataclass(frozen=True)
class Inquiry:
    """For spots that declare the same of themselves."""

    stated: Settings
    open_database: Callable[[Settings], Database]
    progress: Progress

    def first_guess(self, peaks: PeakList) -> Settings:
        stated = self.stated
        is_average = is_declared_average(peaks)
        if stated.average_masses is not None and not _are_whole_envelopes(peaks):
            is_average = stated.average_masses
        return _with_defaults(stated, is_average, stated.ion or peaks.declared.ion)

    def calibrator(self, settings: Settings) -> Calibrator:
        is_average = settings.digestion.average_masses
        calibrants = (is_average and settings.average_calibrants) or settings.calibrants
        known = known_masses(calibrants, settings.contaminants, is_average)
        return Calibrator(known, is_average)

    def survey(self, spots: Sequence[PeakList]) -> Survey:
        guess = self.first_guess(spots[0])
        return Survey(spots, str(guess.ion), self.calibrator(guess), self.open_database(guess))

    def __call__(self, spots: Sequence[PeakList], reading: Reading) -> Conditions:
        guess, remarks = self.first_guess(spots[0]), []
        starts = list(reading.starts)
        if self.stated.ion and reading.ion != self.stated.ion:
            remarks.append(_contradiction(f"the ion is {reading.ion}", self.stated.ion))
            starts = [replace(start, ion_shift=ION_SHIFTS[self.stated.ion]) for start in starts]
        else:
            guess = replace(guess, ion=reading.ion)
        database, batch = self.open_database(guess), self._calibrate(spots, starts, guess)

        certain = _one_for_each_protein(batch.looks)
        is_average = self._masses(certain, batch, reading, guess, database, remarks)
        found = replace(guess, average_masses=is_average)
        found = self._digest(
            certain or _doubtful_looks(batch, database), found, guess, database, remarks
        )
        if found.digestion != guess.digestion:
            change = AVERAGE_PPM * (guess.digestion.average_masses - is_average)
            batch = self._calibrate(spots, [start.moved(change) for start in starts], found)
        certain = _one_for_each_protein(batch.looks)
        needed = SCALES_PER_TOLERANCE * np.median([start.noise for start in batch.starts])
        if certain and 0 < found.tolerance < LOOSE_ENOUGH * needed:
            said = f"{found.tolerance:g} ppm"
            remarks.append(_contradiction(f"the tolerance should be {needed:.0f} ppm", said))

        usual = self.first_guess(spots[0])
        n_choices = (found.ion != usual.ion) + (found.fixed != usual.fixed)
        cost = UNUSUAL_ODDS**-n_choices if len(certain) < 2 else 1.0
        return Conditions(
            found, self.open_database(found), self.calibrator(found), batch, cost, remarks
        )

    def _calibrate(
        self, spots: Sequence[PeakList], starts: Sequence[Calibration], settings: Settings
    ) -> Calibrated:
        database, calibrator = self.open_database(settings), self.calibrator(settings)
        return calibrate_batch(spots, starts, calibrator, database, settings.threads, self.progress)

    def _masses(
        self,
        certain: Sequence[FirstLook],
        batch: Calibrated,
        reading: Reading,
        guess: Settings,
        database: Database,
        remarks: list[str],
    ) -> bool:
        """Whether the masses are average."""
        index, searched = database.index, guess.digestion.average_masses
        matched = [
            index.forms_of(look.protein)[look.row].peptides(index.proteins, look.protein)
            for look in certain
        ]
        log_odds = average_mass_evidence(certain, matched, searched)
        scatter = np.median([np.hypot(s.noise, s.curve.ppm.std()) for s in batch.starts])
        is_broad = scatter > SHARP_NOISE
        if certain and not is_broad:
            # Linear mode can be anywhere, but a sharp spectrum is seldom far off.
            offset = np.median([s.line[0] for s in batch.starts]) + AVERAGE_PPM * searched
            nearness = (offset**2 - (offset - AVERAGE_PPM) ** 2) / (2 * WELL_CALIBRATED_SD**2)
            log_odds += np.clip(nearness, -1, 1)
        log_odds += -np.log(UNUSUAL_ODDS) if is_broad else np.log(UNUSUAL_ODDS) * reading.is_sharp

        peaks = batch.looks[0].peaks
        is_stated = self.stated.average_masses is not None
        is_contradicted = (-log_odds if searched else log_odds) > CONTRADICTION
        if searched and self.stated.average_masses is False:
            remarks.append(
                "The isotopes are not resolved, so these masses can only be average ones."
            )
        elif is_stated and is_contradicted:
            remarks.append(_contradiction(f"the masses are {KINDS[not searched]}", KINDS[searched]))
        if is_stated or peaks.average_masses:
            return searched
        if searched or peaks.declared.mass_type:
            return bool(searched != is_contradicted)
        return bool(log_odds > 0)

    def _digest(
        self,
        looks: Sequence[FirstLook],
        found: Settings,
        guess: Settings,
        database: Database,
        remarks: list[str],
    ) -> Settings:
        """With the state of cysteine and the missed cleavages."""
        if not looks:
            return found
        trials = Trials.of(looks, guess.digestion, database.index.proteins)
        cysteine = searched = cysteine_of(guess.digestion)
        # A state that is variable is searched anyway. What the other cysteines carry is open.
        states = [name for name in CYSTEINES if name not in found.variable]
        evidence = trials.cysteine_evidence([searched, *states])
        # Where no cysteine peptide shows, being less absent is no evidence for a state.
        to_beat = np.maximum(evidence[searched], 0)
        gains = {name: own - to_beat for name, own in evidence.items()}
        if looks[0].is_certain:
            support = {name: gain.sum() for name, gain in gains.items()}
        else:  # a state counts only if it puts a hit beyond doubt
            surplus = np.array([look.surplus for look in looks])
            support = {name: np.minimum(gain, surplus + gain).max() for name, gain in gains.items()}
        best = max(support, key=lambda name: support[name])
        if self.stated.fixed is None and support[best] > -np.log(UNUSUAL_ODDS):
            cysteine = best
            found = replace(found, fixed=() if best == FREE else (best,))
        elif support[best] > CONTRADICTION:
            remarks.append(_contradiction(f"cysteine is {_in_words(best)}", _in_words(searched)))
        could_miss_more = looks[0].is_certain and guess.digestion.missed_cleavages < 2
        if could_miss_more and trials.second_missed_evidence(cysteine).sum() > CONTRADICTION:
            if self.stated.missed_cleavages is None:
                return replace(found, missed_cleavages=2)
            said = f"at most {found.missed_cleavages}"
            remarks.append(_contradiction("peptides have two missed cleavages", said))
        return found


def _in_words(cysteine: str) -> str:
    return cysteine.removesuffix(" (C)").lower()


def _contradiction(found: str, stated: str) -> str:
    return f"The data say that {found}, but the search used {stated}, as you stated."


def _one_for_each_protein(looks: Sequence[FirstLook]) -> list[FirstLook]:
    """The best certain looks."""
    best: dict[int, FirstLook] = {}
    for look in sorted(looks, key=lambda look: -look.surplus):
        if look.is_certain:
            best.setdefault(look.protein, look)
    return list(best.values())[:MOST_TRIED_PROTEINS]


def _doubtful_looks(batch: Calibrated, database: Database) -> list[FirstLook]:
    rows = np.argsort([-look.surplus for look in batch.looks], kind="stable")[:MOST_DOUBTFUL_SPOTS]
    looks = []
    for row in rows:
        look = batch.looks[row]
        looks += finished(best_looks(look.peaks, look.start, database, N_DOUBTFUL_HITS))
    return [look for look in looks if look.protein >= 0]

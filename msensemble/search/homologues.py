"""A homologue beside a protein may be no more than a variant of that protein.

If one residue of the sample differs from its entry, the peptides over that residue are left
unmatched, and a homologue often has them. They are tall and exact, and decoys know nothing of it.
"""

import numpy as np

from ..arrays import Ints
from ..peptides.fasta import Proteins
from ..spectra.spectrum import PeakList
from .evidence import Hit

WORD = 5  # residues
# Two random words are equal once in so many pairs: 17 ** WORD, at the usual shares of the residues.
PAIRS_PER_CHANCE_WORD = 1.4e6
# Albumins of a bird and a mammal, under half of whose residues are equal, share some 25 words.
FEWEST_SHARED_WORDS, CHANCE_FACTOR = 10, 5


def are_homologues(proteins: Proteins, one: int, other: int) -> bool:
    own, theirs = (_words(proteins.sequence(protein)) for protein in (one, other))
    by_chance = len(own) * len(theirs) / PAIRS_PER_CHANCE_WORD
    return len(own & theirs) >= FEWEST_SHARED_WORDS + CHANCE_FACTOR * by_chance


def _words(sequence: str) -> set[str]:
    return {sequence[start : start + WORD] for start in range(len(sequence) - WORD + 1)}


def peaks_over_one_residue(hit: Hit, peaks: PeakList) -> Ints:
    """The matched peaks of the most intensity that a single variant residue could account for."""
    start, end, peak = hit.matches.forms.start, hit.matches.forms.end, hit.matches.peak
    heights = np.ones(len(peak)) if peaks.intensity is None else peaks.intensity[peak]
    # Where peptides overlap most, one of them starts.
    covers_start = (start <= start[:, None]) & (start[:, None] <= end)
    return peak[covers_start[(covers_start @ heights).argmax()]]

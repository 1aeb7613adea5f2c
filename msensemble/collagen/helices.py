"""Finds the type I chains in a FASTA, and lays each triple helix on the standard positions."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..peptides.fasta import Proteins

HELIX_LENGTH = 1014  # residues of a type I chain, from its first Gly-X-Y
UNKNOWN = "X"
TYPE_I = ("COL1A1", "COL1A2", "COL1A3")  # bony fishes have the third

FEWEST_REPEATS = 10  # of Gly-X-Y, in a stretch that counts as helix
_REPEATS = re.compile(f"(?:G..){{{FEWEST_REPEATS},}}")
_HELIX = re.compile(r"(?:G..){10,}(?:...(?:G..){10,})*")  # a glycine may be misread
_GENE = re.compile(r"(?i)(?<![a-z0-9])COL?(\d+)A(\d)([ab]?)(?![a-z0-9])")
_ALPHA_THEN_TYPE = re.compile(r"(?i)alpha[- ]?(\d) ?\(([IVX]+)\)")
_TYPE_AND_ALPHA = re.compile(r"(?i)(?=.*\btype[- ]([IVX]+|\d+)\b).*alpha[- ]?(\d)")
# How the helices begin, for records whose header names no chain.
_FIRST_RESIDUES = {"COL1A1": re.compile("GPMGP[SA]GPRG"), "COL1A2": re.compile("GPMG[LM]MG.RG")}
_HELIX_START = re.compile(r"(?:G..){0,4}?(?=GPMG)")  # a telopeptide may end in Gly-X-Y by chance

WORD = 9  # residues that two sequences must have in common to count as alike there
LEAST_SHARED_WORDS = 0.4  # of a record that names no chain; other types share under a fifth
WINDOW_TRIPLETS = 15  # the shortest exon has as many
LEAST_IDENTITY = 0.75  # within a window; unrelated stretches of helix have about half
SEAM_TRIPLETS = 3  # so many beside a gap may belong to its other side


class Helix(NamedTuple):
    protein: int  # its row in the FASTA
    chain: str
    residues: str  # residue i is at helix position i + 1, and UNKNOWN where the record has none


def find_helices(proteins: Proteins) -> list[Helix]:
    """Of whole precursors, isoforms and fragments. Other proteins are left out."""
    sequences = {row: proteins.sequence(row) for row in _rows_with_repeats(proteins)}
    sequences = {row: own for row, own in sequences.items() if _REPEATS.search(own)}
    chains = {row: _stated_chain(proteins.header(row), own) for row, own in sequences.items()}
    longest = {row: _longest_helix(own) for row, own in sequences.items()}

    whole: list[Helix] = []
    for chain in TYPE_I:
        rows = [row for row in sequences if chains[row] == chain]
        lengths = Counter(len(longest[row]) for row in rows)
        full_length = max(lengths, default=0)
        whole += [Helix(r, chain, longest[r]) for r in rows if len(longest[r]) == full_length]

    placed = {helix.protein for helix in whole}
    partial = [row for row in sequences if row not in placed and chains[row] in ("", *TYPE_I)]
    words = [_words(helix.residues) for helix in whole] if partial else []
    helices = list(whole)
    for row in partial:
        own = _words(" ".join(_REPEATS.findall(sequences[row])))
        shares = [
            len(own & theirs) / len(own) if chains[row] in ("", helix.chain) else -1
            for helix, theirs in zip(whole, words, strict=True)
        ]
        if shares and max(shares) >= (0 if chains[row] else LEAST_SHARED_WORDS):
            model = whole[int(np.argmax(shares))]
            helices.append(Helix(row, model.chain, _aligned(sequences[row], model.residues)))
    return sorted(helix for helix in helices if helix.residues.strip(UNKNOWN))


def _rows_with_repeats(proteins: Proteins) -> list[int]:
    """The few that `_REPEATS` may match. It is too slow to be tried on whole proteomes."""
    is_glycine = np.asarray(proteins.residues) == ord("G")
    n_starts = max(len(is_glycine) - 3 * FEWEST_REPEATS, 0)
    is_start = np.ones(n_starts, bool)
    for repeat in range(FEWEST_REPEATS):
        is_start &= is_glycine[3 * repeat :][:n_starts]
    rows = np.searchsorted(proteins.borders, np.flatnonzero(is_start)) - 1
    return sorted(set(rows.tolist()))


def _stated_chain(header: str, sequence: str) -> str:
    """Such as "COL1A2", or "other" for another type; empty if nothing tells."""
    if gene := _GENE.search(header):
        # The fishes' α3 chain comes from a second copy of the gene of α1.
        kind, number = gene[1], "3" if (gene[2] + gene[3].lower()) == "1b" else gene[2]
    elif named := _ALPHA_THEN_TYPE.search(header):
        number, kind = named.groups()
    elif named := _TYPE_AND_ALPHA.match(header):
        kind, number = named.groups()
    else:
        return next((name for name, first in _FIRST_RESIDUES.items() if first.search(sequence)), "")
    return f"COL1A{number}" if kind.upper() in ("1", "I") else "other"


def _longest_helix(sequence: str) -> str:
    repeats = max(_HELIX.findall(sequence), key=len)
    before = _HELIX_START.match(repeats)
    return repeats[before.end() if before else 0 :][:HELIX_LENGTH]


def _words(residues: str) -> set[str]:
    return {
        residues[at : at + WORD] for at in range(len(residues) - WORD + 1) if residues[at] == "G"
    }


def _aligned(sequence: str, model: str) -> str:
    """Gives each triplet of the model the record's triplet whose surroundings are most like it."""
    n_triplets, reach = len(model) // 3, WINDOW_TRIPLETS // 2
    padded = UNKNOWN * len(model) + sequence + UNKNOWN * len(model)
    own, theirs = (np.frombuffer(text.encode(), np.uint8) for text in (padded, model))
    # A row for each offset of the record against the model, and a column for each triplet.
    same = (sliding_window_view(own, len(model)) == theirs).reshape(-1, n_triplets, 3).sum(axis=2)
    running = np.pad(same.cumsum(axis=1), ((0, 0), (1, 0)))
    triplet = np.arange(n_triplets)
    first, last = np.maximum(triplet - reach, 0), np.minimum(triplet + reach + 1, n_triplets)
    identity = (running[:, last] - running[:, first]) / (3 * (last - first))
    offset = np.where(identity.max(axis=0) >= LEAST_IDENTITY, identity.argmax(axis=0), -1)
    nearby = sliding_window_view(np.pad(offset, SEAM_TRIPLETS, "edge"), 2 * SEAM_TRIPLETS + 1)
    is_sure = (offset >= 0) & (np.ptp(nearby, axis=1) == 0)
    return "".join(
        padded[place : place + 3] if sure else UNKNOWN * 3
        for place, sure in zip((offset + 3 * triplet).tolist(), is_sure.tolist(), strict=True)
    )

"""The peptides that a reader checks: the standard markers, and those that decided the answer."""

from typing import NamedTuple

import numpy as np

from .fingerprint import Fingerprint
from .library import Library, Locus
from .naming import Naming
from .tree import Tree

# Where the markers lie, with the letters that they had before they were named by their position.
MARKER_LETTERS = {
    Locus("COL1A1", 508, 0): "P1",
    Locus("COL1A2", 978, 0): "A",
    Locus("COL1A2", 484, 0): "B",
    Locus("COL1A2", 502, 0): "C",
    Locus("COL1A2", 292, 0): "P2",
    Locus("COL1A2", 793, 0): "D",
    Locus("COL1A2", 454, 0): "E",
    Locus("COL1A1", 586, 1): "F",
    Locus("COL1A2", 757, 0): "G",
}
LEAST_WEIGHT = 1.0  # in score, of a peptide that is listed as separating


class Marker(NamedTuple):
    form: int
    peak: int | None = None  # None if the form does not show
    deamidations: int = 0  # of that peak


class Separator(NamedTuple):
    """A locus at which the best animal and the runner-up differ. None is no peptide there."""

    best: Marker | None
    runner_up: Marker | None
    weight: float  # in score; positive for the best


def markers(library: Library, found: Fingerprint) -> list[Marker]:
    """The forms that show of each marker's likeliest variant, or else the one to expect."""
    listed = []
    for locus in MARKER_LETTERS:
        if locus.chain in library.numbered_chains and (variants := library.variants_at.get(locus)):
            likeliest = variants[int(found.present[variants].argmax())]
            listed += _forms_shown(library, found, likeliest)
    return listed


def separators(tree: Tree, found: Fingerprint, naming: Naming) -> list[Separator]:
    """The weightiest first."""
    if naming.runner_up is None:
        return []
    library, rivals = tree.library, (naming.ranking[0], naming.runner_up)
    weights = found.by_locus[rivals[0]] - found.by_locus[rivals[1]]
    present = [tree.variants_of(placement) for placement in rivals]
    borders, listed = np.append(library.first_variant, len(library.variants)), []
    for locus in np.argsort(-np.abs(weights), kind="stable").tolist():
        if abs(weights[locus]) < LEAST_WEIGHT:
            break
        first, last = borders[locus : locus + 2]
        variants = [int(first + own[first:last].argmax()) for own in present]
        if variants[0] != variants[1]:
            best, other = (next(iter(_forms_shown(library, found, v)), None) for v in variants)
            listed.append(Separator(best, other, float(weights[locus])))
    return listed


def _forms_shown(library: Library, found: Fingerprint, variant: int) -> list[Marker]:
    """The likeliest first, each with its lightest peak; if none shows, the likeliest with none."""
    forms = np.arange(*library.forms.variant.searchsorted([variant, variant + 1]))
    forms = forms[np.argsort(-found.log_odds[forms], kind="stable")].tolist()
    shown = [Marker(form, *found.peak_of[form]) for form in forms if form in found.peak_of]
    return shown or [Marker(form) for form in forms[:1]]

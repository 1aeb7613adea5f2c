"""Which forms of collagen show in a spectrum, as a sum of effects on the log odds.

benchmarks/collagen_model.py fits detectability.tsv, and docs/zooms.md says on what.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from ..arrays import Floats
from .library import Library, Variant

TABLE = Path(__file__).with_name("detectability.tsv")
MASS_STEP = 400  # Da


@cache
def shipped_effects() -> dict[str, float]:
    rows = (line.split("\t") for line in TABLE.read_text("utf-8").splitlines()[1:])
    return {trait: float(effect) for trait, effect in rows}


def traits(variant: Variant, extra: int, mz: float) -> list[str]:
    """What may bear on whether a form shows. A trait with no effect in the table counts for 0."""
    (chain, start, missed), sequence = variant
    place = f"{chain} {start}, {missed} missed"
    n_prolines = min(variant.count_in_third_place("P"), 4)
    can_take_more = "M" in sequence or variant.count_in_third_place("K") > 0
    inner = sequence[:-1]
    return [
        "any",
        f"m/z from {int(mz // MASS_STEP) * MASS_STEP}",
        f"ends in {sequence[-1]}, {missed} missed, R inside: {'R' in inner}",
        f"{extra:+} OH on {n_prolines} Y-prolines",
        f"{extra:+} OH, M or Y-lysine: {can_take_more}",
        place,
        f"{place}, ends in {sequence[-1]} after {len(sequence)}",
        f"{place}, {extra:+} OH",
    ]


def form_traits(library: Library) -> list[list[str]]:
    forms = library.forms
    columns = forms.variant.tolist(), forms.extra.tolist(), forms.mz.tolist()
    return [
        traits(library.variants[row], extra, mz) for row, extra, mz in zip(*columns, strict=True)
    ]


def log_odds_of_showing(library: Library, effects: Mapping[str, float]) -> Floats:
    """For each form, in a typical spectrum of an animal that has it."""
    return np.array([sum(effects.get(trait, 0) for trait in own) for own in form_traits(library)])

"""Lays spots out on plates, where their names give wells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

ROW_NAMES = [*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF")]
PLATE_FORMATS = [(2, 3), (4, 6), (8, 12), (16, 24), (32, 48)]
_WELL = re.compile(r"(?<![A-Z\d])(A[A-F]|[A-Z])0?([1-9]|[1-3]\d|4[0-8])(?![A-Z\d])", re.I | re.A)

# What may tell two spots in the same well apart, from the text before and after the well.
_PLATE_NAMES: list[Callable[[str, str], str]] = [
    lambda before, after: before.rpartition("/")[0],
    lambda before, after: "",
    lambda before, after: before,
    lambda before, after: f"{before}*{after}",
]


@dataclass(frozen=True)
class Plate:
    name: str
    spots: dict[tuple[int, int], int]  # each spot's number, by row and column from 0

    @property
    def shape(self) -> tuple[int, int]:
        """The smallest standard format that holds the wells."""
        last_row, last_column = map(max, zip(*self.spots, strict=True))
        return next(s for s in PLATE_FORMATS if last_row < s[0] and last_column < s[1])


def lay_out(names: Sequence[str]) -> list[Plate]:
    """No plate unless half of the names give a well, and every spot has a place of its own."""
    found = {n: wells for n, name in enumerate(names) if (wells := list(_WELL.finditer(name)))}
    if len(found) < max(2, len(names) / 2):
        return []
    # In "P1_A3" or "A3_R1" the well is the part that varies more.
    which = max((-1, 0), key=lambda at: len({wells[at][0] for wells in found.values()}))
    for plate_name in _PLATE_NAMES:
        plates: dict[str, dict[tuple[int, int], int]] = {}
        for number, wells in found.items():
            well = wells[which]
            name = plate_name(well.string[: well.start()], well.string[well.end() :])
            place = ROW_NAMES.index(well[1].upper()), int(well[2]) - 1
            plates.setdefault(name, {})[place] = number
        if sum(map(len, plates.values())) == len(found) >= 2 * len(plates):
            return [Plate(name, spots) for name, spots in plates.items()]
    return []

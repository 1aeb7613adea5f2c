"""Lays spots out on plates, where their names give wells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple, Self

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


class Well(NamedTuple):
    row: int  # from 0
    column: int

    @classmethod
    def of(cls, found: re.Match[str]) -> Self:
        return cls(ROW_NAMES.index(found[1].upper()), int(found[2]) - 1)


@dataclass(frozen=True)
class Plate:
    name: str
    spots: dict[Well, int]  # each spot's number

    @property
    def shape(self) -> tuple[int, int]:
        """The smallest standard format that holds the wells."""
        last_row, last_column = map(max, zip(*self.spots, strict=True))
        return next(s for s in PLATE_FORMATS if last_row < s[0] and last_column < s[1])


def as_well(text: str) -> Well | None:
    """For text that is only a well: "A1", "a01" or "A:1"."""
    found = _WELL.fullmatch(re.sub(r"(?<=[A-Za-z])[ :-]", "", text.strip()))
    return Well.of(found) if found else None


def wells_in(names: Sequence[str]) -> dict[int, re.Match[str]]:
    """Where in it the well stands, by the number of each name that gives one."""
    found = {n: wells for n, name in enumerate(names) if (wells := list(_WELL.finditer(name)))}
    # In "P1_A3" or "A3_R1" the well is the part that varies more.
    which = max((-1, 0), key=lambda at: len({wells[at][0] for wells in found.values()}))
    return {number: wells[which] for number, wells in found.items()}


def lay_out(names: Sequence[str]) -> list[Plate]:
    """No plate unless half of the names give a well, and every spot has a place of its own."""
    found = wells_in(names)
    if len(found) < max(2, len(names) / 2):
        return []
    for plate_name in _PLATE_NAMES:
        plates: dict[str, dict[Well, int]] = {}
        for number, well in found.items():
            name = plate_name(well.string[: well.start()], well.string[well.end() :])
            plates.setdefault(name, {})[Well.of(well)] = number
        if sum(map(len, plates.values())) == len(found) >= 2 * len(plates):
            return [Plate(name, spots) for name, spots in plates.items()]
    return []

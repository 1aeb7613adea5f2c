"""The headings of a table, compared without regard to case, punctuation and units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

# A unit or remark after a heading. "(M+H)" is none: it says what kind of mass this is.
BRACKETS = re.compile(r"(?<=\S) *[(\[](?!m\+h)[^()\[\]]*[)\]]", re.IGNORECASE)


def as_key(text: str) -> str:
    """In lower case, with letters and digits only."""
    return re.sub(r"[\W_]", "", text.lower())


@dataclass(frozen=True)
class Header:
    """Every heading of a table as it was written, whether or not a reader uses its column."""

    headings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.headings)

    @cached_property
    def keys(self) -> list[str]:
        return [as_key(heading) for heading in self.headings]

    @cached_property
    def keys_without_units(self) -> list[str]:
        return [as_key(BRACKETS.sub("", heading)) for heading in self.headings]

    def position(self, spellings: Iterable[str]) -> int | None:
        """The column of the first of these keys that is there. "Area" goes before "Area (%)"."""
        return next((self._positions[key] for key in spellings if key in self._positions), None)

    @cached_property
    def _positions(self) -> dict[str, int]:
        positions: dict[str, int] = {}
        for at in sorted(range(len(self)), key=lambda at: bool(BRACKETS.search(self.headings[at]))):
            positions.setdefault(self.keys[at], at)
            positions.setdefault(self.keys_without_units[at], at)
        return positions

    def matching(self, patterns: Iterable[str]) -> list[int]:
        """All columns whose keys match the first of these regular expressions that any does."""
        for keys, pattern in product((self.keys, self.keys_without_units), patterns):
            if found := [at for at, key in enumerate(keys) if re.fullmatch(pattern, key)]:
                return found
        return []

"""The commands that list enzymes and modifications."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from .common import say

if TYPE_CHECKING:
    from ..peptides.chemistry import Modification


def enzymes(
    word: Annotated[str, typer.Argument(help="Only those with this in a name.")] = "",
) -> None:
    """List the enzymes, and where each cuts."""
    from ..peptides.enzymes import OTHER_SPELLINGS, all_enzymes, describe_rule

    rows = [
        (name, describe_rule(name), ", ".join(OTHER_SPELLINGS.get(name, ())))
        for name in all_enzymes()
        if _holds(word, name, *OTHER_SPELLINGS.get(name, ()))
    ]
    if not rows:
        raise InputError(f"no enzyme has '{word}' in its name")
    _print_table(("enzyme", "cuts", "also called"), rows)


def modifications(
    word: Annotated[
        str, typer.Argument(help="Part of a name, or a mass such as 79.97.", show_default=False)
    ] = "",
    everything: Annotated[bool, typer.Option("--all", help="All of Unimod.")] = False,
) -> None:
    """List the common modifications, or search Unimod."""
    from ..peptides.chemistry import all_modifications
    from ..peptides.modification_spelling import COMMON_NAMES

    rows = [
        (m.name, f"{m.monoisotopic_shift:+.4f}", ", ".join(COMMON_NAMES.get(m.name, ())))
        for m in all_modifications()
        if (_is_sought(word, m) if word or everything else m.name in COMMON_NAMES)
    ]
    if not rows:
        raise InputError(f"no modification matches '{word}'; give it as a mass: '+57.02 (C)'")
    _print_table(("modification", "mass", "also called"), rows)
    if not word and not everything:
        say("These are the common ones. Add a word or a mass to search Unimod, or --all.")


def _is_sought(word: str, modification: "Modification") -> bool:
    from ..peptides.modification_spelling import COMMON_NAMES, COMMON_TITLES, reach_of_digits

    if number := re.fullmatch(r"[-+]?\d+(?:[.,](\d+))?", word):
        mass, shift = float(word.replace(",", ".")), modification.monoisotopic_shift
        # Without a sign, losses are found too: a leading "-" would read as an option.
        distance = abs(mass - (shift if word[0] in "+-" else abs(shift)))
        return distance < reach_of_digits(len(number[1] or ""))
    names = COMMON_NAMES.get(modification.name, ()) + COMMON_TITLES.get(modification.title, ())
    return _holds(word, modification.name, *names)


def _holds(word: str, *names: str) -> bool:
    from ..peptides.modification_spelling import loose_spelling

    return any(loose_spelling(word) in loose_spelling(name) for name in names)


def _print_table(header: tuple[str, str, str], rows: list[tuple[str, str, str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, *rows]:
        print("  ".join(map(str.ljust, row, widths)).rstrip())

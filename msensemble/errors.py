"""The one exception that stands for a mistake in what the user gave."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or name that cannot be used. The message is one line and names the cause."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of the choices.

    Args:
        what: The kind of thing that was named, such as "enzyme".
        name: What the user gave.
        known: The choices.

    Returns:
        An error to raise. It lists the choices if they are few, else the closest ones.
    """
    choices = sorted(known)
    if len(choices) <= 12:
        return InputError(f"there is no {what} '{name}'; choose from {', '.join(choices)}")
    spelling = {choice.lower(): choice for choice in choices}
    close = " or ".join(f"'{spelling[c]}'" for c in get_close_matches(name.lower(), spelling))
    return InputError(
        f"there is no {what} '{name}'" + (f"; did you mean {close}?" if close else "")
    )

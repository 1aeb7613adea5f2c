"""How a long job tells its caller how far it is."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], total: int, step: str, /) -> Iterable[Item]:
        """Passes the items through, counting them."""


def silent(items: Iterable[Item], total: int, step: str, /) -> Iterable[Item]:
    return items

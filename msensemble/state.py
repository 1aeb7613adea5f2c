"""What a fitted component hands over to be saved."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError


@dataclass(frozen=True)
class State:
    """JSON values and numeric arrays. `version` belongs to the component that wrote them."""

    version: int = 1
    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def require_version(self, newest: int) -> None:
        """Refuses a state that a later release of its component wrote."""
        if self.version > newest:
            raise InputError(
                f"it holds a state of version {self.version}, and the installed plugin reads "
                f"up to version {newest}; upgrade it"
            )

    def checked_arrays(self, **layout: tuple[Any, ...]) -> dict[str, NDArray[Any]]:
        """The arrays named, each of which must be finite and have the (type, *shape) given."""
        for name, (dtype, *shape) in layout.items():
            array = self.arrays[name]
            if array.dtype != dtype or array.shape != tuple(shape) or not np.isfinite(array).all():
                raise InputError(f"its array '{name}' has the wrong type, shape or values")
        return {name: np.ascontiguousarray(self.arrays[name]) for name in layout}


class Stateless:
    """Base for a component with nothing to save."""

    def get_state(self) -> State:
        return State()

    def set_state(self, state: State) -> None:
        state.require_version(1)

"""What a fitted component hands over to be saved."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError


@dataclass(frozen=True)
class State:
    """What a component stores in a model file.

    Args:
        version: Of the component's own layout. Raise it when that changes.
        values: Anything that JSON can hold.
        arrays: Numeric NumPy arrays of any shape.

    Example:
        >>> import numpy as np
        >>> from msensemble.plugin import State
        >>> state = State(1, values={"intercept": 0.5}, arrays={"slopes": np.zeros(3)})
        >>> state.checked_arrays(slopes=(np.float64, 3))
        {'slopes': array([0., 0., 0.])}
    """

    version: int = 1
    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def require_version(self, newest: int) -> None:
        """Refuses, with `InputError`, a state that a later release of its component wrote.

        Args:
            newest: The highest version that the caller can read.
        """
        if self.version > newest:
            raise InputError(
                f"it holds a state of version {self.version}, and the installed plugin reads "
                f"up to version {newest}; upgrade it"
            )

    def checked_arrays(self, **layout: tuple[Any, ...]) -> dict[str, NDArray[Any]]:
        """Takes arrays from a file that may be damaged, or raises `InputError`.

        Args:
            **layout: For each array's name, the (type, *shape) that it must have.

        Returns:
            Those arrays by name, contiguous and finite.
        """
        for name, (dtype, *shape) in layout.items():
            array = self.arrays[name]
            if array.dtype != dtype or array.shape != tuple(shape) or not np.isfinite(array).all():
                raise InputError(f"its array '{name}' has the wrong type, shape or values")
        return {name: np.ascontiguousarray(self.arrays[name]) for name in layout}


class Stateless:
    """Base for a component with nothing to save."""

    def get_state(self) -> State:
        """Stores nothing.

        Returns:
            An empty state of version 1.
        """
        return State()

    def set_state(self, state: State) -> None:
        """Restores nothing.

        Args:
            state: What `get_state` gave. A later version is refused.
        """
        state.require_version(1)

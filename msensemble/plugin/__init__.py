"""All that a plugin may use of msensemble. docs/plugins.md has an example of each kind.

The names are listed in api.py. They are imported at first use, since they come from packages that
need this one's registry.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        api = import_module(".api", __name__)
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))

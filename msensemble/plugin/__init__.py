"""All that a plugin may use of msensemble. docs/plugins.md has an example of each kind.

The names are listed in api.py, which is read but never run. Each is imported at first use, since
they come from packages that need this one's registry, and a reader has no use for the learners.
"""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    @cache
    def _module_by_name() -> dict[str, str]:
        """lazy_loader does this for stubs, but only for names from within the same package."""
        lines = ast.parse(Path(__file__).with_name("api.py").read_bytes()).body
        imports = [line for line in lines if isinstance(line, ast.ImportFrom)]
        return {
            each.name: "." * line.level + line.module for line in imports for each in line.names
        }

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if name not in _module_by_name():
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(_module_by_name()[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted(_module_by_name())

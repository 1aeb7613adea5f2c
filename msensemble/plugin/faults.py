"""Reports what goes wrong in a plugin under its name."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


class PluginError(InputError):
    """A plugin failed to load, raised an exception or broke its contract.

    The message names the plugin. The original exception, with its traceback, is the cause.
    """


class Breach(Exception):
    """What a component gave, and what it should have given."""


def describe(error: BaseException) -> str:
    """One line, with the place where the exception left the plugin's own code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<")
        and Path(__file__).parents[1] not in Path(frame.filename).parents
        and "importlib" not in Path(frame.filename).parts
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
    return " ".join(f"{type(error).__name__}{place}: {error}".split())


@contextmanager
def blaming(culprit: object) -> Iterator[None]:
    """An `InputError` passes as it is: that is how a component refuses the user's input."""
    try:
        yield
    except InputError:
        raise
    except Breach as breach:
        raise PluginError(f"{culprit} {breach}") from None
    except (Exception, SystemExit) as error:
        raise PluginError(f"{culprit} raised {describe(error)}") from error

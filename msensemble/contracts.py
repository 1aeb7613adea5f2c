"""Holds a plugin's component to its Protocol, so that a fault is reported under its name."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .state import State

ORIGIN = "msensemble origin"  # the key in a saved state for the plugin's name and options


class PluginError(InputError):
    """A plugin failed to load, raised an exception or broke its contract."""


class Breach(Exception):
    """What a component gave, and what it should have given."""


def describe(error: BaseException) -> str:
    """One line, with the place where the exception left the plugin's own code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<")
        and Path(__file__).parent not in Path(frame.filename).parents
        and "importlib" not in Path(frame.filename).parts
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
    return " ".join(f"{type(error).__name__}{place}: {error}".split())


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """An `InputError` passes as it is: that is how a component refuses the user's input."""
    try:
        yield
    except InputError:
        raise
    except Breach as breach:
        raise PluginError(f"{culprit} {breach}") from None
    except (Exception, SystemExit) as error:
        raise PluginError(f"{culprit} raised {describe(error)}") from error


class Guarded:
    """Stands in for a component, and checks what the methods of its Protocol give."""

    def __init__(self, component: Any, protocol: type, culprit: str, origin: dict[str, str]) -> None:
        members = {name for name in dir(protocol) if not name.startswith("_")}
        if absent := sorted(members - set(dir(component))):
            advice = "; inherit Stateless if it has nothing to save" * ("get_state" in absent)
            raise PluginError(f"{culprit} lacks {' and '.join(absent)}{advice}")
        self.__dict__.update(_component=component, _members=members)
        self.__dict__.update(_culprit=culprit, _origin=origin)

    def __getattr__(self, name: str) -> Any:
        if "_members" not in self.__dict__:  # while it is being copied
            raise AttributeError(name)
        if name not in self._members:
            return getattr(self._component, name)
        check = getattr(_Checks(self._component, self._origin), name, lambda given, *_, **__: given)
        with blaming(self._culprit):
            member = getattr(self._component, name)
            if not callable(member):
                return check(member)

        def call(*arguments: Any, **options: Any) -> Any:
            with blaming(self._culprit):
                return check(member(*arguments, **options), *arguments, **options)

        return self._lazily(call) if name == "read" else call

    def _lazily(self, call: Callable[..., Iterator[Any]]) -> Callable[..., Iterator[Any]]:
        """A generator does its work, and fails, only when it is iterated."""

        def iterate(*arguments: Any) -> Iterator[Any]:
            with blaming(self._culprit):
                yield from call(*arguments)

        return iterate


def _numbers(given: Any, shape: tuple[int, ...], least: float = -np.inf) -> Any:
    array = np.asarray(given)
    if array.dtype.kind not in "fiub":
        raise Breach(f"gave a {type(given).__name__}, not an array of numbers")
    if array.shape != shape:
        raise Breach(f"gave shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise Breach("gave a value that is not finite")
    if (array < least).any():
        raise Breach(f"gave a value below {least}")
    return array if array.dtype.kind == "f" else array.astype(float)


def _instance(given: Any, class_name: str) -> Any:
    # By name, since those classes' modules import this one.
    if class_name not in (base.__name__ for base in type(given).__mro__):
        raise Breach(f"gave a {type(given).__name__}, not a {class_name}")
    return given


class _Checks:
    """Named as the Protocols' members. Each takes what the member gave, then its arguments."""

    def __init__(self, component: Any, origin: dict[str, str]) -> None:
        self.component, self.origin = component, origin

    def names(self, given: Any) -> Any:
        if isinstance(given, str) or not all(isinstance(name, str) for name in given):
            raise Breach("must have a list of strings as its names")
        return given

    def suffixes(self, given: Any) -> Any:
        if isinstance(given, str) or not all(s[:1] == "." and s == s.lower() for s in given):
            raise Breach("must have a list of suffixes in lower case, each with its dot")
        return given

    def get_state(self, given: Any) -> State:
        import json

        state: State = _instance(given, "State")
        try:
            json.dumps(state.values)
        except (TypeError, ValueError) as error:
            raise Breach(f"gave state values that are not JSON ({error})") from None
        if any(np.asarray(array).dtype.hasobject for array in state.arrays.values()):
            raise Breach("gave a state array of Python objects")
        return replace(state, values={**state.values, ORIGIN: self.origin})

    def transform(self, given: Any, peptides: Any) -> Any:
        return _numbers(given, (len(peptides), len(self.names(self.component.names))))

    def predict(self, given: Any, X: Any) -> Any:
        return _numbers(given, (len(X),))

    def quantize(self, given: Any, data: Any, *_: Any, **__: Any) -> Any:
        members, dims = data.subspaces.shape
        nodes = (np.shape(_instance(given, "Codebooks").prototypes)[1:2] or (1,))[0]
        _numbers(given.prototypes, (members, nodes, dims))
        _numbers(given.steps, (members,) * (np.ndim(given.steps) == 3) + (nodes, nodes), 0)
        return given

    def coefficients(self, given: Any, strength: float, data: Any, *_: Any, **__: Any) -> Any:
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise Breach(f"gave a {type(given).__name__}, not a pair of coefficients")
        _numbers(given[0], ())
        _numbers(given[1], data.rates.shape if np.ndim(given[1]) else ())
        return given

    def member_weights(self, given: Any, diagnostics: Any) -> Any:
        return _numbers(given, (diagnostics.n_members,), 0)

    def relevance(self, given: Any, X: Any, *_: Any, **__: Any) -> Any:
        return _numbers(given, (X.shape[1],), 0)

    def score(self, given: Any, candidates: Any) -> Any:
        return _numbers(given, (len(candidates),))

    def read(self, given: Any, path: Path) -> Iterator[Any]:
        if not hasattr(given, "__iter__"):
            raise Breach(f"gave a {type(given).__name__}, not a list or generator of spectra")
        return (_instance(spectrum, "Spectrum") for spectrum in given)

    def pick(self, given: Any, spectrum: Any) -> Any:
        shape = (np.size(_instance(given, "PeakList").mz),)
        mz = _numbers(given.mz, shape, 0)
        if (np.diff(mz) < 0).any():
            raise Breach("gave peaks that are not in rising m/z")
        heights = None if given.intensity is None else _numbers(given.intensity, shape)
        return replace(given, mz=mz, intensity=heights)

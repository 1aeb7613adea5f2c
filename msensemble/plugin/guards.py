"""Holds a plugin's component to its Protocol, so that a fault is reported under its name."""

import ast
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from inspect import ismethod
from pathlib import Path
from typing import Any

import numpy as np

from ..state import State
from .faults import Breach, PluginError, blaming
from .offers import KINDS, Offer

ORIGIN = "msensemble origin"  # the key in a saved state for the plugin's name and options
_PROPERTIES = {"names", "suffixes", "uses_predictions"}


class Guarded:
    """Stands in for a component, and checks what the members of its Protocol give."""

    def __init__(self, offer: Offer, options: Mapping[str, Any]) -> None:
        self._offer, self._options, self._component = offer, options, offer.build(options)
        self._members = {
            name for name in dir(KINDS[offer.kind].protocol) if not name.startswith("_")
        }
        if absent := sorted(self._members - set(dir(self._component))):
            advice = "; inherit Stateless if it has nothing to save" * ("get_state" in absent)
            raise PluginError(f"{offer} lacks {' and '.join(absent)}{advice}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # copy and pickle ask for such names before there is a component
            raise AttributeError(name)
        # A method outside the Protocol may be an optional one, so its faults are named too.
        if name not in self._members and not ismethod(other := getattr(self._component, name)):
            return other
        check = getattr(_Checks(self._component), name, _unchecked)
        with blaming(self._offer):
            member = getattr(self._component, name)
            if name in _PROPERTIES:
                return check(member)

        def call(*arguments: Any, **options: Any) -> Any:
            with blaming(self._offer):
                return check(member(*arguments, **options), *arguments, **options)

        def iterate(*arguments: Any) -> Iterator[Any]:
            with blaming(self._offer):  # a generator fails only when it is iterated
                yield from call(*arguments)

        return iterate if name == "read" else call

    def get_state(self) -> State:
        """Adds the options, and the source's hash so that an edit makes a cached index stale."""
        state: State = self.__getattr__("get_state")()
        origin = {"plugin": self._offer.plugin, "source": self._offer.source_hash}
        origin |= {"options": repr(dict(self._options)), "names": self._names()}
        return replace(state, values={**state.values, ORIGIN: origin})

    def set_state(self, state: State) -> None:
        values = dict(state.values)
        if origin := values.pop(ORIGIN, None):
            self._options = ast.literal_eval(origin["options"])
            self._component = self._offer.build(self._options)
        self.__getattr__("set_state")(replace(state, values=values))
        if origin and origin["names"] != self._names():
            raise PluginError(f"{self._offer} has other features than the model was trained on")

    def _names(self) -> str:
        return ", ".join(self.names) if "names" in self._members else ""


def _unchecked(given: Any, *_: Any, **__: Any) -> Any:
    return given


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

    def __init__(self, component: Any) -> None:
        self.component = component

    def names(self, given: Any) -> Any:
        if isinstance(given, str) or not all(isinstance(name, str) for name in given):
            raise Breach("must have a list of strings as its names")
        return given

    def suffixes(self, given: Any) -> Any:
        if isinstance(given, str) or not all(s[:1] == "." and s == s.lower() for s in given):
            raise Breach("must have a list of suffixes in lower case, each with its dot")
        return given

    def get_state(self, given: Any) -> State:
        state: State = _instance(given, "State")
        try:
            json.dumps(state.values)
        except (TypeError, ValueError) as error:
            raise Breach(f"gave state values that are not JSON ({error})") from None
        if any(np.asarray(array).dtype.hasobject for array in state.arrays.values()):
            raise Breach("gave a state array of Python objects")
        return state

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

    def model_relevance(self, given: Any, diagnostics: Any) -> Any:
        return _numbers(given, (diagnostics.X.shape[1],))

    def score(self, given: Any, candidates: Any) -> Any:
        return _numbers(given, (len(candidates),))

    def tables(self, given: Any, evidence: Any) -> Any:
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise Breach(f"gave a {type(given).__name__}, not a dict of names and DataFrames")
        return {name: _instance(table, "DataFrame") for name, table in given.items()}

    def read(self, given: Any, path: Path) -> Iterator[Any]:
        if not hasattr(given, "__iter__"):
            raise Breach(f"gave a {type(given).__name__}, not a list or generator of spectra")
        return (_instance(spectrum, "Spectrum") for spectrum in given)

    def pick(self, given: Any, spectrum: Any) -> Any:
        shape = (np.size(_instance(given, "PeakList").mz),)
        mz = _numbers(given.mz, shape, 0)
        if (np.diff(mz) < 0).any():
            raise Breach("gave peaks that are not in rising m/z")
        heights = (
            None if given.intensity is None else _numbers(given.intensity, shape).astype(float)
        )
        return replace(given, mz=mz.astype(float), intensity=heights)

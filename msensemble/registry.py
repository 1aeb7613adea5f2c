"""Finds plugins and resolves a name to a component."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from .errors import InputError, unknown_name
from .hookspecs import Hooks

HOOK_OF_KIND = {
    "feature extractor": "msensemble_feature_extractors",
    "learner": "msensemble_learners",
    "quantizer": "msensemble_quantizers",
    "penalty": "msensemble_penalties",
    "aggregation rule": "msensemble_aggregation_rules",
    "relevance estimator": "msensemble_relevance_estimators",
    "scorer": "msensemble_scorers",
    "spectrum reader": "msensemble_spectrum_readers",
    "peak picker": "msensemble_peak_pickers",
}


@dataclass(frozen=True)
class Offer:
    """A named factory, and the plugin that it comes from."""

    kind: str
    name: str
    plugin: str
    factory: Callable[..., Any]

    @property
    def summary(self) -> str:
        return (self.factory.__doc__ or "").strip().partition("\n")[0]


class Registry:
    """The installed plugins. One that fails to load is noted in `failures` and stops no other."""

    def __init__(self) -> None:
        self.offers: list[Offer] = []
        self.failures: dict[str, str] = {}
        self._manager = pluggy.PluginManager("msensemble")
        self._manager.add_hookspecs(Hooks)
        for entry_point in entry_points(group="msensemble"):
            try:
                self.register(entry_point.load(), entry_point.value)
            except Exception as error:
                self.failures[entry_point.value] = f"{type(error).__name__}: {error}"

    def register(self, plugin: object, name: str) -> None:
        """Adds all that a module or object offers or, if one of its hooks is faulty, nothing."""
        self._manager.register(plugin, name)
        try:
            self._manager.check_pending()
            self.offers += [
                Offer(kind, component, name, factory)
                for kind, hook in HOOK_OF_KIND.items()
                for implementation in getattr(self._manager.hook, hook).get_hookimpls()
                if implementation.plugin is plugin
                for component, factory in implementation.function().items()
            ]
        except Exception:
            self.unregister(name)
            raise

    def unregister(self, name: str) -> None:
        self._manager.unregister(name=name)
        self.offers = [offer for offer in self.offers if offer.plugin != name]

    def names(self, kind: str) -> list[str]:
        return sorted({offer.name for offer in self.offers if offer.kind == kind})

    def create(self, kind: str, name: str, /, **options: Any) -> Any:
        offers = [o for o in self.offers if o.kind == kind and o.name.lower() == name.lower()]
        if len(offers) > 1:
            plugins = " and ".join(offer.plugin for offer in offers)
            raise InputError(f"the {kind} '{name}' is offered by both {plugins}")
        if not offers:
            broken = "".join(f"; plugin {p} failed to load ({e})" for p, e in self.failures.items())
            raise InputError(f"{unknown_name(kind, name, self.names(kind))}{broken}")
        try:
            inspect.signature(offers[0].factory).bind(**options)
        except TypeError as error:
            raise InputError(f"the {kind} '{name}' {error}") from None
        return offers[0].factory(**options)


@cache
def plugin_registry() -> Registry:
    """This process's plugins, loaded at first use."""
    return Registry()


def parse_choice(choice: str) -> tuple[str, dict[str, Any]]:
    """Splits "name(option=value, ...)". A value that is no Python literal is taken as text."""
    name, bracket, rest = choice.partition("(")
    source = f"f({rest}" if bracket else "f()"
    try:
        call = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError):
        call = None
    if not isinstance(call, ast.Call) or call.args or not all(k.arg for k in call.keywords):
        raise InputError(f"'{choice}' is not of the form name(option=value, ...)")
    return name.strip(), {str(k.arg): _option_value(source, k.value) for k in call.keywords}


def _option_value(source: str, node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        text = ast.get_source_segment(source, node)
        return {"true": True, "false": False}.get(str(text), text)


def resolve(kind: str, choice: object) -> Any:
    """The component that "name" or "name(option=value)" stands for; else `choice` itself."""
    if not isinstance(choice, str):
        return choice
    name, options = parse_choice(choice)
    return plugin_registry().create(kind, name, **options)

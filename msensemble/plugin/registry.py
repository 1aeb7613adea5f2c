"""Finds plugins and resolves a name to a component."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from .. import hookspecs
from ..errors import InputError, unknown_name
from ..state import State
from .faults import PluginError, describe
from .guards import ORIGIN, Guarded
from .offers import BUILT_IN, KINDS, Offer


class Registry:
    """The installed plugins. One that fails to load is noted in `failures` and stops no other.

    `without` names installed plugins, which are then not even imported, or single components.
    """

    has_met_other_plugins = False  # than the built-in ones, in any registry of this process

    def __init__(self, without: Iterable[str] = ()) -> None:
        self.without = {name.lower() for name in without}
        self.offers: list[Offer] = []
        self.failures: dict[str, str] = {}
        self.added: dict[str, object] = {}  # the plugins that were registered, not installed
        self.guards_built_ins = False  # only the test kit needs to
        self._manager = pluggy.PluginManager("msensemble")
        self._manager.add_hookspecs(hookspecs.Hooks)
        known: set[str] = set()
        for entry_point in entry_points(group="msensemble"):
            names = {entry_point.name.lower(), entry_point.value.lower()}
            known |= names
            if names.isdisjoint(self.without):
                try:
                    self._add(entry_point.load(), entry_point.value)
                except (Exception, SystemExit) as error:
                    self.failures[entry_point.value] = _cause(error)
        known |= {offer.name.lower() for offer in self.offers}
        if strangers := self.without - known:
            raise unknown_name("installed plugin", min(strangers), known)
        self.offers = [offer for offer in self.offers if offer.name.lower() not in self.without]

    def register(self, plugin: object, name: str) -> None:
        """Adds all that a module or object offers or, if one of its hooks is faulty, nothing."""
        self._add(plugin, name)
        self.added[name] = plugin

    def unregister(self, name: str) -> None:
        self._manager.unregister(name=name)
        self.added.pop(name, None)
        self.offers = [offer for offer in self.offers if offer.plugin != name]

    def _add(self, plugin: object, name: str) -> None:
        Registry.has_met_other_plugins |= not name.startswith(BUILT_IN)
        self._manager.register(plugin, name)
        try:
            self._manager.check_pending()
            offers = [
                offer
                for kind, (hook, _) in KINDS.items()
                for implementation in getattr(self._manager.hook, hook).get_hookimpls()
                if implementation.plugin is plugin
                for offer in _offers(kind, name, plugin, implementation.function())
            ]
            if not self._manager.get_hookcallers(plugin):
                raise PluginError("it has no function marked @hookimpl")
            # Every reader is asked for its suffixes, whatever files are read.
            for offer in offers:
                if offer.kind == "spectrum reader" and not offer.is_built_in:
                    list(Guarded(offer, {}).suffixes)
        except BaseException:
            self.unregister(name)
            raise
        self.offers += offers

    def names(self, kind: str) -> list[str]:
        return sorted({offer.name for offer in self.offers if offer.kind == kind})

    def find(self, kind: str, name: str) -> Offer:
        offers = self._matching(kind, name)
        if len(offers) > 1:
            raise InputError(
                f"the {kind} '{name}' is offered by both {offers[0].plugin} and "
                f"{offers[1].plugin}; leave an installed one out with --no-plugin"
            )
        if not offers and self.without:
            off = " and ".join(sorted(self.without))
            raise InputError(f"there is no {kind} '{name}' with {off} switched off{self._broken()}")
        if not offers:
            hint = self._broken() or " (a plugin file is given with --plugin)"
            raise InputError(f"{unknown_name(kind, name, self.names(kind))}{hint}")
        return offers[0]

    def create(self, kind: str, name: str, /, **options: Any) -> Any:
        offer = self.find(kind, name)
        is_trusted = offer.is_built_in and not self.guards_built_ins
        return offer.build(options) if is_trusted else Guarded(offer, options)

    def restore(self, kind: str, name: str, state: State) -> Any:
        """A component from a model file. The file names its plugin, but never loads it."""
        if ORIGIN in state.values and not self._matching(kind, name):
            advice = _how_to_give(state.values[ORIGIN]["plugin"])
            raise InputError(f"it needs the {kind} '{name}' of {advice}{self._broken()}")
        component = self.create(kind, name)
        component.set_state(state)
        return component

    def as_options(self) -> str:
        """What gives these plugins on a command line."""
        files = [p.__file__ for p in self.added.values() if isinstance(p, _PluginFile)]
        options = [f'--plugin "{file}"' for file in files]
        return " ".join(options + [f"--no-plugin {name}" for name in sorted(self.without)])

    def _matching(self, kind: str, name: str) -> list[Offer]:
        return [o for o in self.offers if o.kind == kind and o.name.lower() == name.lower()]

    def _broken(self) -> str:
        return "".join(f"; plugin {p} failed to load ({e})" for p, e in self.failures.items())


def _offers(kind: str, plugin: str, module: object, factories: Any) -> list[Offer]:
    if not isinstance(factories, Mapping) or not all(
        isinstance(name, str) and callable(factory) for name, factory in factories.items()
    ):
        raise PluginError(f"{KINDS[kind].hook} must return a dict of names and classes")
    source = Path(getattr(module, "__file__", None) or "")
    digest = hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else ""
    return [Offer(kind, name, plugin, factory, digest) for name, factory in factories.items()]


def _cause(error: BaseException) -> str:
    if isinstance(error, InputError | pluggy.PluginValidationError):
        return " ".join(str(error).split())
    return describe(error)


def _how_to_give(plugin: str) -> str:
    if not plugin.lower().endswith(".py"):
        return f"the plugin {plugin}; install its package, and do not switch it off"
    return f"the plugin file {plugin}; if you trust it, give it with --plugin or use_plugins()"


class _PluginFile(ModuleType):
    """A module that was run from a file outside any package."""


def _run_file(path: Path) -> _PluginFile:
    module = _PluginFile(f"msensemble_plugin_{path.stem}")
    module.__file__ = str(path.absolute())
    sys.modules[module.__name__] = module  # dataclasses and pickle look for it there
    exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
    return module


_current: Registry | None = None


def plugin_registry() -> Registry:
    """This process's plugins, which are loaded at first use.

    Returns:
        The registry. `names(kind)` lists the components of a kind, such as "scorer", and
        `create(kind, name, **options)` makes one.
    """
    return _current or _make_current(Registry())


def _make_current(registry: Any) -> Any:
    global _current
    _current = registry
    return registry


def use_plugins(*files: str | os.PathLike[str], without: str | Iterable[str] = ()) -> ExitStack:
    """Runs plugin files and switches installed plugins off, as --plugin and --no-plugin do.

    Args:
        files: Python files with functions marked `@hookimpl`. They run with your rights.
        without: Installed plugins, by entry point or module, or single components by name.

    Returns:
        A context manager. The change holds from now on or, in a `with` statement, until the end
        of the block.

    Example:
        >>> from msensemble import plugin_registry, use_plugins
        >>> with use_plugins(without="mowse"):
        ...     "mowse" in plugin_registry().names("scorer")
        False
    """
    names = [without] if isinstance(without, str) else list(without)
    registry = Registry([*names, *(_current.without if _current else ())])
    paths = list({Path(file).resolve(): Path(file) for file in files}.values())
    for name, plugin in _current.added.items() if _current else ():
        if name not in (path.name for path in paths):
            registry.register(plugin, name)
    for path in paths:
        if not path.is_file() or path.suffix.lower() != ".py":
            raise InputError(f"{path}: there is no such Python file")
        if path.name in registry.added:
            raise InputError(f"two plugin files are called {path.name}; rename one")
        try:
            registry.register(_run_file(path), path.name)
        except (Exception, SystemExit) as error:
            raise PluginError(f"plugin {path} failed to load ({_cause(error)})") from error
    undo = ExitStack()
    undo.callback(_make_current, _current)
    _make_current(registry)
    return undo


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

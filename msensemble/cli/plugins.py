"""The plugins command, and the two options that every command gets."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from .common import say

PLUGIN_OPTIONS = {
    "plugin": Annotated[
        list[Path] | None, typer.Option(help="Run a plugin file; repeatable.", metavar="FILE")
    ],
    "no_plugin": Annotated[
        list[str] | None,
        typer.Option("--no-plugin", help="Switch a plugin off; repeatable.", metavar="NAME"),
    ],
}


def with_plugin_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --plugin and --no-plugin to a command, which sees neither."""
    signature = inspect.signature(command, eval_str=True)
    contexts = [p.name for p in signature.parameters.values() if p.annotation is typer.Context]

    @wraps(command)
    def run(plugin: list[Path] | None, no_plugin: list[str] | None, **arguments: Any) -> None:
        from ..plugin.registry import plugin_registry, use_plugins

        for context in contexts:
            for name in PLUGIN_OPTIONS:
                del arguments[context].params[name]
        with use_plugins(*plugin or (), without=no_plugin or ()):
            failures = plugin_registry().failures
            try:
                command(**arguments)
            except InputError:
                failures = {}  # an error is one line, and names a broken plugin that may matter
                raise
            finally:
                for name, cause in failures.items():
                    say(f"warning: plugin {name} failed to load ({cause})")

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in PLUGIN_OPTIONS.items()
    ]
    parameters = [*signature.parameters.values(), *added]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def plugins(
    check: Annotated[
        bool, typer.Option("--check", help="Test those that are not built in by their contracts.")
    ] = False,
) -> None:
    """List the plugins, or check them."""
    from ..plugin.offers import KINDS
    from ..plugin.registry import plugin_registry

    if check:
        raise typer.Exit(0 if _all_pass() else 1)
    offers = sorted(plugin_registry().offers, key=lambda offer: offer.name)
    width = max((len(offer.name) for offer in offers), default=0)
    for kind in KINDS:
        print(kind)
        for offer in (offer for offer in offers if offer.kind == kind):
            source = "" if offer.is_built_in else f" [{offer.plugin}]"
            print(f"  {offer.name:{width}}  {offer.summary}{source}")


def _all_pass() -> bool:
    from ..plugin.registry import plugin_registry
    from ..testing import check_component

    offers = [offer for offer in plugin_registry().offers if not offer.is_built_in]
    if not offers and not plugin_registry().failures:
        raise InputError("there is nothing to check; give a plugin file with --plugin")
    n_passed = 0
    for offer in offers:
        try:
            check_component(offer.kind, offer.name)
        except InputError as error:
            say(f"error: {error}" if str(offer) in str(error) else f"error: {offer}: {error}")
        else:
            print(f"{offer} passed")
            n_passed += 1
    return n_passed == len(offers) and not plugin_registry().failures

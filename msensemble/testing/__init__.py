"""The contract test kit: tries a plugin's components on simulated data, as the framework would."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import unknown_name
from ..io.files import PathLike, as_paths
from ..plugin.faults import Breach, PluginError
from ..plugin.registry import parse_choice, plugin_registry, use_plugins
from .trials import TRIALS, Trial

__all__ = ["check_component", "check_plugin"]


def check_component(kind: str, choice: str, samples: PathLike | Iterable[PathLike] = ()) -> None:
    """Raises `PluginError` at the first breach of the contract.

    Args:
        kind: As `msensemble plugins` lists it, such as "feature extractor".
        choice: "name" or "name(option=value)".
        samples: Good files for a spectrum reader, which gets those with its suffixes.
    """
    if kind not in TRIALS:
        raise unknown_name("kind of component", kind, TRIALS)
    with use_plugins(), tempfile.TemporaryDirectory() as scratch:
        registry = plugin_registry()
        registry.guards_built_ins = True
        offer = registry.find(kind, parse_choice(choice)[0])
        try:
            TRIALS[kind](Trial(kind, choice, Path(scratch), as_paths(samples)))
        except Breach as breach:
            raise PluginError(f"{offer} {breach}") from None


def check_plugin(plugin: PathLike, samples: PathLike | Iterable[PathLike] = ()) -> None:
    """Checks each component of a plugin file, or of an installed plugin by its module's name.

    Args:
        plugin: A .py file, or an installed plugin's module name.
        samples: Good files for its spectrum readers.
    """
    files = [plugin] if Path(plugin).suffix.lower() == ".py" else []
    name, samples = Path(plugin).name, as_paths(samples)
    with use_plugins(*files):
        registry = plugin_registry()
        if name in registry.failures:
            raise PluginError(f"plugin {name} failed to load ({registry.failures[name]})")
        offers = [offer for offer in registry.offers if offer.plugin == name]
        if not offers:
            raise unknown_name("plugin", name, {offer.plugin for offer in registry.offers})
        for offer in offers:
            check_component(offer.kind, offer.name, samples)

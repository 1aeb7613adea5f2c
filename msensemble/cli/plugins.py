from .common import say


def plugins() -> None:
    """List the installed plugins."""
    from ..registry import HOOK_OF_KIND, plugin_registry

    registry = plugin_registry()
    width = max((len(offer.name) for offer in registry.offers), default=0)
    for kind in HOOK_OF_KIND:
        print(kind)
        for offer in sorted((o for o in registry.offers if o.kind == kind), key=lambda o: o.name):
            source = "" if offer.plugin.startswith("msensemble_plugins.") else f" [{offer.plugin}]"
            print(f"  {offer.name:{width}}  {offer.summary}{source}")
    for plugin, cause in registry.failures.items():
        say(f"warning: plugin {plugin} failed to load ({cause})")

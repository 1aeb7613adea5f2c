"""Analyses of what a search found."""

from msensemble.plugin import Analysis, hookimpl


@hookimpl
def msensemble_analyses() -> dict[str, type[Analysis]]:
    return {}

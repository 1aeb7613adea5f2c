from pathlib import Path

import typer

from .common import Config, Fasta, Model, Threads, given_options, progress_bar, say


def index(
    context: typer.Context,
    fasta: Fasta = None,
    config: Config = None,
    model: Model = None,
    threads: Threads = None,
) -> None:
    """Build a database's index ahead of the searches."""
    from ..intensity.predictor import read_model
    from ..intensity.search_model import SearchModel
    from ..plugin.registry import resolve
    from ..search.index_cache import cache_folder, load_index
    from ..search.settings import Settings, read_run_file

    options = (read_run_file(config) if config else {}) | given_options(context, "config")
    settings = Settings.from_options(options | {"fasta": map(str, options.get("fasta", ()))})
    is_predicted = resolve("scorer", settings.scorer).uses_predictions
    load_index(
        [Path(name) for name in settings.fasta],
        settings.digestion,
        SearchModel(read_model(settings.model)) if is_predicted else None,
        settings.threads,
        progress_bar,
    )
    say(f"The index is in {cache_folder()}")

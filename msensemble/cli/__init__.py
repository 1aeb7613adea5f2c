"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from ..errors import InputError
from .chemistry import enzymes, modifications
from .combine import combine
from .coverage import coverage
from .evaluate import evaluate
from .explain import explain
from .identify import identify
from .index import index
from .pick import pick
from .plugins import plugins, with_plugin_options
from .predict import predict
from .quantify import quantify
from .train import train
from .zooms import zooms

OBJECTS_BETWEEN_COLLECTIONS = 1_000_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    identify,
    zooms,
    pick,
    predict,
    train,
    evaluate,
    explain,
    quantify,
    index,
    combine,
    enzymes,
    modifications,
    coverage,
    plugins,
):
    app.command()(with_plugin_options(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"msensemble {version('msensemble')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Peptide mass fingerprinting with learned peak intensities."""


def main(arguments: list[str] | None = None) -> None:
    # The commands spread their own work over the cores; BLAS threads would only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it could not write λ
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    # Importing pandas and pyopenms makes many lasting objects, and no garbage to look for.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # Leaving by an exception lets half-written outputs be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="msensemble")
    except InputError as error:
        print("error:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(1)


def run() -> None:
    """`main` as a program of its own, which ends as soon as a command has succeeded."""
    has_succeeded = False

    @atexit.register  # the first to be registered is the last to run
    def skip_teardown() -> None:
        """Taking pandas and pyopenms apart, object by object, is slow and serves nobody."""
        registry = sys.modules.get("msensemble.plugin.registry")
        # Another author's plugin may count on Python to close its files.
        if has_succeeded and registry and not registry.Registry.has_met_other_plugins:
            with suppress(OSError):  # the usual way out reports it
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(0)

    try:
        main()
    except SystemExit as leaving:
        has_succeeded = not leaving.code
        raise

"""The `preabridge` command: finds the subcommand, and turns a user's mistake into a message and status 2."""

import atexit
import gc
import importlib
import io
import sys
import warnings
from collections.abc import Sequence

import typer

from preabridge.cli.console import note
from preabridge.errors import PreabridgeError
from preabridge.invocation import invoked_with

# Each is the module of that name in this package, with a Typer called `app`.
COMMANDS = (
    "fit",
    "predict",
    "recommend",
    "tune",
    "evaluate",
    "run",
    "benchmark",
    "reproduce",
    "perturb",
    "report",
    "data",
    "prea",
    "policy",
    "doctor",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from preabridge import __version__

        print(f"preabridge {__version__}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Print the version."),
) -> None:
    """Measure what hiding users' tastes costs a recommender, on PREA's algorithms."""


def _application(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # Importing only the command that was asked for keeps start-up short.
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        app.add_typer(importlib.import_module(f"preabridge.cli.{name}").app)
    return app


def _collect_garbage_seldom() -> None:
    """Searching the libraries' objects for it, as they load and at the end, takes a quarter of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours alone
        _collect_garbage_seldom()
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' text may not fit the terminal's encoding
    try:
        with warnings.catch_warnings(), invoked_with(arguments):
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            _application(arguments)(arguments, prog_name="preabridge")
    except (PreabridgeError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(2)

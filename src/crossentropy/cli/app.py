"""The `crossentropy` command: its subcommands, and how a run ends."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from crossentropy.cli.options import as_command
from crossentropy.cli.status import tell
from crossentropy.core.errors import InputError
from crossentropy.core.memory import spare_address_space

COMMANDS = ("demo", "fit", "predict", "score", "rank", "measure", "capacity", "lesson")
_COLLECT_AFTER = 200_000  # Importing makes that many objects and no garbage.
_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # Our own threads do the work, and its would only cost time to start.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:50,muzzy_decay_ms:0",  # Polars then returns what parsing used.
}


def main() -> NoReturn:
    """Run the command line as a process."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that temporary files go.
    for name in [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]:
        setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115  The caller has closed it.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.update({name: value for name, value in _SETTINGS.items() if name not in os.environ})
    spare_address_space()
    gc.set_threshold(_COLLECT_AFTER)
    status = run(sys.argv[1:])
    if status:  # What a closed pipe or a full disk did not take would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # Spares a last search of every object that the libraries made.
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status: 2 for bad input, 1 where the machine could not do it."""
    try:
        typer.main.get_command(_application(arguments))(arguments, prog_name="crossentropy")
    except SystemExit as ending:
        return int(ending.code or 0)
    except InputError as error:
        tell("Error", str(error))
        return 2
    except OSError as error:
        tell("Error", f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    except MemoryError:
        tell("Error", "There is not enough memory. Use fewer columns, or set CROSSENTROPY_MEMORY lower.")
    return 1


def _application(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in [first for first in arguments[:1] if first in COMMANDS] or COMMANDS:
        app.command(name)(as_command(getattr(import_module(f"crossentropy.cli.{name}"), name)))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"crossentropy {version('crossentropy')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure information, train classifiers on cross-entropy, and score probability forecasts.

    To see it at work, run: crossentropy demo
    """

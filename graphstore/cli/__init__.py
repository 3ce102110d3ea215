"""The command line: parse, call, print."""

import sys
import warnings
from typing import Annotated

import typer

from graphstore.cli import (
    datasets,
    demo,
    evaluation,
    explanation,
    exports,
    interrupts,
    listings,
    mining,
    reports,
    runs,
    study,
    training,
    upkeep,
)
from graphstore.cli.output import note
from graphstore.errors import GraphstoreError, GraphstoreWarning
from graphstore.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (
    *(demo, datasets, mining, runs, training, listings, explanation),
    *(evaluation, study, exports, reports, upkeep),
):
    app.add_typer(module.commands)
    for command in module.commands.registered_commands:  # else --help cuts the sentence short
        command.short_help = " ".join((command.callback.__doc__ or "").split()).split(". ")[0]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"graphstore {__version__}")
        raise typer.Exit


@app.callback()
def _graphstore(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Cluster labelled graphs, and see the substructures that define each cluster.

    Start with: graphstore demo
    """


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
    warnings.simplefilter("always", GraphstoreWarning)
    pressed = interrupts.watch()
    try:
        app(prog_name="graphstore")
    except (GraphstoreError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        note("Error: out of memory. Ask for less, with --max-edges or --max-work.")
        sys.exit(1)
    except SystemExit as exit_:
        if exit_.code == interrupts.EXIT_CODE:
            interrupts.leave()
        raise
    except BaseException:
        if pressed.is_set():  # Numba and importing modules turn Ctrl-C into other errors
            interrupts.leave()
        raise

"""`report` and `serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from graphstore.cli import common
from graphstore.cli.output import csv_cell, note
from graphstore.graphs.text import printable

commands = Typer()


@commands.command()
def report(
    store: common.StorePath,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Where to write; else beside the store."),
    ] = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
) -> None:
    """Write a run as one HTML file, with drawings, that works offline.

    Example: graphstore report study.db --output study.html
    """
    from graphstore.report.page import write_report

    with common.opened_run(store, run, dataset) as (database, found), common.working() as resources:
        resources.report("Drawing")
        path = write_report(database, found, output)
    print(printable(str(path)))


@commands.command()
def serve(
    store: common.StorePath,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port; 0 takes any free one.")] = 8001,
) -> None:
    """Browse and query a store, read-only, in a web browser. Needs the `serve` extra.

    Example: graphstore serve study.db --port 8001
    """
    from graphstore.report import server

    def announce(address: str, is_local: bool) -> None:
        if not is_local:
            note("Warning: anyone who can reach this address can read the whole store.")
        note(f"Serving {store}, read-only. Stop with Ctrl-C.")
        print(address, flush=True)

    with common.opened(store) as database:
        server.serve(database, host, port, announce, csv_cell)

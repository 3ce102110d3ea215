"""`demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from graphstore.cli import common
from graphstore.cli.output import Format, note
from graphstore.cli.results import show_run

commands = Typer()


@commands.command()
def demo(
    store: Annotated[Path, Argument(metavar="[STORE]", help="The store to use.")] = Path("demo.db"),
) -> None:
    """Cluster a bundled sample of 60 drugs, show the clusters, and write the report.

    Example: graphstore demo
    """
    from graphstore.analysis import importing
    from graphstore.analysis.demo import fit_sample
    from graphstore.report.page import write_report

    with importing.open_or_create(store) as database:
        with common.working() as resources:
            run = fit_sample(database, resources)
        show_run(database, run, Format.TABLE)
        with common.working() as resources:
            resources.report("Drawing")
            report = write_report(database, run)
    note(f"\nOpen {report} in a browser to see the clusters drawn.")
    note(f"Go on with: graphstore assignments {store}")

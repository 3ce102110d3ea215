"""`mine`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from graphstore.analysis.mine_options import MineOptions
from graphstore.cli import common
from graphstore.cli.exports import show_exported
from graphstore.cli.output import Format
from graphstore.cli.results import show_run

commands = Typer()


@commands.command()
def mine(
    store: common.StorePath,
    min_support: Annotated[
        str, Option(metavar="N|P%", help="The fewest graphs that hold a pattern.")
    ] = "10%",
    max_edges: common.MaxEdges = None,
    max_vertices: common.MaxVertices = None,
    max_work: common.MaxWork = None,
    closed: Annotated[
        bool, Option("--closed", help="Leave out a pattern if a larger one has the same graphs.")
    ] = False,
    trees: common.Trees = False,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the patterns to this file.")
    ] = None,
    output_format: Annotated[
        str | None,
        Option(metavar="NAME", help="gspan, graphml, jsonl or smarts; else by suffix, else gspan."),
    ] = None,
    name: common.NewRunName = None,
    dataset: common.DatasetName = None,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Find every frequent pattern, as a run that can be resumed.

    Example: graphstore mine study.db --min-support 5% --max-edges 8
    """
    from graphstore.analysis import driving, queries

    options = MineOptions(min_support, max_edges, max_vertices, max_work, closed, trees)
    with common.opened(store) as database:
        found = queries.find_dataset(database, dataset)
        if output:
            from graphstore.analysis import exporting

            target = exporting.target_for_mining(database, found, output, output_format)
        with common.working(jobs, scheduler) as resources:
            resolved = options.resolved(found.graphs)
            run = driving.begin(database, found, name, "mine", resolved, resources)
        if output:
            show_exported(exporting.export_run(database, run, target, exporting.Choice()))
        show_run(database, run, format_)

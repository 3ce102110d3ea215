"""`train`."""

from typing import Annotated

from typer import Option, Typer

from graphstore.analysis.train.options import TrainOptions
from graphstore.cli import common
from graphstore.cli.output import Format
from graphstore.cli.results import show_run

commands = Typer()


@commands.command()
def train(
    store: common.StorePath,
    latent_classes: Annotated[
        int | None, Option(metavar="K", help="How many subgroups in all; else 2 for each class.")
    ] = None,
    lambda_: Annotated[
        float | None, Option("--lambda", metavar="X", help="Larger values give a smoother model.")
    ] = None,
    seed: common.Seed = 0,
    folds: Annotated[
        int | None, Option(metavar="N", help="Folds for the held-out figures; else 5. 0 for none.")
    ] = None,
    min_support: Annotated[
        str | None, Option(metavar="N|P%", help="The fewest training graphs that hold a pattern.")
    ] = None,
    max_edges: common.MaxEdges = None,
    max_iterations: common.MaxIterations = None,
    tolerance: common.Tolerance = None,
    max_work: common.MaxWork = None,
    name: common.NewRunName = None,
    dataset: common.DatasetName = None,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Learn to predict a dataset's classes, and find the subgroups within each.

    Example: graphstore train study.db --latent-classes 8
    """
    from graphstore.analysis import queries
    from graphstore.analysis.train import request

    options = TrainOptions(
        latent_classes=latent_classes,
        lambda_=lambda_,
        seed=seed,
        folds=folds,
        min_support=min_support,
        max_edges=max_edges,
        max_iterations=max_iterations,
        tolerance=tolerance,
        max_work=max_work,
    )
    with common.opened(store) as database:
        found = queries.find_dataset(database, dataset)
        with common.working(jobs, scheduler) as resources:
            run = request.train(database, found, name, options, resources)
        show_run(database, run, format_)

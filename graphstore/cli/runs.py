"""`fit` and `resume`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from graphstore.analysis.fit.options import INITS, FitOptions
from graphstore.cli import common
from graphstore.cli.output import Format, show_rows
from graphstore.cli.results import show_run

commands = Typer()

_WHOLE = re.compile(r"\s*[-+]?[0-9]{1,30}\s*")


@commands.command()
def fit(
    store: common.StorePath,
    clusters: Annotated[
        str | None, Option(metavar="K|auto", help="How many clusters to find.")
    ] = None,
    series: Annotated[
        bool, Option("--series", help="Find tight series, and leave the rest in one cluster.")
    ] = False,
    lambda_: Annotated[
        float | None, Option("--lambda", metavar="X", help="Larger values keep fewer patterns.")
    ] = None,
    lambda_path: Annotated[
        str | None, Option(metavar="X,Y,...", help="Make a run for each of these lambdas.")
    ] = None,
    min_cluster_size: Annotated[
        int | None, Option(metavar="N", help="The fewest graphs in a cluster.")
    ] = None,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV of name,class: graphs held in their class.")
    ] = None,
    warm_start: Annotated[
        str | None, Option(metavar="RUN", help="Start from this run's clusters, and keep names.")
    ] = None,
    seed: common.Seed = 0,
    starts: Annotated[int | None, Option(metavar="N", help="How many starts to try.")] = None,
    init: Annotated[
        str | None, Option(metavar="KIND", help=f"The kind of start: {', '.join(INITS)}.")
    ] = None,
    max_edges: common.MaxEdges = None,
    max_vertices: common.MaxVertices = None,
    max_iterations: common.MaxIterations = None,
    tolerance: common.Tolerance = None,
    max_work: common.MaxWork = None,
    trees: common.Trees = False,
    preset: Annotated[str | None, Option(metavar="paper", help="The method as published.")] = None,
    name: common.NewRunName = None,
    dataset: common.DatasetName = None,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Cluster a dataset, and find the patterns that define each cluster.

    Example: graphstore fit study.db --clusters 6
    """
    from graphstore.analysis import queries
    from graphstore.analysis.fit import request

    options = FitOptions(
        clusters=int(clusters) if clusters and _WHOLE.fullmatch(clusters) else clusters,
        lambda_=lambda_,
        seed=seed,
        starts=starts,
        init=init,
        max_edges=max_edges,
        max_vertices=max_vertices,
        max_iterations=max_iterations,
        tolerance=tolerance,
        max_work=max_work,
        trees=trees,
        preset=preset,
        series=series,
        min_cluster_size=min_cluster_size,
        warm_start=warm_start,
    )
    with common.opened(store) as database:
        found = queries.find_dataset(database, dataset)
        if lambda_path is not None:
            with common.working(jobs, scheduler) as resources:
                rows = request.fit_path(
                    database, found, name, options, resources, known, lambda_path
                )
            show_rows(rows, format_)
            return
        with common.working(jobs, scheduler) as resources:
            run = request.fit(database, found, name, options, resources, known)
        show_run(database, run, format_)


@commands.command()
def resume(
    store: common.StorePath,
    run: common.RunName = None,
    max_iterations: common.MaxIterations = None,
    max_work: common.MaxWork = None,
    dataset: common.DatasetName = None,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Go on with a run that was stopped, killed or held by a limit.

    Example: graphstore resume study.db --max-iterations 500
    """
    from graphstore.analysis import driving

    with common.opened_run(store, run, dataset) as (database, found):
        with common.working(jobs, scheduler) as resources:
            limits = {"max_iterations": max_iterations, "max_work": max_work}
            found = driving.resume(database, found, resources, **limits)
        show_run(database, found, format_)

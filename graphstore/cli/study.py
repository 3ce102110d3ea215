"""`annotate`, `subset` and `diff`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from graphstore.cli import common
from graphstore.cli.output import Format, note, show_rows, show_summary
from graphstore.errors import OptionError

commands = Typer()


@commands.command()
def annotate(
    store: common.StorePath,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A CSV with a header and a column of names.")
    ] = None,
    cluster: Annotated[int | None, Option(metavar="K", help="The cluster to name.")] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="The cluster's name.")] = None,
    replace: Annotated[bool, Option("--replace", help="Change values that exist.")] = False,
    name_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that names the graphs.")
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of the file.")] = "utf-8",
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Add a file's columns to the graphs, or give a cluster a name.

    Example: graphstore annotate study.db potency.csv

    Example: graphstore annotate study.db --cluster 2 --name sulfonamides
    """
    from graphstore.analysis import queries
    from graphstore.analysis.study import annotating

    if file is None and cluster is not None and name is not None:
        with common.opened_run(store, run, dataset) as (database, found):
            annotating.name_cluster(database, found, cluster, name, replace=replace)
        show_summary({"run": found.name, "cluster": cluster, "name": name or None}, format_)
        return
    if file is None or cluster is not None or name is not None:
        raise OptionError("Give either a CSV file, or both --cluster K and --name TEXT.")
    with common.opened(store) as database:
        if run is not None:
            dataset = queries.find_run(database, run, dataset).dataset.name
        summary, notes = annotating.annotate_graphs(
            database,
            queries.find_dataset(database, dataset),
            file,
            name_column=name_column,
            encoding=encoding,
            replace=replace,
        )
    for line in notes:
        note(line)
    show_summary(summary, format_)


@commands.command()
def subset(
    store: common.StorePath,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="A name for the new dataset.")
    ] = None,
    clusters: Annotated[
        list[int] | None, Option("--cluster", metavar="K", help="The graphs of this cluster.")
    ] = None,
    classes: Annotated[
        list[str] | None, Option("--class", metavar="NAME", help="The graphs of this class.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="The graphs with this value; also != < <= > >=."),
    ] = None,
    query: Annotated[str | None, Option(metavar="SQL", help="A SELECT of graph ids.")] = None,
    run: common.RunName = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The dataset to take graphs from.")
    ] = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Make a new dataset from a cluster, a class, a condition or a query.

    Example: graphstore subset study.db --where active=1 --name hits
    """
    from graphstore.analysis import importing, queries
    from graphstore.analysis.study import subsets

    with common.opened(store) as database:
        found = queries.find_run(database, run, dataset) if clusters or run else None
        if found:
            note(f"Run {found.name!r} on dataset {found.dataset.name!r}.")
        selection = subsets.Selection(found, clusters or (), classes or (), where or (), query)
        source = found.dataset if found else queries.find_dataset(database, dataset)
        with common.working() as resources:
            added = subsets.subset(database, source, selection, name, resources)
        show_summary(importing.summarise(database, added)[0], format_)


@commands.command()
def diff(
    store: common.StorePath,
    run_a: Annotated[str, Argument(metavar="RUN_A", help="The earlier run.")],
    run_b: Annotated[str, Argument(metavar="RUN_B", help="The later run.")],
    moved: Annotated[bool, Option("--moved", help="List the graphs that moved.")] = False,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Show how the clusters of two runs correspond, or which graphs moved.

    Example: graphstore diff study.db fit-1 fit-2 --moved
    """
    from graphstore.analysis import queries
    from graphstore.analysis.study import diffing

    with common.opened(store) as database:
        found = diffing.diff(database, *(queries.find_run(database, run) for run in (run_a, run_b)))
    if moved:
        show_rows(found.moved, format_, diffing.MOVED_COLUMNS)
    elif format_ != Format.TABLE:
        show_summary(found.summary, format_)
    else:
        clusters = found.summary.pop("clusters")
        show_summary(found.summary, format_)
        print()
        show_rows(clusters, format_, in_table=list(clusters[0]))

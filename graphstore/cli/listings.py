"""The listings."""

from dataclasses import fields
from typing import Annotated, Any

from typer import Option, Typer

from graphstore.analysis.records import Assignment, Cluster, Iteration, as_row
from graphstore.cli import common
from graphstore.cli.output import Format, note, show_rows

commands = Typer()

_PATTERNS_IN_TABLE = 30
_OF_A_DATASET = (
    *("dataset", "kind", "graphs", "vertices", "edges"),
    *("vertex_labels", "edge_labels", "classes", "skipped"),
)
_OF_A_RUN = (
    *("run", "dataset", "kind", "status", "converged", "clusters", "lambda", "objective"),
    *("active_patterns", "created_at"),
)
_OF_A_CLUSTER = ("cluster", "rank", "frequency_inside", "frequency_outside", "lacking")


def _columns(kind: Any) -> list[str]:
    return [field.name.replace("class_name", "class") for field in fields(kind)]


@commands.command()
def datasets(store: common.StorePath, format_: common.OutputFormat = Format.TABLE) -> None:
    """List the datasets.

    Example: graphstore datasets study.db
    """
    from graphstore.analysis import queries

    with common.opened(store) as database:
        show_rows(queries.dataset_summaries(database), format_, _OF_A_DATASET)


@commands.command()
def runs(
    store: common.StorePath,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """List the runs, with their status.

    Example: graphstore runs study.db
    """
    from graphstore.analysis import queries

    with common.opened(store) as database:
        rows = queries.run_summaries(database, dataset)
    show_rows(rows, format_, _OF_A_RUN, _OF_A_RUN, spare=("created_at", "objective", "lambda"))


@commands.command()
def iterations(
    store: common.StorePath,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """List a run's EM steps, for every start.

    Example: graphstore iterations study.db --format csv
    """
    from graphstore.analysis import queries

    with common.opened_run(store, run, dataset) as (database, found):
        rows = list(map(as_row, queries.iterations(database, found)))
    if found.kind == "mine":
        note("A run of `graphstore mine` has no EM steps.")
    show_rows(rows, format_, _columns(Iteration), spare=("nodes_visited", "graphs"))


@commands.command()
def clusters(
    store: common.StorePath,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Summarise this property, or class, in each.")
    ] = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """List a run's clusters, or what a column holds in each.

    Example: graphstore clusters study.db --by potency
    """
    from graphstore.analysis import queries
    from graphstore.analysis.study.by_column import clusters_by

    with common.opened_run(store, run, dataset) as (database, found):
        if by is None:
            rows = list(map(as_row, queries.clusters(database, found)))
            columns = _columns(Cluster)
            in_table = ["cluster", "name", "class", "size", "cohesion", "diffuse", "core"]
        else:
            rows = clusters_by(database, found, by)
            columns = list(rows[0])
            in_table = [name for name in columns if name not in ("commonest", "share")]
    show_rows(rows, format_, columns, in_table)


@commands.command()
def assignments(
    store: common.StorePath,
    cluster: common.ClusterNumber = None,
    limit: common.Limit = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """List each graph's cluster.

    Example: graphstore assignments study.db --format csv > clusters.csv
    """
    from graphstore.analysis import queries

    with common.opened_run(store, run, dataset) as (database, found):
        rows = queries.assignment_rows(database, found, cluster, limit)
    show_rows(rows, format_, _columns(Assignment), _columns(Assignment), spare=["graph_id"])


@commands.command()
def patterns(
    store: common.StorePath,
    cluster: Annotated[
        int | None, Option(metavar="K", help="The leading patterns of this cluster.")
    ] = None,
    leading: Annotated[
        bool, Option("--leading", help="The leading patterns of every cluster.")
    ] = False,
    closed: common.Closed = False,
    limit: Annotated[
        int | None, Option(metavar="N", help="At most this many; with --leading, of each cluster.")
    ] = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """List a run's patterns, or its clusters' leading ones.

    A fit's patterns come by falling score, and those of `mine` by falling support.

    Example: graphstore patterns study.db --cluster 2
    """
    from graphstore.analysis import queries
    from graphstore.analysis.patterns import Pattern

    with common.opened_run(store, run, dataset) as (database, found):
        if leading or cluster is not None:
            listed = queries.leading_patterns(database, found, cluster, limit, closed)
            rows = [
                as_row(p) | {"inside": p.frequency_inside, "outside": p.frequency_outside}
                for p in listed
            ]
            in_table = ["cluster", "rank", "inside", "outside", "lacking", "pattern_id", "text"]
            show_rows(rows, format_, _columns(Pattern), in_table)
            return
        cut = _PATTERNS_IN_TABLE if limit is None and format_ == Format.TABLE else None
        listed = queries.run_patterns(database, found, cut + 1 if cut else limit, closed)
    columns = [name for name in _columns(Pattern) if name not in _OF_A_CLUSTER]
    in_table = ["pattern_id", "edges", "support", "score", "weight", "text"]
    show_rows(list(map(as_row, listed[:cut])), format_, columns, in_table)
    if cut and len(listed) > cut:
        note(f"These are the first {cut} patterns. For more, give --limit or another --format.")

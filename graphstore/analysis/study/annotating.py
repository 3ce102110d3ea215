"""Adding columns to graphs and names to clusters, all of them or none."""

from collections import Counter
from typing import Any

from sqlalchemy import Connection

from graphstore.analysis.options import check_name
from graphstore.analysis.queries import require_clusters
from graphstore.analysis.study.columns import CLASS
from graphstore.analysis.study.named_rows import NamedRows, read_named_rows
from graphstore.errors import InputError, OptionError
from graphstore.formats.options import FilePath
from graphstore.graphs.graph import Value
from graphstore.storage import columns, datasets, listings, runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

_CONFLICTS_SHOWN = 10

Changes = dict[int, tuple[Value | None, Value]]  # the old and the new value, by graph id


def annotate_graphs(
    database: Database,
    dataset: DatasetRow,
    path: FilePath,
    *,
    name_column: str | None = None,
    encoding: str = "utf-8",
    replace: bool = False,
) -> tuple[dict[str, Any], list[str]]:
    """Store a CSV's columns as properties, and its class column as classes.

    Returns a summary, and notes for the user. An empty cell changes nothing.
    """
    table = read_named_rows(database, dataset, path, name_column, encoding)
    if not table.columns:
        raise InputError(f"{path} has no values beside the names. Add a column, such as potency.")
    with database.writing() as connection:
        keys = _keys(connection, dataset, table)
        changes = {c: _changes(connection, dataset, c, keys[c], table) for c in table.columns}
        replaced = [
            (column, graph_id, old, new)
            for column, changed in changes.items()
            for graph_id, (old, new) in changed.items()
            if old is not None
        ]
        if replaced and not replace:
            raise _conflict(connection, dataset, replaced)
        for column, changed in changes.items():
            values = {graph_id: new for graph_id, (_, new) in changed.items()}
            _write(connection, dataset, keys[column], values)
    summary = {"dataset": dataset.name, "graphs": len(table.rows), "columns": table.columns}
    added = sum(map(len, changes.values())) - len(replaced)
    return summary | {"added": added, "replaced": len(replaced)}, table.notes


def name_cluster(
    database: Database, run: RunRow, cluster: int, name: str, *, replace: bool = False
) -> None:
    """The empty name takes a name away."""
    require_clusters(run, cluster)
    check_name("cluster", name or None)
    with database.writing() as connection:
        old = listings.clusters(connection, run)[cluster]["name"]
        if old not in (None, name) and not replace:
            raise OptionError(f"Cluster {cluster} is named {old!r}. Give --replace to change that.")
        runs.update_cluster(connection, run, int(cluster), name=name or None)


def _keys(connection: Connection, dataset: DatasetRow, table: NamedRows) -> dict[str, str | None]:
    """The property that each column goes to, or None for the class.

    Next week's "Potency" joins this week's "potency", unless the file itself tells them apart.
    """
    stored = columns.property_keys(connection, dataset)
    spelling = {key.casefold(): key for key in stored}
    in_file = Counter(column.casefold() for column in table.columns)

    def key(column: str) -> str:
        is_settled = column in stored or in_file[column.casefold()] > 1
        return column if is_settled else spelling.get(column.casefold(), column)

    return {c: None if c == table.class_column else key(c) for c in table.columns}


def _changes(
    connection: Connection, dataset: DatasetRow, column: str, key: str | None, table: NamedRows
) -> Changes:
    if key is None:
        stored = datasets.read_column(connection, dataset, CLASS)
    else:
        stored = columns.read_property(connection, dataset, key)
    pairs = {
        graph_id: (stored[graph_id - dataset.first_graph_id], row[column])
        for graph_id, row in table.rows.items()
        if column in row
    }
    return {graph_id: (old, new) for graph_id, (old, new) in pairs.items() if old != new}


def _write(
    connection: Connection, dataset: DatasetRow, key: str | None, values: dict[int, Value]
) -> None:
    if not values:
        return
    if key is not None:
        columns.write_property(connection, key, values)
        return
    for run in runs.all_runs(connection):
        if (run.dataset.id, run.kind) == (dataset.id, "train") and run.status != runs.FINISHED:
            raise OptionError(
                f"Run {run.name!r} is still learning these classes. Resume or delete it first."
            )
    columns.write_classes(connection, values)


def _conflict(
    connection: Connection, dataset: DatasetRow, replaced: list[tuple[str, int, Value, Value]]
) -> OptionError:
    names = datasets.read_column(connection, dataset, "name")
    lines = [
        f"  {column!r} of {names[graph_id - dataset.first_graph_id]!r} is {old!r}, not {new!r}"
        for column, graph_id, old, new in replaced[:_CONFLICTS_SHOWN]
    ]
    cause = f"The file differs from the store in {len(replaced):,} of its values, such as:"
    return OptionError("\n".join([cause, *lines, "Nothing was applied. Give --replace to do so."]))

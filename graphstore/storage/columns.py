"""The user's own words on graphs and clusters: reading them by column, and adding to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection

from graphstore.graphs.graph import Value
from graphstore.storage.bulk import select_columns
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow


def property_keys(connection: Connection, dataset: DatasetRow) -> list[str]:
    query = "SELECT DISTINCT key FROM properties WHERE graph_id BETWEEN ? AND ? ORDER BY key"
    return list(connection.exec_driver_sql(query, _ends(dataset)).scalars())


def read_property(connection: Connection, dataset: DatasetRow, key: str) -> list[Value | None]:
    """In the dataset's order, with None for a graph that lacks it."""
    query = """SELECT value FROM graphs LEFT JOIN properties ON graph_id = id AND key = ?
        WHERE id BETWEEN ? AND ? ORDER BY id"""
    return list(connection.exec_driver_sql(query, (key, *_ends(dataset))).scalars())


def read_clusters(connection: Connection, run: RunRow) -> np.ndarray:
    """The cluster of each graph, as an array in the dataset's order."""
    query = "SELECT cluster FROM assignments WHERE run_id = ? ORDER BY graph_id"
    return select_columns(connection, query, (run.id,))["cluster"]


def read_identities(connection: Connection, dataset: DatasetRow) -> list[Any]:
    """What a graph keeps in every dataset that has it. Without a text, its edges give a `shape`."""
    query = """SELECT name, vertices, edges, source_file, source_row, text, iif(text IS NULL,
            (SELECT sum((source * 65537 + target) % 1000003 * (source + target + 1))
                FROM edges WHERE graph_id = id), NULL) AS shape
        FROM graphs WHERE id BETWEEN ? AND ? ORDER BY id"""
    return list(connection.exec_driver_sql(query, _ends(dataset)))


def write_property(connection: Connection, key: str, values: Mapping[int, Value]) -> None:
    statement = "INSERT OR REPLACE INTO properties (graph_id, key, value) VALUES (?, ?, ?)"
    connection.exec_driver_sql(statement, [(id_, key, value) for id_, value in values.items()])


def write_classes(connection: Connection, classes: Mapping[int, Value]) -> None:
    statement = "UPDATE graphs SET class = ?2 WHERE id = ?1"
    connection.exec_driver_sql(statement, list(classes.items()))


def _ends(dataset: DatasetRow) -> tuple[int, int]:
    return dataset.graph_ids[0], dataset.graph_ids[-1]

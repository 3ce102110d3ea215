"""The rows behind the listings."""

from typing import Any

import numpy as np
from sqlalchemy import Connection

from graphstore.storage import tables
from graphstore.storage.bulk import select_columns
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

Row = dict[str, Any]


def dataset_summaries(connection: Connection, name: str | None = None) -> list[Row]:
    query = "SELECT * FROM v_datasets WHERE ?1 IS NULL OR dataset = ?1"
    return select_rows(connection, query, name)


def class_sizes(connection: Connection, dataset: DatasetRow) -> list[Row]:
    query = """SELECT class, count(*) AS size FROM graphs
        WHERE id BETWEEN ? AND ? AND class IS NOT NULL GROUP BY class ORDER BY size DESC, class"""
    return select_rows(connection, query, dataset.graph_ids[0], dataset.graph_ids[-1])


def graph_sizes(connection: Connection, dataset: DatasetRow) -> Row:
    query = """SELECT avg(vertices) AS mean_vertices, max(vertices) AS most_vertices,
        avg(edges) AS mean_edges, max(edges) AS most_edges FROM graphs WHERE id BETWEEN ? AND ?"""
    return select_rows(connection, query, dataset.graph_ids[0], dataset.graph_ids[-1])[0]


def skipped(connection: Connection, dataset: DatasetRow) -> list[Row]:
    query = "SELECT source_file, source_row, text, reason FROM skipped WHERE dataset_id = ?"
    return select_rows(connection, query, dataset.id)


def iterations(connection: Connection, run: RunRow) -> list[Row]:
    query = "SELECT * FROM v_iterations WHERE run = ? ORDER BY start, iteration"
    return select_rows(connection, query, run.name)


def clusters(connection: Connection, run: RunRow) -> list[Row]:
    return select_rows(
        connection, "SELECT * FROM v_clusters WHERE run = ? ORDER BY cluster", run.name
    )


def assignments(
    connection: Connection, run: RunRow, cluster: int | None, limit: int | None
) -> list[Row]:
    query = """SELECT graph_id, name, class, cluster, posterior, typicality, novel
        FROM v_assignments WHERE run = ?1 AND (?2 IS NULL OR cluster = ?2)
        ORDER BY graph_id LIMIT coalesce(?3, -1)"""
    rows = select_rows(connection, query, run.name, cluster, limit)
    for row in rows:
        row["novel"] = None if row["novel"] is None else bool(row["novel"])
    return rows


def run_patterns(connection: Connection, run: RunRow, limit: int | None, closed: bool) -> list[Row]:
    """By falling score or, where there is none, by falling support."""
    query = """SELECT pattern_id, vertices, edges, support, score, weight, closed
        FROM run_patterns JOIN nodes ON id = pattern_id WHERE run_id = ? AND (closed OR NOT ?)
        ORDER BY score DESC, iif(score IS NULL, support, 0) DESC, position LIMIT coalesce(?, -1)"""
    return select_with_codes(connection, query, run.id, closed, limit)


def cluster_patterns(
    connection: Connection, run: RunRow, cluster: int | None, limit: int | None, closed: bool
) -> list[Row]:
    """The first `limit` leading patterns of one cluster, or of each."""
    query = """SELECT cluster, rank, pattern_id, vertices, edges, support, score, weight, closed,
            frequency_inside, frequency_outside, frequency_inside < frequency_outside AS lacking
        FROM (
            SELECT *, row_number() OVER (PARTITION BY cluster ORDER BY rank) AS place
            FROM cluster_patterns JOIN run_patterns USING (run_id, pattern_id)
            WHERE run_id = ?1 AND (?2 IS NULL OR cluster = ?2) AND (closed OR NOT ?4)
        ) JOIN nodes ON id = pattern_id
        WHERE ?3 IS NULL OR place <= ?3 ORDER BY cluster, rank"""
    return select_with_codes(connection, query, run.id, cluster, limit, closed)


def tree_pattern(connection: Connection, pattern_id: int) -> list[Row]:
    query = "SELECT pattern_id, code, vertices, edges, support FROM v_tree WHERE pattern_id = ?"
    return select_rows(connection, query, pattern_id)


def posteriors(connection: Connection, run: RunRow, column: str = "posterior") -> np.ndarray:
    """(graphs, clusters): the posteriors, or with the column "log_ratio" the log ratios."""
    name = tables.posteriors.c[column].name
    query = f"SELECT {name} FROM posteriors WHERE run_id = ? ORDER BY graph_id, cluster"
    values = select_columns(connection, query, (run.id,), float)[name]
    return values.reshape(run.dataset.graphs, -1)


def select_with_codes(connection: Connection, query: str, *parameters: Any) -> list[Row]:
    """Codes are costly, so they are looked up only for the rows that remain."""
    code = "(SELECT code FROM v_tree WHERE v_tree.pattern_id = listed.pattern_id)"
    return select_rows(
        connection, f"SELECT *, {code} AS code FROM ({query}) AS listed", *parameters
    )


def select_rows(connection: Connection, query: str, *parameters: Any) -> list[Row]:
    # A NumPy integer would be bound as a blob, and so match nothing.
    plain = tuple(value.item() if isinstance(value, np.generic) else value for value in parameters)
    result = connection.exec_driver_sql(query, plain)
    names = list(result.keys())
    return [dict(zip(names, row, strict=True)) for row in result.all()]

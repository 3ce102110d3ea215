"""What the report reads beyond the listings."""

import numpy as np
from sqlalchemy import Connection

from graphstore.storage.bulk import select_columns
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.listings import Row, select_rows, select_with_codes
from graphstore.storage.runs import RunRow


def memberships(connection: Connection, run: RunRow) -> dict[str, np.ndarray]:
    """Each graph's cluster, and its typicality and log ratio there, in the dataset's order."""
    query = """SELECT cluster, coalesce(typicality, 0) AS typicality, log_ratio
        FROM assignments JOIN posteriors USING (run_id, graph_id, cluster)
        WHERE run_id = ? ORDER BY graph_id"""
    return select_columns(connection, query, (run.id,), float)


def map_patterns(connection: Connection, run: RunRow) -> list[int]:
    """The patterns that vote or, if none does, all: by falling score, then by size and code."""
    query = """SELECT pattern_id FROM run_patterns WHERE run_id = ?1 AND (weight > 0
        OR NOT EXISTS (SELECT 1 FROM run_patterns WHERE run_id = ?1 AND weight > 0))
        ORDER BY score DESC, position"""
    return list(connection.exec_driver_sql(query, (run.id,)).scalars())


def pattern_counts(connection: Connection, run: RunRow) -> dict[int, int]:
    """How many of the run's patterns have each number of edges."""
    query = """SELECT edges, count(*) AS patterns FROM run_patterns JOIN nodes ON id = pattern_id
        WHERE run_id = ? GROUP BY edges ORDER BY edges"""
    return {row["edges"]: row["patterns"] for row in select_rows(connection, query, run.id)}


def commonest_by_size(connection: Connection, run: RunRow, each: int) -> list[Row]:
    query = """SELECT pattern_id, vertices, edges, support FROM (
            SELECT pattern_id, vertices, edges, support,
                row_number() OVER (PARTITION BY edges ORDER BY support DESC, position) AS place
            FROM run_patterns JOIN nodes ON id = pattern_id WHERE run_id = ?
        ) WHERE place <= ? ORDER BY edges, place"""
    return select_with_codes(connection, query, run.id, each)


def source_files(connection: Connection, dataset: DatasetRow) -> list[str]:
    query = """SELECT source_file FROM graphs WHERE id BETWEEN ? AND ? AND source_file IS NOT NULL
        GROUP BY source_file ORDER BY min(id)"""
    rows = select_rows(connection, query, dataset.graph_ids[0], dataset.graph_ids[-1])
    return [row["source_file"] for row in rows]

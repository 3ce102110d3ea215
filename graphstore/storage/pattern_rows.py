"""Many patterns at a time: their figures, their codes and their parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection

from graphstore.storage.bulk import json_list, select_columns
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

_IDS = "(SELECT value FROM json_each(?))"


def chosen_patterns(
    connection: Connection, run: RunRow, cluster: int | None, limit: int | None, closed: bool
) -> Sequence[Any]:
    """Id, support, score and weight of a run's patterns or a cluster's leading ones, as listed."""
    leading = "JOIN cluster_patterns USING (run_id, pattern_id)"
    order = "score DESC, iif(score IS NULL, support, 0) DESC, position"
    query = f"""SELECT pattern_id, support, score, weight
        FROM run_patterns {"" if cluster is None else leading} JOIN nodes ON id = pattern_id
        WHERE run_id = ?1 AND (closed OR NOT ?2) {"" if cluster is None else "AND cluster = ?4"}
        ORDER BY {order if cluster is None else "rank"} LIMIT coalesce(?3, -1)"""
    parameters = (run.id, closed, limit, cluster)
    return connection.exec_driver_sql(query, parameters[: 3 if cluster is None else 4]).all()


def codes(connection: Connection, ids: Sequence[int]) -> list[str]:
    query = """SELECT (SELECT code FROM v_tree WHERE pattern_id = value)
        FROM json_each(?) ORDER BY key"""
    return list(connection.exec_driver_sql(query, (json_list(ids),)).scalars())


def rows_missing(connection: Connection, ids: Sequence[int]) -> int:
    """How many rows it takes to materialize these patterns."""
    query = f"""SELECT total(support) FROM nodes
        WHERE id IN {_IDS} AND id NOT IN (SELECT pattern_id FROM materialized)"""
    return int(connection.exec_driver_sql(query, (json_list(ids),)).scalar_one())


def never_built(connection: Connection, dataset: DatasetRow, ids: Sequence[int]) -> set[int]:
    query = f"""SELECT id FROM nodes WHERE id IN {_IDS} AND dataset_id = ?
        AND id NOT IN (SELECT node_id FROM node_arrays)"""
    return set(connection.exec_driver_sql(query, (json_list(ids), dataset.id)).scalars())


def voting_parameters(connection: Connection, run: RunRow) -> dict[str, np.ndarray]:
    """A fit's parameters of the patterns with a weight, in the run's order of patterns."""
    query = """SELECT position, pattern_id, cluster, weight, theta, theta0
        FROM run_patterns CROSS JOIN parameters USING (run_id, pattern_id)
        WHERE run_id = ? AND weight > 0"""
    columns = select_columns(connection, query, (run.id,), float)
    return columns | {k: columns[k].astype(np.int64) for k in ("position", "pattern_id", "cluster")}


def mixing_weights(connection: Connection, run: RunRow) -> np.ndarray:
    query = "SELECT mixing_weight FROM clusters WHERE run_id = ? ORDER BY cluster"
    return select_columns(connection, query, (run.id,), float)["mixing_weight"]


def large_patterns(connection: Connection, run: RunRow, cluster: int, limit: int) -> list[int]:
    """Patterns without a vote that most of a cluster holds: the large and the telling first."""
    query = """SELECT pattern_id
        FROM parameters JOIN run_patterns USING (run_id, pattern_id) JOIN nodes ON id = pattern_id
        WHERE run_id = ? AND cluster = ? AND weight = 0 AND eta >= 0.5 AND eta > eta0
        ORDER BY edges * (eta - eta0) DESC, position LIMIT ?"""
    return list(connection.exec_driver_sql(query, (run.id, cluster, limit)).scalars())

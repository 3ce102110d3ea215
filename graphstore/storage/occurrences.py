"""Occurrences as rows, for SQL clients that cannot decode arrays."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection

from graphstore.storage import tables
from graphstore.storage.bulk import insert_columns, json_list


def not_materialized(connection: Connection, ids: Iterable[int]) -> list[int]:
    query = """SELECT DISTINCT value FROM json_each(?)
        WHERE value NOT IN (SELECT pattern_id FROM materialized) ORDER BY value"""
    return list(connection.exec_driver_sql(query, (json_list(ids),)).scalars())


def insert_occurrences(connection: Connection, ids: list[int], graph_ids: list[np.ndarray]) -> None:
    insert_columns(connection, tables.materialized, {"pattern_id": ids})
    patterns = np.repeat(ids, [len(graphs) for graphs in graph_ids])
    columns = {"pattern_id": patterns, "graph_id": np.concatenate(graph_ids)}
    insert_columns(connection, tables.occurrences, columns)

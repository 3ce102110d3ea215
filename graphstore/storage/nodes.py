"""The stored DFS-code tree: a row for each node, and another for its arrays."""

import zlib
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from graphstore.errors import NotFoundError, StoreError
from graphstore.graphs.code import CodeStep
from graphstore.storage import tables
from graphstore.storage.bulk import Columns, insert_columns, json_list, select_columns
from graphstore.storage.datasets import DatasetRow, read_labels

NO_FLOOR = 0  # the floor of a node whose children were never looked for
NO_PARENT = 0


def read_nodes(
    connection: Connection, dataset: DatasetRow, floor: int, after: int = 0
) -> dict[str, np.ndarray]:
    """The nodes with at least this support and a later id. Parents come before children."""
    return _select_nodes(
        connection, "dataset_id = ? AND support >= ? AND id > ?", (dataset.id, floor, after)
    )


def read_with_ancestors(connection: Connection, ids: Sequence[int]) -> dict[str, np.ndarray]:
    condition = """id IN (
        WITH RECURSIVE path (id) AS (
            SELECT value FROM json_each(?)
            UNION SELECT parent_id FROM nodes JOIN path USING (id)
        ) SELECT id FROM path)"""
    return _select_nodes(connection, condition, (json_list(ids),))


def read_codes(
    connection: Connection, dataset: DatasetRow, ids: Sequence[int]
) -> list[tuple[CodeStep, ...]]:
    """The DFS codes of these patterns, in the user's labels."""
    vertex, edge = read_labels(connection, dataset)
    rows = read_with_ancestors(connection, ids)
    names = ("id", "parent_id", "source", "target", "edge_label", "target_label")
    codes: dict[int, tuple[CodeStep, ...]] = {NO_PARENT: ()}
    for id_, parent, source, target, edge_rank, rank in zip(
        *(rows[name].tolist() for name in names), strict=True
    ):
        edge_label = edge.texts[edge_rank] if parent != NO_PARENT else ""
        codes[id_] = (*codes[parent], CodeStep(source, target, edge_label, vertex.texts[rank]))
    return [codes[id_] for id_ in ids]


def dataset_name_of(connection: Connection, pattern_id: int) -> str:
    query = "SELECT dataset FROM v_tree WHERE pattern_id = ?"
    known = 0 < pattern_id < 1 << 63
    name = connection.exec_driver_sql(query, (pattern_id,)).scalar() if known else None
    if name is None:
        raise NotFoundError(f"There is no pattern {pattern_id}. `graphstore patterns` lists them.")
    return str(name)


def insert_nodes(connection: Connection, dataset: DatasetRow, columns: Columns) -> None:
    parents = [parent or None for parent in columns["parent_id"].tolist()]
    columns = {**columns, "dataset_id": dataset.id, "parent_id": parents}
    insert_columns(connection, tables.nodes, columns)


def lower_floors(connection: Connection, column: str, ids: np.ndarray, floor: int) -> None:
    """Record a wider expansion. Another process may have recorded a wider one still."""
    name = tables.nodes.c[column].name
    connection.exec_driver_sql(
        f"""UPDATE nodes SET {name} = ?1 WHERE id IN (SELECT value FROM json_each(?2))
        AND ({name} = {NO_FLOOR} OR {name} > ?1)""",
        (floor, json_list(ids.tolist())),
    )


def insert_arrays(
    connection: Connection, ids: list[int], occurrences: list[bytes], pointers: list[bytes]
) -> None:
    columns = {
        "node_id": ids,
        "checksum": list(map(checksum, ids, occurrences, pointers)),
        "occurrences": occurrences,
        "pointers": pointers,
    }
    insert_columns(connection, tables.node_arrays, columns, keep_old=True)


def read_arrays(connection: Connection, ids: Sequence[int]) -> tuple[list[bytes], list[bytes]]:
    """The occurrences and the pointers of these nodes. Kernels trust them, so they are checked."""
    rows = connection.exec_driver_sql(
        """SELECT value, checksum, occurrences, pointers
        FROM json_each(?) LEFT JOIN node_arrays ON node_id = value ORDER BY key""",
        (json_list(ids),),
    ).all()
    for id_, stored, occurrences, pointers in rows:
        if stored is None or stored != checksum(id_, occurrences, pointers):
            raise StoreError(
                f"The arrays of pattern {id_} are damaged. See `graphstore check`, and restore "
                "the store from a backup."
            )
    return [row[2] for row in rows], [row[3] for row in rows]


def checksum(node_id: int, occurrences: bytes, pointers: bytes) -> int:
    return zlib.crc32(pointers, zlib.crc32(occurrences, node_id))


def pointer_bytes(connection: Connection, dataset: DatasetRow) -> int:
    query = """SELECT total(length(pointers)) FROM node_arrays JOIN nodes ON id = node_id
        WHERE dataset_id = ?"""
    return int(connection.exec_driver_sql(query, (dataset.id,)).scalar_one())


def _select_nodes(
    connection: Connection, condition: str, parameters: tuple[object, ...]
) -> dict[str, np.ndarray]:
    query = f"""SELECT id, coalesce(parent_id, {NO_PARENT}) AS parent_id, source, target,
        edge_label, target_label, edges, support, embeddings, forward_floor, backward_floor,
        EXISTS (SELECT 1 FROM node_arrays WHERE node_id = id) AS built
        FROM nodes WHERE {condition} ORDER BY id"""
    return select_columns(connection, query, parameters)

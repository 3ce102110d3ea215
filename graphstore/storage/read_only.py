"""Connections for users' own SQL, and what SQL functions read through such a connection."""

import sqlite3
from typing import NamedTuple

from graphstore.errors import StoreError
from graphstore.graphs.code import CodeStep
from graphstore.graphs.graph import Graph, Kind
from graphstore.storage.database import Database, driver_of
from graphstore.storage.nodes import checksum

_WAIT_SECONDS = 60
READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


class StoredPattern(NamedTuple):
    code: list[CodeStep]
    id: int
    parent_id: int | None
    kind: Kind
    rich: bool
    first_graph_id: int
    graphs: int


def connect(database: Database) -> sqlite3.Connection:
    """A connection of its own that can only select.

    `mode=ro` alone would let ATTACH and VACUUM INTO write files.
    """
    uri = ":memory:" if database.in_memory else database.read_only_uri()
    connection = sqlite3.connect(
        uri, timeout=_WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False
    )
    if database.in_memory:
        with database.reading() as source:
            driver_of(source).backup(connection)
    connection.execute("PRAGMA temp_store = MEMORY")
    # The first use of a table-valued function looks like a write to the authorizer.
    connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')").fetchall()
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY
    )
    return connection


def read_pattern(connection: sqlite3.Connection, pattern_id: object) -> StoredPattern | None:
    head = connection.execute(
        """SELECT nodes.id, parent_id, kind, json_extract(options, '$.labels') = 'rich',
            first_graph_id, graphs
        FROM nodes JOIN datasets ON datasets.id = dataset_id WHERE nodes.id = ?""",
        (pattern_id,),
    ).fetchone()
    if head is None:
        return None
    steps = connection.execute(
        """WITH RECURSIVE path (id) AS (
            SELECT ? UNION ALL SELECT parent_id FROM nodes JOIN path USING (id)
        ) SELECT source, target, coalesce(edge_label, ''), target_label
        FROM path CROSS JOIN v_tree ON pattern_id = id ORDER BY edges""",
        (pattern_id,),
    )
    return StoredPattern([CodeStep(*step) for step in steps.fetchall()], *head)


def read_occurrences(connection: sqlite3.Connection, pattern_id: int) -> bytes | None:
    """None for a node that was counted, but never built."""
    query = "SELECT node_id, occurrences, pointers, checksum FROM node_arrays WHERE node_id = ?"
    row = connection.execute(query, (pattern_id,)).fetchone()
    if row is not None and checksum(*row[:3]) != row[3]:
        raise StoreError(f"The arrays of pattern {pattern_id} are damaged. See `graphstore check`.")
    return None if row is None else bytes(row[1])


def read_graph(connection: sqlite3.Connection, graph_id: int) -> Graph:
    vertices = connection.execute(
        "SELECT label, vertex FROM v_vertices WHERE graph_id = ? ORDER BY position", (graph_id,)
    ).fetchall()
    edges = connection.execute(
        "SELECT source, target, label FROM v_edges WHERE graph_id = ? ORDER BY 1, 2", (graph_id,)
    ).fetchall()
    return Graph([row[0] for row in vertices], edges, [row[1] for row in vertices])

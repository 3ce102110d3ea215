"""What the rows of a sound store obey, and reading its arrays without trusting them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from graphstore.storage.bulk import json_list, select_columns
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.nodes import checksum
from graphstore.storage.runs import RunRow

_LABELS = "(SELECT count(*) FROM labels WHERE dataset_id = :id AND owner = '{}')"
_VERTEX_LABELS, _EDGE_LABELS = _LABELS.format("vertex"), _LABELS.format("edge")
_OWN = "BETWEEN :first AND :last"

# Each query has a row for each breach. Kernels may walk graphs and nodes that obey these.
_DATASET_RULES = {
    "its labels are misnumbered": """SELECT 1 FROM labels WHERE dataset_id = :id GROUP BY owner
        HAVING min(min(rank, number)) < 0 OR max(max(rank, number)) >= count(*)""",
    "its graphs do not add up to its totals": f"""SELECT 1 FROM datasets WHERE id = :id
        AND (graphs, vertices, edges) != (SELECT count(*), total(vertices), total(edges)
            FROM graphs WHERE id {_OWN} AND dataset_id = :id)""",
    "a vertex has an unknown label or position": f"""SELECT 1
        FROM vertices JOIN graphs ON id = graph_id WHERE graph_id {_OWN}
        AND (min(label, position) < 0 OR label >= {_VERTEX_LABELS} OR position >= vertices)""",
    "an edge has an unknown label or end": f"""SELECT 1
        FROM edges JOIN graphs ON id = graph_id WHERE graph_id {_OWN} AND (min(label, source) < 0
            OR label >= {_EDGE_LABELS} OR source >= target OR target >= vertices)""",
    "a pattern has an unknown label": f"""SELECT 1 FROM nodes WHERE dataset_id = :id
        AND (min(target_label, edge_label) < 0 OR target_label >= {_VERTEX_LABELS}
            OR edge_label >= iif(edges, {_EDGE_LABELS}, 1))""",
    "a pattern does not extend its parent": """SELECT 1
        FROM nodes AS n LEFT JOIN nodes AS p ON p.id = n.parent_id
        WHERE n.dataset_id = :id AND NOT (n.id > 0 AND n.support BETWEEN 1 AND n.embeddings AND iif(
            p.id IS NULL,
            (n.source, n.target, n.vertices, n.edges) = (0, 0, 1, 0),
            p.id < n.id AND p.dataset_id = :id AND n.edges = p.edges + 1
            AND min(n.source, n.target) >= 0 AND (
                n.source < n.target AND (n.target, n.vertices) = (p.vertices, p.vertices + 1)
                OR n.target < n.source AND (n.source, n.vertices) = (p.vertices - 1, p.vertices)
            )))""",
    "a pattern has no arrays, though it has been extended": """SELECT 1 FROM nodes
        WHERE dataset_id = :id AND parent_id NOT IN (SELECT node_id FROM node_arrays)
        AND parent_id IS NOT NULL""",
}

_RUN_RULES = {
    "a start's iterations are incomplete": """SELECT 1 FROM starts AS s WHERE run_id = :run
        AND iterations != (SELECT count(*) FROM iterations WHERE run_id = :run AND start = s.start)
        """,
    "its results name patterns that its dataset lacks": """SELECT 1 FROM (
            SELECT pattern_id FROM run_patterns WHERE run_id = :run
            UNION SELECT pattern_id FROM parameters WHERE run_id = :run
            UNION SELECT pattern_id FROM cluster_patterns WHERE run_id = :run
        ) LEFT JOIN nodes ON id = pattern_id WHERE dataset_id IS NOT :id""",
    "its results do not cover its graphs and clusters": f"""SELECT 1 FROM runs
        WHERE id = :run AND status = 'finished' AND kind != 'mine'
        AND (clusters, active_patterns, :graphs, :graphs * clusters) IS NOT (
            (SELECT count(*) FROM clusters WHERE run_id = :run),
            (SELECT count(*) FROM run_patterns WHERE run_id = :run),
            (SELECT count(*) FROM assignments WHERE run_id = :run AND graph_id {_OWN}),
            (SELECT count(*) FROM posteriors WHERE run_id = :run AND graph_id {_OWN}))""",
    "its clusters' sizes differ from its assignments": """
        SELECT cluster, count(*) FROM assignments WHERE run_id = :run GROUP BY cluster
        EXCEPT SELECT cluster, size FROM clusters WHERE run_id = :run""",
}


class StoredArrays(NamedTuple):
    occurrences: bytes
    pointers: bytes
    checksum_fits: bool


def file_faults(connection: Connection) -> list[str]:
    lines = connection.exec_driver_sql("PRAGMA integrity_check(10)").scalars()
    return [f"SQLite finds: {' '.join(line.split())}" for line in lines if line != "ok"]


def schema_of(connection: Connection) -> set[tuple[str, str]]:
    """The type and name of each table, view and index."""
    query = "SELECT type, name FROM sqlite_schema WHERE sql IS NOT NULL"
    return {(type_, name) for type_, name in connection.exec_driver_sql(query)}


def broken_keys(connection: Connection) -> list[str]:
    query = 'SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2'
    return [
        f"Table {table} refers to missing rows of {parent}, in {rows:,} of its rows."
        for table, parent, rows in connection.exec_driver_sql(query)
    ]


def dataset_faults(connection: Connection, dataset: DatasetRow) -> list[str]:
    return _breaches(connection, _DATASET_RULES, _parameters(dataset))


def run_faults(connection: Connection, run: RunRow) -> list[str]:
    return _breaches(connection, _RUN_RULES, _parameters(run.dataset) | {"run": run.id})


def structure_rows(connection: Connection, ids: range) -> list[dict[str, np.ndarray]]:
    """The columns of `graphs`, `vertices` and `edges` for these graphs, in key order."""
    queries = (
        "SELECT vertices, edges FROM graphs WHERE id BETWEEN ? AND ? ORDER BY id",
        """SELECT graph_id, label FROM vertices WHERE graph_id BETWEEN ? AND ?
        ORDER BY graph_id, position""",
        """SELECT graph_id, source, target, label FROM edges WHERE graph_id BETWEEN ? AND ?
        ORDER BY 1, 2, 3""",
    )
    return [select_columns(connection, query, (ids[0], ids[-1])) for query in queries]


def with_pointers(connection: Connection, dataset: DatasetRow) -> np.ndarray:
    query = """SELECT id FROM node_arrays JOIN nodes ON id = node_id
        WHERE dataset_id = ? AND length(pointers)"""
    return select_columns(connection, query, (dataset.id,))["id"]


def stored_arrays(connection: Connection, ids: Sequence[int]) -> dict[int, StoredArrays]:
    """Of those of the nodes that have any."""
    query = """SELECT node_id, occurrences, pointers, checksum FROM node_arrays
        WHERE node_id IN (SELECT value FROM json_each(?))"""
    return {
        id_: StoredArrays(occurrences, pointers, stored == checksum(id_, occurrences, pointers))
        for id_, occurrences, pointers, stored in connection.exec_driver_sql(
            query, (json_list(ids),)
        )
    }


def occurrence_rows(connection: Connection, pattern_id: int) -> np.ndarray:
    query = "SELECT graph_id FROM occurrences WHERE pattern_id = ? ORDER BY 1"
    return select_columns(connection, query, (pattern_id,))["graph_id"]


def saved_states(connection: Connection, run: RunRow) -> Iterator[tuple[str, bytes]]:
    """All the arrays of a run, each with words that name it."""
    query = """SELECT 'the state of start ' || start, state FROM starts WHERE run_id = :run
        UNION ALL SELECT 'the array ' || quote(name), arrays FROM run_arrays WHERE run_id = :run"""
    return ((name, state) for name, state in connection.exec_driver_sql(query, {"run": run.id}))


def are_nodes(connection: Connection, dataset: DatasetRow, ids: Sequence[int]) -> bool:
    query = """SELECT 1 FROM json_each(?) LEFT JOIN nodes ON nodes.id = value
        WHERE dataset_id IS NOT ?"""
    return connection.exec_driver_sql(query, (json_list(ids), dataset.id)).first() is None


def _parameters(dataset: DatasetRow) -> dict[str, int]:
    first, graphs = dataset.first_graph_id, dataset.graphs
    return {"id": dataset.id, "first": first, "last": first + graphs - 1, "graphs": graphs}


def _breaches(connection: Connection, rules: dict[str, str], values: dict[str, int]) -> list[str]:
    return [
        fault for fault, query in rules.items() if connection.exec_driver_sql(query, values).first()
    ]

"""Patterns' occurrences, decoded, and written as rows."""

from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import Connection

from graphstore.mining.codec import decode_occurrences
from graphstore.storage import nodes, occurrences
from graphstore.storage.datasets import DatasetRow

CHEAP_ROWS = 200_000
_CHEAP_PATTERNS = 5_000
_ROWS_AT_ONCE = 2_000_000


def graph_ids_of(
    connection: Connection, dataset: DatasetRow, patterns: Sequence[int]
) -> list[np.ndarray]:
    """For each pattern, the ids of the graphs that hold it."""
    stored, _ = nodes.read_arrays(connection, patterns)
    return [dataset.first_graph_id + decode_occurrences(array) for array in stored]


def materialize(connection: Connection, dataset: DatasetRow, patterns: Iterable[int]) -> int:
    """Returns the number of rows written."""
    missing, rows = occurrences.not_materialized(connection, patterns), 0
    step = max(1, _ROWS_AT_ONCE // dataset.graphs)
    for first in range(0, len(missing), step):
        part = missing[first : first + step]
        graph_ids = graph_ids_of(connection, dataset, part)
        occurrences.insert_occurrences(connection, part, graph_ids)
        rows += sum(map(len, graph_ids))
    return rows


def materialize_if_cheap(
    connection: Connection, dataset: DatasetRow, patterns: np.ndarray, supports: np.ndarray
) -> None:
    if supports.sum() <= CHEAP_ROWS and len(patterns) <= _CHEAP_PATTERNS:
        materialize(connection, dataset, patterns)

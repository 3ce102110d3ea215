"""Patterns' occurrences, decoded, and written as rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.holders import Holders
from graphstore.analysis.options import check_count
from graphstore.errors import LimitError
from graphstore.mining.codec import decode_occurrences
from graphstore.storage import datasets, nodes, occurrences, pattern_rows, read_only
from graphstore.storage.database import Database, driver_of
from graphstore.storage.datasets import DatasetRow

CHEAP_ROWS = 200_000
DEFAULT_MAX_ROWS = 20_000_000
_CHEAP_PATTERNS = 5_000
_ROWS_AT_ONCE = 2_000_000


def graph_ids_of(
    connection: Connection, dataset: DatasetRow, patterns: Sequence[int]
) -> list[np.ndarray]:
    """For each pattern, the ids of the graphs that hold it."""
    unbuilt = pattern_rows.never_built(connection, dataset, patterns)
    built = [id_ for id_ in patterns if id_ not in unbuilt]
    stored, _ = nodes.read_arrays(connection, built)
    found = {
        id_: dataset.first_graph_id + decode_occurrences(array)
        for id_, array in zip(built, stored, strict=True)
    }
    driver = driver_of(connection)
    for pattern in filter(None, (read_only.read_pattern(driver, id_) for id_ in unbuilt)):
        found[pattern.id] = Holders(driver).graph_ids(pattern)
    return [found[id_] for id_ in patterns]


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


def materialize_patterns(
    database: Database, pattern_ids: Sequence[int], max_rows: int = DEFAULT_MAX_ROWS
) -> int:
    """Fill `v_occurrences` for any patterns of the store. Returns the number of rows written."""
    check_count("max_rows", max_rows)
    with database.writing() as connection:
        by_dataset = defaultdict(list)
        for id_ in pattern_ids:
            by_dataset[nodes.dataset_name_of(connection, int(id_))].append(int(id_))
        if (rows := pattern_rows.rows_missing(connection, pattern_ids)) > max_rows:
            raise LimitError(
                f"These patterns have {rows:,} occurrences, of about 12 bytes each as rows. "
                f"Choose fewer with --cluster or --limit, or raise --max-rows from {max_rows:,}."
            )
        return sum(
            materialize(connection, datasets.find_dataset(connection, name), ids)
            for name, ids in by_dataset.items()
        )

"""The packed graphs against the same graphs as rows."""

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.resources import Resources
from graphstore.errors import StoreError
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.storage import checks, datasets
from graphstore.storage.datasets import DatasetRow


def packed_faults(connection: Connection, dataset: DatasetRow, resources: Resources) -> list[str]:
    faults = []
    for index in range(dataset.ranges):
        resources.report("Checking graphs", index * RANGE_SIZE, dataset.graphs)
        if not _matches_rows(connection, dataset, index):
            faults.append(f"the packed graphs of range {index} are damaged, or their rows are")
    return faults


def _matches_rows(connection: Connection, dataset: DatasetRow, index: int) -> bool:
    try:
        packed = datasets.read_range(connection, dataset, index)
    except (StoreError, ValueError, TypeError):  # the last two for a stream of other numbers
        return False
    ids = dataset.graph_ids[index * RANGE_SIZE :][:RANGE_SIZE]
    sizes, vertices, edges = checks.structure_rows(connection, ids)
    for starts, counts, rows in (
        (packed.vertex_start, sizes["vertices"], vertices),
        (packed.edge_start, sizes["edges"], edges),
    ):
        row_starts = np.searchsorted(rows["graph_id"], np.arange(ids.start, ids.stop + 1))
        if not (np.array_equal(starts, row_starts) and np.array_equal(np.diff(starts), counts)):
            return False
    ends = packed.edge_sources, packed.edge_targets
    if any(len(column) != len(edges["label"]) for column in (*ends, packed.edge_labels)):
        return False
    low, high = np.minimum(*ends), np.maximum(*ends)
    order = np.lexsort((high, low, edges["graph_id"]))
    return (
        np.array_equal(packed.vertex_labels, vertices["label"])
        and np.array_equal(low[order], edges["source"])
        and np.array_equal(high[order], edges["target"])
        and np.array_equal(packed.edge_labels[order], edges["label"])
    )

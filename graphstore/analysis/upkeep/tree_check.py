"""The stored tree against the graphs.

Every node's arrays are built anew and compared as bytes, so no stored array reaches a kernel.
"""

from collections import defaultdict
from contextlib import closing

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import add_stored_nodes
from graphstore.execution.threads import ThreadShards
from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.codec import decode_occurrences
from graphstore.mining.miner import Miner, PointerBudget
from graphstore.mining.pieces import join_pieces
from graphstore.mining.records import NEVER, Pieces
from graphstore.mining.tree import Tree
from graphstore.storage import checks, datasets, nodes, occurrences
from graphstore.storage.datasets import DatasetRow

_IDS_SHOWN = 5


def tree_faults(connection: Connection, dataset: DatasetRow, resources: Resources) -> list[str]:
    """The dataset's rows and packed graphs must have passed their own checks."""
    rows = nodes.read_nodes(connection, dataset, floor=0)
    if not len(rows["id"]):
        return []
    vertex, edge = datasets.read_labels(connection, dataset)

    def read_range(index: int) -> PackedGraphs:
        return datasets.read_range(connection, dataset, index).relabelled(vertex.ranks, edge.ranks)

    tree = Tree()
    stored = add_stored_nodes(tree, rows)
    has_pointers = np.isin(rows["id"], checks.with_pointers(connection, dataset))
    comparison = _Comparison(connection, dataset, tree, resources)
    with closing(ThreadShards(read_range, dataset.ranges, resources.threads)) as shards:
        miner = Miner(shards, comparison, dataset.graphs, 1, PointerBudget(0, 0), tree)
        for edges in np.unique(rows["edges"]):
            for pointers, budget in ((True, NEVER), (False, 0)):
                miner.pointers = PointerBudget(budget, budget)
                level = stored[(rows["edges"] == edges) & (has_pointers == pointers)]
                miner.load(level[tree.in_code_order(level)])
    return [f"{fault} {_listed(ids)}" for fault, ids in comparison.faults.items()]


class _Comparison:
    """The miner's archive, which compares what it is given and keeps only the differences."""

    def __init__(
        self, connection: Connection, dataset: DatasetRow, tree: Tree, resources: Resources
    ) -> None:
        self._connection, self._dataset, self._tree = connection, dataset, tree
        self._resources, self._done = resources, 0
        self.faults: dict[str, list[int]] = defaultdict(list)

    def fetch(self, ids: np.ndarray) -> tuple[list[bytes], list[bytes]]:
        raise AssertionError("Each node is built before its children, so none is fetched.")

    def checkpoint(self) -> None:
        self._resources.report("Checking patterns", self._done, len(self._tree) - 1)

    def add(self, built: np.ndarray, ranges: list[Pieces]) -> None:
        ids, supports = (self._tree.nodes[field][built].tolist() for field in ("id", "support"))
        stored = checks.stored_arrays(self._connection, ids)
        without_rows = set(occurrences.not_materialized(self._connection, ids))
        for id_, support, found, pointers in zip(ids, supports, *join_pieces(ranges), strict=True):
            positions = decode_occurrences(found) if found else np.empty(0, int)
            if len(positions) != support:
                self.faults["the support differs from the graphs in"].append(id_)
            if id_ in stored and stored[id_] != (found, pointers, True):
                self.faults["the occurrences or pointers are damaged in"].append(id_)
            if id_ not in without_rows and not np.array_equal(
                checks.occurrence_rows(self._connection, id_),
                self._dataset.first_graph_id + positions,
            ):
                self.faults["v_occurrences differs from the graphs in"].append(id_)
        self._done += len(ids)


def _listed(ids: list[int]) -> str:
    shown = ", ".join(map(str, sorted(ids)[:_IDS_SHOWN]))
    more = f" and {len(ids) - _IDS_SHOWN:,} more" * (len(ids) > _IDS_SHOWN)
    return f"pattern{'s' * (len(ids) > 1)} {shown}{more}"

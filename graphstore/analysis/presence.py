"""Which stored patterns new graphs hold. Only the patterns' own paths in the tree are walked."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import add_stored_nodes
from graphstore.execution.choice import open_shards
from graphstore.execution.recovery import again_after_loss
from graphstore.graphs.graph import Graph
from graphstore.graphs.packed import RANGE_SIZE, PackedGraphs, pack, range_count
from graphstore.mining.records import BUILD, ROOT
from graphstore.mining.shard import Shard, on_each
from graphstore.mining.tree import Tree
from graphstore.storage import datasets, nodes
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow


class PatternSet(NamedTuple):
    """Some patterns, with all that it takes to find them without their store."""

    ids: np.ndarray
    rows: dict[str, np.ndarray]  # their nodes, and the ancestors of those
    vertex_labels: list[str]  # by rank
    edge_labels: list[str]


def read_pattern_set(
    database: Database, dataset: DatasetRow, pattern_ids: Sequence[int] | np.ndarray
) -> PatternSet:
    ids = np.asarray(pattern_ids, np.int64)
    with database.reading() as connection:
        vertex, edge = datasets.read_labels(connection, dataset)
        rows = nodes.read_with_ancestors(connection, ids.tolist())
    return PatternSet(ids, rows, vertex.texts, edge.texts)


def find_patterns(
    patterns: PatternSet, graphs: Sequence[Graph], resources: Resources
) -> sparse.csr_array:
    """Graphs by patterns, both in the order given: int8 ones where the graph holds the pattern."""
    if not len(patterns.ids) or not len(graphs):
        return sparse.csr_array((len(graphs), len(patterns.ids)), dtype=np.int8)
    plan, wanted = _plan(patterns)
    vertex_rank, edge_rank = _ranking(patterns.vertex_labels), _ranking(patterns.edge_labels)

    def read_range(index: int) -> PackedGraphs:
        return pack(graphs[index * RANGE_SIZE : (index + 1) * RANGE_SIZE], vertex_rank, edge_rank)

    def work() -> sparse.csr_array:
        ranges = range_count(len(graphs))
        shards = open_shards(read_range, ranges, resources.threads, resources.scheduler)
        with closing(shards):
            return sparse.vstack(list(on_each(shards, _walk, plan, wanted)), format="csr")

    return again_after_loss(work, resumable=False)


def _plan(patterns: PatternSet) -> tuple[np.ndarray, np.ndarray]:
    """One walk that builds every node, each from its parent's embeddings; and the wanted nodes."""
    tree = Tree()
    added = add_stored_nodes(tree, patterns.rows)
    every = np.arange(ROOT + 1, len(tree))
    plan = tree.plan(every[tree.in_code_order(every)], np.full(len(every), BUILD))
    return plan, added[np.searchsorted(patterns.rows["id"], patterns.ids)]


def _ranking(labels: list[str]) -> Callable[[str], int]:
    """Unseen labels share a rank that no pattern has."""
    ranks = {label: rank for rank, label in enumerate(labels)}
    return lambda label: ranks.get(label, len(labels))


def _walk(shard: Shard, plan: np.ndarray, wanted: np.ndarray) -> sparse.csr_array:
    shard.grow(plan, 1)
    rows, first_row = shard.presence(wanted, np.arange(shard.graph_count))
    shape = (shard.graph_count, len(wanted))
    return sparse.csc_array((np.ones(len(rows), np.int8), rows, first_row), shape).tocsr()

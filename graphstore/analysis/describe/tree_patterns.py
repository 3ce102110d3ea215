"""Nodes of the tree in the forms that matching takes."""

import numpy as np

from graphstore.analysis.describe.graph_sets import starts_of
from graphstore.analysis.describe.matching import (
    EDGE_LABEL,
    SOURCE,
    TARGET,
    TARGET_LABEL,
    Patterns,
)
from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.records import ROOT
from graphstore.mining.tree import Tree, labels_of


class Codes:
    """The DFS codes of a tree as it is now."""

    def __init__(self, tree: Tree) -> None:
        records = tree.nodes
        self._parents, self._edges = records["parent"].copy(), records["edges"].copy()
        columns = (records["source"], records["target"], *labels_of(records["key"]))
        self._steps = np.stack(columns, axis=1, dtype=np.int32)

    def of(self, nodes: np.ndarray) -> Patterns:
        start = starts_of(self._edges[nodes] + 1)
        path, places = np.empty(start[-1], np.int32), start[1:] - 1
        while len(nodes):
            path[places] = nodes
            nodes = self._parents.take(nodes)
            going_on = nodes != ROOT
            nodes, places = nodes[going_on], places[going_on] - 1
        return Patterns(start, self._steps.take(path, axis=0))


def as_graphs(patterns: Patterns) -> PackedGraphs:
    start, steps = patterns
    adds_vertex = steps[:, TARGET] >= steps[:, SOURCE]
    edges = steps.compress(steps[:, TARGET] != steps[:, SOURCE], axis=0)
    return PackedGraphs(
        starts_of(np.add.reduceat(adds_vertex, start[:-1], dtype=np.int32)),
        steps[:, TARGET_LABEL][adds_vertex],
        start - np.arange(len(start), dtype=np.int32),
        *(edges[:, column].copy() for column in (SOURCE, TARGET, EDGE_LABEL)),
    )

"""Closed patterns: those that no larger pattern shares all their graphs with."""

from contextlib import suppress

import numpy as np

from graphstore.analysis.describe import matching
from graphstore.analysis.describe.tree_patterns import Codes, as_graphs
from graphstore.mining.miner import Miner
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, WorkLimitError, levels

_MARKS = "marks"


def closed_among(miner: Miner, nodes: np.ndarray) -> np.ndarray:
    """For each of these distinct nodes, whether none of the others is larger and in its graphs.

    A pattern that lies in another of the same support has the same graphs. The other may be its
    descendant, which the tree shows, or lie anywhere else, which takes a subgraph test.
    """
    records = miner.tree.nodes
    supports, parents = records["support"].copy(), records["parent"][nodes]
    closed = np.ones(len(records), bool)
    closed[parents[supports[nodes] == supports[parents]]] = False
    open_, group_start = _by_occurrences(miner, nodes[closed[nodes]])
    if len(open_):
        patterns = Codes(miner.tree).of(open_)
        links = matching.links_of(as_graphs(patterns))
        kept, contained = np.empty((len(open_), 2), np.int64), np.zeros(len(open_), bool)
        state = matching.new_state(patterns)
        matching.mark_contained(links, patterns, group_start, state, kept, contained)
        closed[open_[contained]] = False
    return closed[nodes]


def _by_occurrences(miner: Miner, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that may share their graphs, in groups by falling size, and where each starts.

    A sum of random numbers stands for a set of graphs. Two sets with one sum only cost time.
    """
    miner.hold(_MARKS, np.random.default_rng(0).integers(1 << 30, size=(miner.graphs, 1)))
    sums = miner.sum_by_twin(nodes, _MARKS)[:, 0] % (1 << 31)
    keys = miner.tree.nodes["support"][nodes] << 31 | sums
    groups = np.unique(keys, return_inverse=True)[1]
    sizes = np.bincount(groups)
    nodes, groups = nodes[sizes[groups] > 1], groups[sizes[groups] > 1]
    order = np.argsort(groups << 31 | (1 << 30) - miner.tree.nodes["edges"][nodes], kind="stable")
    return nodes[order], np.concatenate([[0], np.cumsum(sizes[sizes > 1])])


def closed_within(miner: Miner, nodes: np.ndarray, limits: Limits, budget: Budget) -> np.ndarray:
    """As `closed_among`, but among these nodes and all frequent patterns within the limits.

    Sizes that the budget does not reach are left out: it is no reason to lose a finished fit.
    """
    least = miner.tree.nodes["support"][nodes].min(initial=miner.graphs)

    def promising(level: np.ndarray) -> np.ndarray:
        records = miner.tree.nodes
        return (records["support"][level] >= least) & (records["edges"][level] < limits.max_edges)

    found = [nodes]
    with suppress(WorkLimitError):
        found.extend(levels(miner, limits, budget, promising))
    rivals = np.concatenate(found)
    supports = miner.tree.nodes["support"]
    rivals = np.setdiff1d(rivals[np.isin(supports[rivals], supports[nodes])], nodes)
    return closed_among(miner, np.concatenate([nodes, rivals]))[: len(nodes)]

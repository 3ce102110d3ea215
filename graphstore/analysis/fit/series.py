"""What `fit --series` begins with: a lambda, the voting patterns and a partition."""

import numpy as np

from graphstore.analysis.stored_tree import StoredTree
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, frequent_patterns
from graphstore.models.series import Series, series_in

SERIES_EDGES = 6


def series_size(graphs: int, min_size: int | None) -> int:
    """The fewest members that a series may have."""
    return max(5, graphs // 1000) if min_size is None else max(min_size, 2)


def series_lambda(graphs: int, min_size: int | None) -> float:
    """A pattern that about half of the smallest series holds can still be active."""
    excess = min(0.45 * series_size(graphs, min_size), 0.03 * graphs)
    return max(excess, 1.1) / max(graphs, 2)  # a pattern of one graph is never worth mining


def find_series(
    tree: StoredTree,
    limits: Limits,
    budget: Budget,
    sample: np.ndarray,
    min_size: int | None,
    rng: np.random.Generator,
) -> Series:
    """The series among the graphs at these sorted positions. Their `patterns` are nodes."""
    miner = tree.miner
    limits = limits._replace(max_edges=min(limits.max_edges, SERIES_EDGES))
    nodes = frequent_patterns(miner, limits, budget)
    size = series_size(miner.graphs, min_size) * len(sample) / miner.graphs
    lambda_ = series_lambda(miner.graphs, min_size)
    series = series_in(miner.presence(nodes, sample), size, lambda_, rng)
    return series._replace(patterns=nodes[series.patterns])

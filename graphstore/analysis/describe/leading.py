"""The few patterns that say most about each cluster."""

import numpy as np

from graphstore.mining.miner import Miner

LEADING_PATTERNS = 10


def leading_patterns(
    miner: Miner, patterns: np.ndarray, members: np.ndarray, clusters: int
) -> dict[str, np.ndarray]:
    """The columns of `cluster_patterns`, with nodes where the ids will be."""
    miner.hold("members", np.eye(clusters, dtype=np.int8)[members])
    counts = miner.sum_by_pattern(patterns, "members")
    sizes = np.bincount(members, minlength=clusters)
    inside = counts / np.maximum(sizes, 1)
    outside = (counts.sum(axis=1, keepdims=True) - counts) / np.maximum(len(members) - sizes, 1)
    edges = miner.tree.nodes["edges"][patterns]
    chosen = []
    for cluster in range(clusters):
        gain = inside[:, cluster] - outside[:, cluster]
        order = np.lexsort((-edges, -gain))
        order = order[gain[order] > 0]
        _, first = np.unique(gain[order], return_index=True)
        best = order[np.sort(first)][:LEADING_PATTERNS]
        chosen += [(cluster, rank, row) for rank, row in enumerate(best, 1)]
    cluster_of, ranks, rows = np.array(chosen, np.int64).reshape(-1, 3).T
    return {
        "cluster": cluster_of,
        "rank": ranks,
        "pattern_id": patterns[rows],
        "frequency_inside": inside[rows, cluster_of],
        "frequency_outside": outside[rows, cluster_of],
    }

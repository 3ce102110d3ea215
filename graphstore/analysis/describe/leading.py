"""The few patterns that say most about each cluster, each about a different part of its graphs."""

import numpy as np
from scipy import sparse

from graphstore.analysis.describe import matching
from graphstore.analysis.describe.graph_sets import Sample, shuffled, take
from graphstore.analysis.describe.tree_patterns import Codes
from graphstore.mining.miner import Miner
from graphstore.mining.shard import Shard, on_each

LEADING_PATTERNS = 10
LACKING_PATTERNS = 3
# A pattern's merit is its gain, the gap between its two frequencies, with a bonus for size.
_SIZE_POWER, _CYCLE_BONUS = 0.25, 0.15
_LEAST_SHARE_OF_BEST = 0.2
_LEAST_LACK = 0.15
_CANDIDATES_PER_SIZE = 40
# Patterns are compared by the vertices that they cover in a few graphs.
_MOST_OVERLAP = 0.6
_EXAMPLES, _EXAMPLE_VERTICES = 32, 20_000
_MATCHES, _WORK_PER_EXAMPLE = 8, 2_000
_MEMBERS = "members"


def leading_patterns(
    miner: Miner, patterns: np.ndarray, sample: Sample, members: np.ndarray
) -> dict[str, np.ndarray]:
    """The columns of `cluster_patterns`, with nodes where the ids will be.

    They are chosen on the sample, and then counted and ranked on all the graphs.
    """
    sizes = np.bincount(members, minlength=len(sample.start) - 1)
    chooser = _Chooser(miner, patterns, sample, sizes)
    chosen = [
        (cluster, row, sign)
        for cluster in np.flatnonzero((sizes > 0) & (sizes < len(members))).tolist()
        for sign, rows in zip((1, -1), chooser.choose(cluster), strict=True)
        for row in rows
    ]
    clusters, rows, signs = np.array(chosen, np.int64).reshape(-1, 3).T
    miner.hold(_MEMBERS, members)
    counts = sum(on_each(miner.shards, _count_members, patterns[rows], clusters))
    inside = counts / sizes[clusters]
    supports = miner.tree.nodes["support"][patterns[rows]]
    outside = (supports - counts) / (len(members) - sizes[clusters])
    merit = (inside - outside) * np.where(signs > 0, chooser.bonus[rows], -1)
    order = np.lexsort((-merit, -signs, clusters))
    order = order[merit[order] > 0]
    return {
        "cluster": clusters[order],
        "rank": 1 + np.arange(len(order)) - np.searchsorted(clusters[order], clusters[order]),
        "pattern_id": patterns[rows[order]],
        "frequency_inside": inside[order],
        "frequency_outside": outside[order],
    }


def _count_members(shard: Shard, nodes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """For each node, how many members of its cluster hold it."""
    graphs, first = shard.presence(nodes, np.arange(shard.graph_count))
    inside = shard.values[_MEMBERS][graphs] == np.repeat(clusters, np.diff(first))
    return np.diff(np.searchsorted(np.flatnonzero(inside), first))


class _Chooser:
    """Patterns are known by their rows in `patterns`, whose order settles ties."""

    def __init__(
        self, miner: Miner, patterns: np.ndarray, sample: Sample, sizes: np.ndarray
    ) -> None:
        self._patterns, self._sample, self._sizes = patterns, sample, sizes
        self._codes, records = Codes(miner.tree), miner.tree.nodes
        self._edges = records["edges"][patterns]
        cycles = self._edges + 1 - records["vertices"][patterns]
        self.bonus = (0.5 + self._edges) ** _SIZE_POWER * (1 + _CYCLE_BONUS * np.minimum(cycles, 2))
        self._supports = records["support"][patterns]
        presence = miner.presence(patterns, np.sort(sample.positions))
        self._presence = presence[np.argsort(np.argsort(sample.positions))]
        # The first of these are a fair sample of the whole dataset.
        self._random_rows = np.argsort(np.argsort(shuffled(sizes.sum()))[sample.positions])

    def choose(self, cluster: int) -> tuple[list[int], list[int]]:
        """The patterns that the cluster has more often than the rest, and those that it lacks."""
        first, end = self._sample.start[cluster : cluster + 2]
        inside, outside = self._frequencies(self._presence[first:end], self._sizes[cluster])
        gain = inside - outside
        lacked = (-gain >= _LEAST_LACK) & (inside <= outside / 3)
        others = self._random_rows[(self._random_rows < first) | (self._random_rows >= end)]
        # To lack a small pattern is to lack all that contain it, so size has no bonus there.
        return (
            self._distinct(gain * self.bonus, np.arange(first, end), LEADING_PATTERNS),
            self._distinct(-gain * lacked, others, LACKING_PATTERNS),
        )

    def _frequencies(self, sampled: sparse.csr_array, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Inside a cluster and outside it. Only a cluster's own sample is uncertain."""
        counts = np.bincount(sampled.indices, minlength=len(self._patterns))
        holders = np.minimum(counts * size / sampled.shape[0], self._supports)
        return holders / size, np.minimum(
            (self._supports - holders) / (self._sizes.sum() - size), 1
        )

    def _distinct(self, merit: np.ndarray, examples: np.ndarray, count: int) -> list[int]:
        """Take the best pattern, discount the others by how much of them it covers, and so on."""
        candidates = self._candidates(merit)
        if not len(candidates):
            return []
        footprints = self._footprints(candidates, examples[:_EXAMPLES])
        areas = np.maximum(np.bitwise_count(footprints).sum(axis=1), 1)
        merit, overlap = merit[candidates], np.zeros(len(candidates))
        overlap[1:] = ~footprints[1:].any(axis=1)  # one that no example holds cannot be compared
        chosen: list[int] = []
        while len(chosen) < count and (overlap <= _MOST_OVERLAP).any():
            best = np.argmax(merit * (1 - overlap**2) * (overlap <= _MOST_OVERLAP))
            chosen.append(candidates[best])
            shared = np.bitwise_count(footprints & footprints[best]).sum(axis=1)
            overlap = np.maximum(overlap, shared / areas)
            overlap[best] = 1
        return chosen

    def _candidates(self, merit: np.ndarray) -> np.ndarray:
        """The best of each size, by falling merit: the very best may all be about one ring."""
        rows = np.flatnonzero(merit > max(_LEAST_SHARE_OF_BEST * merit.max(initial=0), 1e-9))
        rows = rows[np.argsort(-merit[rows], kind="stable")]
        by_size = np.argsort(self._edges[rows], kind="stable")
        edges = self._edges[rows[by_size]]
        places = np.arange(len(rows)) - np.searchsorted(edges, edges)
        return rows[np.sort(by_size[places < _CANDIDATES_PER_SIZE])]

    def _footprints(self, candidates: np.ndarray, examples: np.ndarray) -> np.ndarray:
        """For each candidate, a bit for each vertex of the examples that it covers."""
        vertices = np.diff(self._sample.graphs.vertex_start)[examples]
        examples = examples[np.cumsum(vertices) - vertices < _EXAMPLE_VERTICES]
        links = matching.links_of(take(self._sample.graphs, examples))
        patterns = self._codes.of(self._patterns[candidates])
        holds = np.ascontiguousarray(self._presence[examples][:, candidates].toarray().T)
        footprints = np.zeros((len(candidates), len(links.labels) // 64 + 1), np.int64)
        state = matching.new_state(patterns)
        matching.mark_footprints(
            links, patterns, holds, _MATCHES, _WORK_PER_EXAMPLE, state, footprints
        )
        return footprints.view(np.uint64)

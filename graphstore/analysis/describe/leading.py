"""The few patterns that say most about each cluster, each about a different part of its graphs."""

import numpy as np

from graphstore.analysis.describe import matching
from graphstore.analysis.describe.graph_sets import Sample, shuffled, take
from graphstore.analysis.describe.matching import Patterns
from graphstore.analysis.describe.tree_patterns import Codes, as_graphs
from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.miner import Miner
from graphstore.mining.shard import Shard, on_each

LEADING_PATTERNS = 10
LACKING_PATTERNS = 3
# Merit is the gap between two frequencies, times that gap's share of the greater one. For what a
# cluster has, there is a bonus for size. There is none for what it lacks.
_SIZE_POWER, _CYCLE_BONUS = 0.25, 0.15
_LEAST_SHARE_OF_BEST = 0.2
_LEAST_LACK, _LEAST_LACK_RATIO = 0.25, 3
_CANDIDATES_PER_SIZE = 40
# Patterns are compared by the vertices that they cover in a few graphs.
_MOST_OVERLAP = 0.6
_EXAMPLES, _EXAMPLE_VERTICES = 32, 20_000
_MATCHES, _WORK_PER_EXAMPLE = 8, 2_000
_WORK_PER_NESTING = 100_000
_MEMBERS = "members"


def leading_patterns(
    miner: Miner, patterns: np.ndarray, sample: Sample, members: np.ndarray
) -> dict[str, np.ndarray]:
    """The columns of `cluster_patterns`, with nodes where the ids will be.

    They are chosen and ranked on the sample, and then counted on all the graphs.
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
    order = np.flatnonzero((inside - outside) * signs > 0)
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
        self._bonus = (0.5 + self._edges) ** _SIZE_POWER * (1 + _CYCLE_BONUS * cycles.clip(0, 2))
        self._supports, self._clusters = records["support"][patterns], sample.clusters
        presence = miner.presence(patterns, np.sort(sample.positions))
        self._presence = presence[np.argsort(np.argsort(sample.positions))]
        # The first of these are a fair sample of the whole dataset.
        self._random_rows = np.argsort(np.argsort(shuffled(sizes.sum()))[sample.positions])

    def choose(self, cluster: int) -> tuple[list[int], list[int]]:
        """The patterns that the cluster has more often than the rest, and those that it lacks."""
        is_member = self._clusters == cluster
        inside, outside = self._frequencies(cluster)
        gain = inside - outside
        merit = gain**2 / np.maximum(inside, outside).clip(1e-9)
        lacked = (-gain >= _LEAST_LACK) & (outside >= _LEAST_LACK_RATIO * inside)
        members, others = (
            np.flatnonzero(is_member),
            self._random_rows[~is_member[self._random_rows]],
        )
        return (
            self._distinct(merit * (gain > 0) * self._bonus, members, LEADING_PATTERNS),
            self._distinct(merit * lacked, others, LACKING_PATTERNS),
        )

    def _frequencies(self, cluster: int) -> tuple[np.ndarray, np.ndarray]:
        """Inside and outside. Supports are exact, so only the smaller side is estimated."""
        size = self._sizes[cluster]
        rest = self._sizes.sum() - size
        if size <= rest:
            holders = self._holders(cluster)
        else:
            others = (other for other in np.flatnonzero(self._sizes).tolist() if other != cluster)
            holders = self._supports - sum(map(self._holders, others))
        holders = holders.clip(0, self._supports)
        return np.minimum(holders / size, 1), np.minimum((self._supports - holders) / rest, 1)

    def _holders(self, cluster: int) -> np.ndarray:
        """An estimate of how many members hold each pattern."""
        first, end = self._sample.start[cluster : cluster + 2]
        held = self._presence.indices[self._presence.indptr[first] : self._presence.indptr[end]]
        counts = np.bincount(held, minlength=len(self._patterns))
        return counts * self._sizes[cluster] / (end - first)

    def _distinct(self, merit: np.ndarray, examples: np.ndarray, count: int) -> list[int]:
        """Take the best pattern, drop those that repeat it, discount the rest, and so on."""
        candidates = self._candidates(merit)
        if not len(candidates):
            return []
        patterns = self._codes.of(self._patterns[candidates])
        footprints = self._footprints(candidates, patterns, examples[:_EXAMPLES])
        merit, shapes, areas = merit[candidates], as_graphs(patterns), _bits(footprints)
        left = np.flatnonzero(areas > 0)  # one that no example holds cannot be compared
        chosen, covered = [0], footprints[0]
        while len(chosen) < count:
            last = chosen[-1]
            shared = _bits(footprints[left] & footprints[last])
            left = left[shared <= _MOST_OVERLAP * np.minimum(areas[left], areas[last])]
            left = left[~_nested(patterns, shapes, left, last)]
            worth = merit[left] * (1 - _bits(footprints[left] & covered) / areas[left])
            if worth.max(initial=0) < _LEAST_SHARE_OF_BEST * merit[0]:
                break
            chosen.append(left[worth.argmax()])
            covered = covered | footprints[chosen[-1]]
        return list(candidates[chosen])

    def _candidates(self, merit: np.ndarray) -> np.ndarray:
        """The best of each size, by falling merit: the very best may all be about one ring."""
        rows = np.flatnonzero(merit > max(_LEAST_SHARE_OF_BEST * merit.max(initial=0), 1e-9))
        rows = rows[np.argsort(-merit[rows], kind="stable")]
        by_size = np.argsort(self._edges[rows], kind="stable")
        edges = self._edges[rows[by_size]]
        places = np.arange(len(rows)) - np.searchsorted(edges, edges)
        return rows[np.sort(by_size[places < _CANDIDATES_PER_SIZE])]

    def _footprints(
        self, candidates: np.ndarray, patterns: Patterns, examples: np.ndarray
    ) -> np.ndarray:
        """For each candidate, a bit for each vertex of the examples that it covers."""
        vertices = np.diff(self._sample.graphs.vertex_start)[examples]
        examples = examples[np.cumsum(vertices) - vertices < _EXAMPLE_VERTICES]
        links = matching.links_of(take(self._sample.graphs, examples))
        holds = np.ascontiguousarray(self._presence[examples][:, candidates].toarray().T)
        footprints = np.zeros((len(candidates), len(links.labels) // 64 + 1), np.int64)
        state = matching.new_state(patterns)
        matching.mark_footprints(
            links, patterns, holds, _MATCHES, _WORK_PER_EXAMPLE, state, footprints
        )
        return footprints.view(np.uint64)


def _bits(footprints: np.ndarray) -> np.ndarray:
    return np.bitwise_count(footprints).sum(axis=1)


def _nested(patterns: Patterns, shapes: PackedGraphs, rows: np.ndarray, one: int) -> np.ndarray:
    """Which of these patterns contain that one or lie in it. `shapes` has them all as graphs."""
    lengths = np.diff(patterns.start)
    is_larger = lengths[rows] > lengths[one]
    larger, smaller = np.where(is_larger, rows, one), np.where(is_larger, one, rows)
    links, depths = matching.links_of(take(shapes, larger)), np.empty(len(rows), np.int32)
    state = matching.new_state(patterns)
    matching.match_beginnings(
        links, patterns, smaller, _WORK_PER_NESTING, state, lengths.copy(), depths
    )
    return depths == lengths[smaller]

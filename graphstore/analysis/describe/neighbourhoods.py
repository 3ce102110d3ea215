"""Each graph as the set of its small neighbourhoods, and kernels that count them by cluster.

The neighbourhoods are a graph's vertices, its edges, and each vertex with all within one and two
edges (Weisfeiler-Lehman colours). Unlike mined patterns, they also show what no cluster has. They
are known by hashes of their labels' texts, which stored profiles hold: the hashes cannot change.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphstore.analysis.describe.graph_sets import Texts
from graphstore.graphs.packed import PackedGraphs
from graphstore.kernels.compiled import helper, kernel

RADIUS = 2
KEY_BITS = 63
_KEY_MASK = (1 << KEY_BITS) - 1
_CLUSTER_STRIDE = 0x9E3779B97F5


class Features(NamedTuple):
    """Graph g has the distinct `keys[start[g]:start[g + 1]]`. The first is the whole graph's."""

    start: np.ndarray
    keys: np.ndarray


class Tally(NamedTuple):
    """How many sampled members of a cluster have a feature, for each such pair."""

    keys: np.ndarray  # sorted; see `keys_in`
    counts: np.ndarray
    directory: np.ndarray  # where the keys with each value of the top bits start
    shift: int


class Hasher:
    def __init__(self, texts: Texts) -> None:
        self._vertex, self._edge = _hashes(texts.vertex), _hashes(texts.edge)

    def features(self, graphs: PackedGraphs) -> Features:
        sizes = 2 + (RADIUS + 1) * np.diff(graphs.vertex_start) + np.diff(graphs.edge_start)
        start, keys = np.zeros(len(sizes) + 1, np.int64), np.empty(sizes.sum(), np.int64)
        colours = self._vertex[graphs.vertex_labels]
        seen = np.zeros(4 << int(sizes.max(initial=1)).bit_length(), np.int64)
        sums = np.zeros(len(colours), np.int64)
        _list_features(graphs, colours, self._edge, sums, seen, Features(start, keys))
        return Features(start, keys[: start[-1]])


def keys_in(keys: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The keys of (feature, cluster) pairs."""
    return keys ^ clusters * _CLUSTER_STRIDE


def tally_of(keys: np.ndarray, counts: np.ndarray) -> Tally:
    bits = len(keys).bit_length()
    shift = KEY_BITS - bits
    directory = np.searchsorted(keys >> shift, np.arange((1 << bits) + 1)).astype(np.int32)
    return Tally(keys, counts, directory, shift)


def _hashes(texts: Sequence[str]) -> np.ndarray:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8) for text in texts)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<i8").astype(np.int64)


@helper
def _mix(first: int, second: int) -> int:
    """A key from the sum of two numbers. Only unsigned arithmetic is sure to wrap round."""
    value = np.uint64(first) + np.uint64(second) + np.uint64(1)
    value = (value ^ value >> np.uint64(31)) * np.uint64(0x2545F4914F6CDD1D)
    value = (value ^ value >> np.uint64(29)) * np.uint64(0x5851F42D4C957F2D)
    return np.int64(value ^ value >> np.uint64(32)) & _KEY_MASK  # type: ignore[return-value]


@kernel
def _list_features(
    graphs: PackedGraphs,
    colours: np.ndarray,
    edge_hashes: np.ndarray,
    sums: np.ndarray,
    seen: np.ndarray,
    features: Features,
) -> None:
    keys = features.keys
    for graph in range(len(features.start) - 1):
        first, end = graphs.vertex_start[graph], graphs.vertex_start[graph + 1]
        head = features.start[graph]
        count = head + 1
        for radius in range(RADIUS + 1):
            for vertex in range(first, end):
                keys[count] = colours[vertex] = _mix(colours[vertex], sums[vertex])
                count, sums[vertex] = count + 1, 0
            if radius == RADIUS:
                break
            for edge in range(graphs.edge_start[graph], graphs.edge_start[graph + 1]):
                a, b = first + graphs.edge_sources[edge], first + graphs.edge_targets[edge]
                label = edge_hashes[graphs.edge_labels[edge]]
                from_a, from_b = _mix(colours[a], label), _mix(colours[b], label)
                sums[a] += from_b >> 16  # a vertex has fewer than 2**16 neighbours
                sums[b] += from_a >> 16
                if radius == 0:
                    keys[count] = _mix(from_a, from_b)
                    count += 1
        if first == end:  # empty graphs are like each other
            keys[count] = 1
            count += 1
        features.start[graph + 1] = _keep_distinct(keys, head, count, seen)


@helper
def _keep_distinct(keys: np.ndarray, head: int, end: int, seen: np.ndarray) -> int:
    """Drop repeats, and put a key for them all at the head. `seen` is a hash table of indices."""
    kept, total, mask = head + 1, 0, len(seen) - 1
    for index in range(head + 1, end):
        key = keys[index]
        place = key & mask
        while seen[place] > head and keys[seen[place]] != key:
            place = place + 1 & mask
        if seen[place] <= head:
            keys[kept], seen[place] = key, kept
            kept, total = kept + 1, total ^ key
    keys[head] = _mix(total, kept - head)
    return kept


@helper
def _count_of(tally: Tally, key: int, cluster: int) -> int:
    key ^= cluster * _CLUSTER_STRIDE
    top = key >> tally.shift
    for index in range(tally.directory[top], tally.directory[top + 1]):
        if tally.keys[index] == key:
            return tally.counts[index]
    return 0


@kernel
def rate(
    features: Features,
    graphs: np.ndarray,
    clusters: np.ndarray,
    tally: Tally,
    sampled: np.ndarray,
    worth: np.ndarray,
    ratings: np.ndarray,
) -> None:
    """For (graph, cluster) pairs: the mean worth of the counts of the graph's features.

    It is relative to that of a feature in all sampled members. A graph that is itself among
    them is left out of the counts, unless it is the only one.
    """
    for pair in range(len(graphs)):
        head, end = features.start[graphs[pair]], features.start[graphs[pair] + 1]
        cluster, total = clusters[pair], 0
        own = sampled[cluster] > 1 and _count_of(tally, features.keys[head], cluster) > 0
        for index in range(head + 1, end):
            total += worth[max(_count_of(tally, features.keys[index], cluster) - own, 0)]
        ratings[pair] = total / max(worth[sampled[cluster] - own] * (end - head - 1), 1)

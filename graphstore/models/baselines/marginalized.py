"""The marginalized graph kernel (Kashima, Tsuda and Inokuchi, ICML 2003).

K(G, G') sums, over pairs of random walks with equal label sequences, the product of their
probabilities. A walk starts at a uniform vertex, stops with probability g, and else moves to a
uniform neighbour; at a vertex without one it stops. With T the transitions of the product graph,
s its starting probabilities and c = (1 - g)^2, the walks that move add g^2 s' ((I - cT)^-1 - I) 1.

T's eigenvalues are real and within [-1, 1], so the inverse is a series in Chebyshev polynomials,
(1 + 2 sum_k r^k T_k) / sqrt(1 - c^2) with r = (1 - sqrt(1 - c^2)) / c. One pass serves every g,
and its cost is known beforehand.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphstore.graphs.graph import Graph
from graphstore.models.baselines.joined import joined

STOP_PROBABILITIES = (0.01, 0.05, 0.1, 0.15, 0.2)
_TOLERANCE = 1e-7
_BLOCK_PAIRS = 60_000  # of equal vertices and arcs: a product graph this small stays in the cache


class _Union(NamedTuple):
    """Several graphs as one. An arc is an edge in one direction; its type is its three labels."""

    sizes: np.ndarray
    owners: np.ndarray
    labels: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    types: np.ndarray

    @property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.sources, minlength=len(self.labels))

    @property
    def product_size(self) -> float:
        """The vertices and arcs of its product with itself."""
        counts = np.concatenate([np.bincount(self.labels), np.bincount(self.types)], dtype=float)
        return float(counts @ counts)

    def part(self, first: int, end: int) -> "_Union":
        low, high = np.searchsorted(self.owners, [first, end])
        arcs = (self.sources >= low) & (self.sources < high)
        ends = self.sources[arcs] - low, self.targets[arcs] - low
        vertices = self.owners[low:high] - first, self.labels[low:high]
        return _Union(self.sizes[first:end], *vertices, *ends, self.types[arcs])


def kernel_cost(graphs: Sequence[Graph], stops: Sequence[float]) -> tuple[float, float]:
    """About how many multiplications the kernels take, and the largest product graph on the way."""
    union = _union(graphs)
    largest = max(part.product_size for _, part in _blocks(union))
    return union.product_size / 2 * _series(stops).shape[1], largest


def marginalized_kernels(graphs: Sequence[Graph], stops: Sequence[float]) -> np.ndarray:
    """(stops, graphs, graphs): the kernel for each g, normalised to a diagonal of 1."""
    union, series = _union(graphs), _series(stops)
    kernels = np.zeros((len(stops), len(graphs), len(graphs)))
    for (rows, a), (columns, b) in combinations_with_replacement(_blocks(union), 2):
        kernels[:, rows, columns] = block = _moving_walks(a, b, series)
        kernels[:, columns, rows] = block.transpose(0, 2, 1)
    for kernel, stop in zip(kernels, stops, strict=True):
        kernel += _resting_walks(union, stop)
        lengths = np.sqrt(kernel.diagonal())
        lengths[lengths == 0] = 1  # an empty graph
        kernel /= np.outer(lengths, lengths)
    return kernels


def _union(graphs: Sequence[Graph]) -> _Union:
    packed, *ends = joined(graphs)
    sizes, labels = np.diff(packed.vertex_start), packed.vertex_labels
    sources, targets = np.concatenate(ends), np.concatenate(ends[::-1])
    triples = np.column_stack([labels[sources], np.tile(packed.edge_labels, 2), labels[targets]])
    types = np.unique(triples, axis=0, return_inverse=True)[1].ravel()
    return _Union(sizes, np.repeat(np.arange(len(sizes)), sizes), labels, sources, targets, types)


def _blocks(union: _Union) -> list[tuple[slice, _Union]]:
    graphs = len(union.sizes)
    blocks = int(np.clip(np.sqrt(union.product_size / _BLOCK_PAIRS), 1, graphs))
    spans = pairwise(np.linspace(0, graphs, blocks + 1).round().astype(int))
    return [(slice(*span), union.part(*span)) for span in spans]


def _series(stops: Sequence[float]) -> np.ndarray:
    """(stops, terms): the Chebyshev coefficients of g^2 (1 / (1 - cx) - 1)."""
    stop = np.array(stops)[:, None]
    c = (1 - stop) ** 2
    root = np.sqrt(1 - c**2)
    ratio = (1 - root) / c
    terms = int(np.log(_TOLERANCE) / np.log(ratio.max())) + 2
    series = 2 * ratio ** np.arange(terms) / root
    series[:, :1] = 1 / root - 1
    return stop**2 * series


def _resting_walks(union: _Union, stop: float) -> np.ndarray:
    chances = np.where(union.degrees > 0, stop, 1) / union.sizes[union.owners]
    shape = len(union.sizes), union.labels.max(initial=0) + 1
    by_label = csr_array((chances, (union.owners, union.labels)), shape=shape)
    return (by_label @ by_label.T).toarray()


def _moving_walks(a: _Union, b: _Union, series: np.ndarray) -> np.ndarray:
    """(stops, graphs of a, graphs of b)."""
    in_a, in_b, run_start, rank = _equal_pairs(a.labels, b.labels)
    arcs_a, arcs_b, _, _ = _equal_pairs(a.types, b.types)
    sources = run_start[a.sources[arcs_a]] + rank[b.sources[arcs_b]]
    targets = run_start[a.targets[arcs_a]] + rank[b.targets[arcs_b]]
    # Most product vertices of richly labelled graphs have no arc, and add nothing.
    has_arc = np.bincount(sources, minlength=len(in_a)) > 0
    in_a, in_b, number = in_a[has_arc], in_b[has_arc], np.cumsum(has_arc, dtype=np.int32) - 1
    sources, targets = number[sources], number[targets]
    twice = 2 / (a.degrees[in_a] * b.degrees[in_b])
    doubled = csr_array((twice[sources], (sources, targets)), shape=(len(in_a), len(in_a)))
    sizes = np.maximum(np.outer(a.sizes, b.sizes), 1)
    pairs = a.owners[in_a] * len(b.sizes) + b.owners[in_b]
    by_pair = csr_array(
        (np.ones(len(pairs)), (pairs, np.arange(len(pairs)))), shape=(sizes.size, len(pairs))
    )
    current, moments = np.ones(len(pairs)), []
    previous = doubled @ current / 2  # T_-1 is T_1
    for _ in range(series.shape[1]):
        moments.append(by_pair @ current)
        previous, current = current, np.subtract(doubled @ current, previous, out=previous)
    return (series @ moments).reshape(-1, *sizes.shape) / sizes


def _equal_pairs(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
    """All (i, j) with a[i] == b[j], and two arrays that place a pair: `run_start[i] + rank[j]`."""
    order = np.argsort(b, kind="stable")
    ordered = b[order]
    low = np.searchsorted(ordered, a)
    counts = np.searchsorted(ordered, a, side="right") - low
    run_start = np.cumsum(counts) - counts
    in_a = np.repeat(np.arange(len(a)), counts)
    in_b = order[np.arange(len(in_a)) + (low - run_start)[in_a]]
    rank = np.argsort(order) - np.searchsorted(ordered, b)
    return in_a, in_b, run_start, rank

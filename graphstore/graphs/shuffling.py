"""Graphs like some given ones, but with no structure: what chance alone would give."""

from collections.abc import Sequence

import numpy as np

from graphstore.graphs.graph import Graph

_SWAPS_PER_EDGE = 3
_MOST_SWAPS = 600


def shuffled(graphs: Sequence[Graph], rng: np.random.Generator) -> list[Graph]:
    """Each graph keeps its degrees. Its edges are rewired, and labels are dealt out anew."""
    vertex_labels = [label for graph in graphs for label in graph.vertex_labels]
    edge_labels = [label for graph in graphs for _, _, label in graph.edges]
    dealt_vertices = (vertex_labels[i] for i in rng.permutation(len(vertex_labels)))
    dealt_edges = (edge_labels[i] for i in rng.permutation(len(edge_labels)))
    return [
        Graph(
            [next(dealt_vertices) for _ in graph.vertex_labels],
            [(a, b, next(dealt_edges)) for a, b in _rewired(graph, rng)],
        )
        for graph in graphs
    ]


def _rewired(graph: Graph, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Two edges swap ends, unless that makes a loop or repeats an edge."""
    edges = [(a, b) for a, b, _ in graph.edges]
    present = set(map(frozenset, edges))
    swaps = min(_SWAPS_PER_EDGE * len(edges), _MOST_SWAPS)
    for first, second in rng.integers(max(len(edges), 1), size=(swaps, 2)).tolist():
        (a, b), (c, d) = edges[first], edges[second]
        new = {frozenset((a, d)), frozenset((c, b))}
        if len({a, b, c, d}) == 4 and present.isdisjoint(new):
            present ^= new | {frozenset((a, b)), frozenset((c, d))}
            edges[first], edges[second] = (d, a), (c, b)
    return edges

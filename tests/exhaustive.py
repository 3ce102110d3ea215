"""Every connected subgraph of small NetworkX graphs, by brute force. Nothing of graphstore's.

Labels are in the attribute "label". A copy of a pattern is the set of vertices and the set of
edges that it covers in one graph; each copy has one embedding per automorphism.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import networkx as nx
from networkx.algorithms.isomorphism import GraphMatcher


@dataclass(eq=False)
class Found:
    """One pattern, with its copies by the position of their graph in the database."""

    graph: nx.Graph
    copies: dict = field(default_factory=lambda: defaultdict(set))

    @property
    def edges(self):
        return self.graph.number_of_edges()

    @property
    def occurrences(self):
        return sorted(self.copies)

    @property
    def support(self):
        return len(self.copies)

    @cached_property
    def embeddings(self):
        automorphisms = sum(1 for _ in _matcher(self.graph, self.graph).isomorphisms_iter())
        return automorphisms * sum(map(len, self.copies.values()))


class Enumeration:
    """All the patterns of a database within the limits, single vertices included."""

    def __init__(self, graphs, max_edges=None, max_vertices=None, trees=False):
        self._by_invariant, self._by_drawing = defaultdict(list), {}
        limits = [inf if limit is None else limit for limit in (max_edges, max_vertices)]
        for position, graph in enumerate(graphs):
            for copy in connected_subgraphs(graph, *limits, trees):
                self._pattern_of(graph, *copy).copies[position].add(copy)

    def frequent(self, min_support=1):
        every = (found for alike in self._by_invariant.values() for found in alike)
        return [found for found in every if found.support >= min_support]

    def find(self, pattern):
        """The pattern that is isomorphic to this graph, or None."""
        alike = self._by_invariant.get(_invariant(pattern), ())
        return next((found for found in alike if isomorphic(found.graph, pattern)), None)

    def _pattern_of(self, graph, vertices, edges):
        number = {vertex: index for index, vertex in enumerate(sorted(vertices))}
        labels = tuple(graph.nodes[vertex].get("label", "") for vertex in number)
        links = frozenset(
            (*sorted(map(number.get, edge)), graph.edges[tuple(edge)].get("label", ""))
            for edge in edges
        )
        if (labels, links) not in self._by_drawing:
            pattern = labelled_graph(labels, links)
            if (found := self.find(pattern)) is None:
                self._by_invariant[_invariant(pattern)].append(found := Found(pattern))
            self._by_drawing[labels, links] = found
        return self._by_drawing[labels, links]


def connected_subgraphs(graph, max_edges=inf, max_vertices=inf, trees=False):
    """Pairs of frozen sets: vertices, and edges as frozen sets of their ends."""
    level = {(frozenset([vertex]), frozenset()) for vertex in graph}
    while level:
        yield from level
        level = {
            (vertices | {end}, edges | {frozenset((start, end))})
            for vertices, edges in level
            if len(edges) < max_edges
            for start in vertices
            for end in graph[start]
            if frozenset((start, end)) not in edges
            and (not trees if end in vertices else len(vertices) < max_vertices)
        }


def labelled_graph(labels, edges):
    """Vertices 0, 1, ... with these labels, and edges given as (source, target, label)."""
    graph = nx.Graph()
    graph.add_nodes_from((vertex, {"label": label}) for vertex, label in enumerate(labels))
    graph.add_weighted_edges_from(edges, weight="label")
    return graph


def isomorphic(first, second):
    return _matcher(first, second).is_isomorphic()


def _matcher(first, second):
    def same(one, other):
        return one.get("label", "") == other.get("label", "")

    return GraphMatcher(first, second, same, same)


def _invariant(graph):
    def describe(vertex):
        return graph.nodes[vertex].get("label", ""), len(graph[vertex])

    def around(vertex):
        return sorted((edge.get("label", ""), describe(end)) for end, edge in graph[vertex].items())

    return repr(sorted((describe(vertex), around(vertex)) for vertex in graph))

"""Subgraph matching by NetworkX, as the truth for what a store reports."""

from networkx.algorithms.isomorphism import GraphMatcher


def same_label(one, other):
    return one["label"] == other["label"]


def _matcher(pattern, graph):
    return GraphMatcher(graph, pattern, node_match=same_label, edge_match=same_label)


def holds(graph, pattern):
    return _matcher(pattern, graph).subgraph_is_monomorphic()


def all_matches(pattern, graph):
    """Each match: the graph's vertex, as text, for each of the pattern's in turn."""
    found = _matcher(pattern, graph).subgraph_monomorphisms_iter()
    return {tuple(map(str, sorted(mapping, key=mapping.get))) for mapping in found}

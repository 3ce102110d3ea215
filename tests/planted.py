"""Seeded random databases of NetworkX graphs."""

import random

import networkx as nx


def random_graph(rng, vertices, extra_edges, vertex_labels="ab", edge_labels="x"):
    """A random tree with a few more edges."""
    graph = nx.Graph()
    for vertex in range(vertices):
        graph.add_node(vertex, label=rng.choice(vertex_labels))
        if vertex:
            graph.add_edge(vertex, rng.randrange(vertex), label=rng.choice(edge_labels))
    for _ in range(extra_edges if vertices > 1 else 0):
        graph.add_edge(*rng.sample(range(vertices), 2), label=rng.choice(edge_labels))
    return graph


def noise(count, seed=1, labels="abcdef"):
    rng = random.Random(seed)
    return [random_graph(rng, rng.randint(10, 20), 2, labels, "xy") for _ in range(count)]


def planted_graphs(groups, each, seed=0, background=10, motif=7):
    """Random graphs, each joined to its group's motif. The group is the attribute "class"."""
    rng, labels = random.Random(seed), {"vertex_labels": "abcdef", "edge_labels": "xy"}
    motifs = [random_graph(rng, motif, 1, **labels) for _ in range(groups)]
    graphs = []
    for index in range(groups * each):
        graph = nx.disjoint_union(
            motifs[index % groups], random_graph(rng, background, 1, **labels)
        )
        graph.add_edge(rng.randrange(motif), motif + rng.randrange(background), label="x")
        graph.graph = {"name": f"g{index}", "class": f"group{index % groups}"}
        graphs.append(graph)
    return graphs

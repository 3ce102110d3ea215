"""Walks over one graph in plain Python, for listings, which cannot wait for NetworkX to load."""

from graphstore.graphs.graph import Graph

# For each vertex, its neighbours with the label of the edge to each.
Neighbours = list[dict[int, str]]


def neighbours_of(graph: Graph) -> Neighbours:
    neighbours: Neighbours = [{} for _ in graph.vertex_labels]
    for source, target, label in graph.edges:
        neighbours[source][target] = neighbours[target][source] = label
    return neighbours


def distances_from(neighbours: Neighbours, start: int) -> dict[int, int]:
    """The number of edges to each vertex that can be reached, nearest first."""
    distances = {start: 0}
    queue = [start]
    for vertex in queue:
        for other in neighbours[vertex]:
            if other not in distances:
                distances[other] = distances[vertex] + 1
                queue.append(other)
    return distances


def components_of(neighbours: Neighbours) -> list[dict[int, int]]:
    """Each connected component, as the distances from its first vertex."""
    components: list[dict[int, int]] = []
    seen: set[int] = set()
    for vertex in range(len(neighbours)):
        if vertex not in seen:
            components.append(distances_from(neighbours, vertex))
            seen.update(components[-1])
    return components


def on_cycles(neighbours: Neighbours) -> set[int]:
    """The vertices of the cycles that each further edge closes in a breadth-first tree."""
    found: set[int] = set()
    for depth in components_of(neighbours):
        parent = {v: min(neighbours[v], key=depth.__getitem__) for v in depth if depth[v]}
        for a, b in [(v, w) for v in depth for w in neighbours[v] if v < w]:
            if parent.get(a) == b or parent.get(b) == a:
                continue
            while a != b:
                found.update((a, b))
                a, b = (parent[a], b) if depth[a] >= depth[b] else (a, parent[b])
            found.add(a)
    return found

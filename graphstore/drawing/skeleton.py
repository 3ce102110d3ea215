"""A chemist's layout without RDKit: regular rings, zigzag chains, every bond of length 1."""

import cmath
from collections.abc import Iterable
from itertools import pairwise
from math import pi, sin, tau

import networkx as nx
import numpy as np

from graphstore.drawing.svg import direction
from graphstore.graphs.traversal import Neighbours

Places = dict[int, complex]

_UNTANGLING_ROUNDS = 4
_TOO_CLOSE = 0.7


def skeleton_layout(neighbours: Neighbours) -> np.ndarray:
    """Grow a connected graph outwards from its largest ring system, then untangle the branches."""
    graph = nx.Graph(dict(enumerate(map(list, neighbours))))
    blocks = sorted(map(sorted, nx.biconnected_components(graph)), key=lambda b: (-len(b), b))
    shapes = [_block_shape(graph, block) for block in blocks]
    places = dict(shapes.pop(0)) if shapes else {0: 0j}
    queue = list(places)
    for vertex in queue:
        attached = [shape for shape in shapes if vertex in shape]
        shapes = [shape for shape in shapes if vertex not in shape]
        headings = _free_headings(vertex, len(attached), neighbours, places)
        for shape, heading in zip(attached, headings, strict=True):
            inwards = sum(direction(shape[v] - shape[vertex]) for v in graph[vertex] if v in shape)
            turn = heading / direction(inwards)
            queue += [v for v in shape if v != vertex]
            places |= {v: places[vertex] + (shape[v] - shape[vertex]) * turn for v in shape}
    return _untangled(np.array([places[v] for v in range(len(neighbours))]), graph)


def small_rings(edges: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The shortest cycle through each edge that is on one, each once, the smallest first."""
    graph = nx.Graph(list(edges))
    graph.remove_edges_from(list(nx.bridges(graph)))
    rings: dict[frozenset[int], list[int]] = {}
    for source, target in list(graph.edges):
        graph.remove_edge(source, target)
        ring = nx.shortest_path(graph, source, target)
        graph.add_edge(source, target)
        rings.setdefault(frozenset(ring), ring)
    return sorted(rings.values(), key=len)


def widest_gap(headings: Iterable[complex]) -> tuple[float, float]:
    """The angle at which the widest gap between the headings starts, and its width."""
    angles = sorted(cmath.phase(heading) for heading in headings)
    gaps = [(start, end - start) for start, end in pairwise([*angles, angles[0] + tau])]
    return max(gaps, key=lambda gap: round(gap[1], 6))


def arc(start: complex, end: complex, count: int) -> list[complex]:
    """`count` points, 1 apart, that join the two in a circular arc to the left of the chord."""
    chord, sides = abs(end - start), count + 1
    if chord >= sides - 1e-6:
        return [start + (end - start) * step / sides for step in range(1, sides)]
    low, high = 0.0, pi / sides  # bounds on half the angle that one side subtends
    for _ in range(40):
        half = (low + high) / 2
        low, high = (half, high) if sin(sides * half) / sin(half) > chord else (low, half)
    step = direction(end - start) * cmath.rect(1, -count * half)
    points = [start]
    for index in range(count):
        points.append(points[-1] + step * cmath.rect(1, 2 * half * index))
    return points[1:]


def _free_headings(
    vertex: int, count: int, neighbours: Neighbours, places: Places
) -> list[complex]:
    taken = [places[v] - places[vertex] for v in neighbours[vertex] if v in places]
    bonds = list(neighbours[vertex].values())
    if len(taken) == 1 and len(bonds) == 2 and "triple" not in bonds and bonds != ["double"] * 2:
        # Of the two ways to turn, the one that leads outwards makes a zigzag.
        turns = [direction(taken[0]) * cmath.rect(1, side * tau / 3) for side in (1, -1)]
        centre = sum(places.values()) / len(places)
        return [max(turns, key=lambda turn: round(abs(places[vertex] + turn - centre), 6))]
    start, width = widest_gap(taken or [1])
    return [cmath.rect(1, start + width * (k + 1) / (count + 1)) for k in range(count)]


def _block_shape(graph: nx.Graph, block: list[int]) -> Places:
    """One bond, or a ring system built ring by ring."""
    if len(block) == 2:
        return {block[0]: 0j, block[1]: 1 + 0j}
    rings = small_rings(graph.subgraph(block).edges)
    first = max(rings, key=lambda ring: (len(ring) == 6, len(ring)))
    radius = 0.5 / sin(pi / len(first))
    places = {v: cmath.rect(radius, tau * k / len(first)) for k, v in enumerate(first)}
    while len(places) < len(block):
        start, *middle, end = _next_ear(graph.subgraph(block), rings, places)
        places |= zip(middle, _roomiest_arc(start, end, len(middle), places), strict=True)
    return places


def _next_ear(block: nx.Graph, rings: list[list[int]], places: Places) -> list[int]:
    """A path of new vertices between two placed ones; along the ring most placed, if any is."""
    unfinished = [ring for ring in rings if 2 <= sum(v in places for v in ring) < len(ring)]
    if unfinished:
        ring = max(unfinished, key=lambda ring: sum(v in places for v in ring))
        last = next(k for k, v in enumerate(ring) if v not in places and ring[k - 1] in places) - 1
        path = ring[last:] + ring[:last]
    else:
        start, first = next((v, w) for v in places for w in block[v] if w not in places)
        paths = nx.shortest_path(nx.restricted_view(block, [start], []), first)
        path = [start, *next(way for end, way in paths.items() if end in places)]
    return path[: next(k for k in range(1, len(path)) if path[k] in places) + 1]


def _roomiest_arc(start: int, end: int, count: int, places: Places) -> list[complex]:
    a, b = places[start], places[end]
    left, right = arc(a, b, count), arc(b, a, count)[::-1]
    straight = [a + (b - a) * step / (count + 1) for step in range(1, count + 1)]
    # A bridge across a ring has to be flatter than the ring.
    flatter = [[(p + q) / 2 for p, q in zip(way, straight, strict=True)] for way in (left, right)]
    placed = np.array(list(places.values()))
    return min([left, right, *flatter], key=lambda way: _crowding(np.array(way), placed))


def _untangled(points: np.ndarray, graph: nx.Graph) -> np.ndarray:
    """Mirror branches about their bond, and bend those that still collide, while that helps."""
    branches = [_branch(graph, *bridge) for bridge in nx.bridges(graph)]
    for bending in (False, True):
        for _ in range(_UNTANGLING_ROUNDS):
            if not sum(_move_branch(points, *branch, bending) for branch in branches):
                break
    return points


def _branch(graph: nx.Graph, a: int, b: int) -> tuple[int, int, np.ndarray]:
    """The ends of a bridge, inner first, and a mask of the vertices on its smaller side."""
    graph.remove_edge(a, b)
    beyond = np.zeros(len(graph), dtype=bool)
    beyond[list(nx.node_connected_component(graph, b))] = True
    graph.add_edge(a, b)
    return (a, b, beyond) if 2 * beyond.sum() <= len(graph) else (b, a, ~beyond)


def _move_branch(
    points: np.ndarray, inner: int, outer: int, branch: np.ndarray, bending: bool
) -> bool:
    pivot, rest = points[inner], points[~branch]
    offsets = points[branch] - pivot
    options = [offsets, offsets.conj() * direction(points[outer] - pivot) ** 2]
    if bending:
        if abs(points[branch, None] - rest).min() > _TOO_CLOSE:
            return False
        options += [o * cmath.rect(1, k * pi / 12) for o in options for k in (1, -1, 2, -2, 3, -3)]
    best = min(range(len(options)), key=lambda k: _crowding(pivot + options[k], rest))
    points[branch] = pivot + options[best]
    return best > 0


def _crowding(these: np.ndarray, those: np.ndarray) -> float:
    """Rounded, so that mirror images tie and the first wins on every machine."""
    closeness = 1 / (abs(these[:, None] - those) ** 2 + 0.05)
    return round(float((closeness + closeness**2).sum()), 6)

"""Where to put the vertices of any graph: the same places each time, with edges near length 1."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice

import networkx as nx
import numpy as np

from graphstore.drawing.skeleton import skeleton_layout
from graphstore.graphs.graph import Graph, Kind
from graphstore.graphs.traversal import Neighbours, components_of, distances_from, neighbours_of

# A larger graph is drawn in part: it would be slow to lay out, and unreadable anyway.
_MAX_VERTICES = 150
_MAX_ATOMS = 300
_MAX_EDGES = 1000

_MAX_EDGES_TO_UNCROSS = 30
_RESTARTS = 6
_GAP = 1.2


def graph_layout(graph: Graph, aspect: float) -> list[complex]:
    return arranged(graph, _by_component(graph, _clearest_layout), aspect)


def molecule_layout(molecule: Graph, aspect: float) -> list[complex]:
    def layout(neighbours: Neighbours) -> np.ndarray:
        sparse = len(_edges(neighbours)) <= 1.5 * len(neighbours)
        return skeleton_layout(neighbours) if sparse else _clearest_layout(neighbours)

    return arranged(molecule, _by_component(molecule, layout), aspect)


def arranged(graph: Graph, points: np.ndarray, aspect: float) -> list[complex]:
    """Each component turned, never mirrored, and moved to fill a frame of this width by height."""
    components = sorted(_components(graph), key=lambda component: -len(component[0]))
    shapes = [_upright(points[vertices], edges, aspect) for vertices, edges in components]
    moved = np.zeros(len(points), dtype=complex)
    for (vertices, _), shape in zip(components, _packed(shapes, aspect), strict=True):
        moved[vertices] = shape
    return moved.tolist()


def excerpt(graph: Graph, kind: Kind, around: Collection[int]) -> tuple[Graph, dict[int, int]]:
    """As much as can be drawn, nearest to the given vertices, and each kept vertex's position."""
    limit = _MAX_ATOMS if kind == "molecule" else _MAX_VERTICES
    if len(graph.vertex_labels) <= limit and len(graph.edges) <= _MAX_EDGES:
        return graph, {v: v for v in range(len(graph.vertex_labels))}
    neighbours = neighbours_of(graph)
    neighbours.append(dict.fromkeys(sorted(around) or [0], ""))  # one start beside them all
    nearest = islice(distances_from(neighbours, len(neighbours) - 1), 1, None)
    kept: dict[int, int] = {}
    edges: list[tuple[int, int, str]] = []
    for vertex in islice(dict.fromkeys(chain(nearest, range(len(neighbours) - 1))), limit):
        new = [(kept[v], len(kept), label) for v, label in neighbours[vertex].items() if v in kept]
        if len(edges) + len(new) > _MAX_EDGES:
            break
        kept[vertex] = len(kept)
        edges += new
    return Graph([graph.vertex_labels[v] for v in kept], edges), kept


def levelled(points: np.ndarray, aspect: float, turns: int = 24) -> np.ndarray:
    """Turned to fill a frame of this width over height, by a multiple of 180/turns degrees."""
    turned = points * np.exp(1j * np.pi * np.arange(turns) / turns)[:, None]
    extents = np.maximum(np.ptp(turned.real, axis=1) / aspect, np.ptp(turned.imag, axis=1))
    return turned[extents.round(4).argmin()]


def _by_component(graph: Graph, layout: Callable[[Neighbours], np.ndarray]) -> np.ndarray:
    points = np.zeros(len(graph.vertex_labels), dtype=complex)
    for vertices, neighbours in _components(graph):
        points[vertices] = layout(neighbours) if len(vertices) > 2 else range(len(vertices))
    return points


def _components(graph: Graph) -> Iterator[tuple[list[int], Neighbours]]:
    """Each component's vertices, and their neighbours by position among them."""
    neighbours = neighbours_of(graph)
    for vertices in map(sorted, components_of(neighbours)):
        position = {vertex: index for index, vertex in enumerate(vertices)}
        yield vertices, [{position[w]: text for w, text in neighbours[v].items()} for v in vertices]


def _upright(points: np.ndarray, neighbours: Neighbours, aspect: float) -> np.ndarray:
    """Turned so that the commonest direction of edges is a multiple of 30 degrees."""
    if len(points) == 1:
        return points
    ends = _edges(neighbours)
    angles = np.angle(points[ends[:, 0]] - points[ends[:, 1]])
    commonest = angles[np.cos(12 * (angles[:, None] - angles)).sum(axis=1).round(4).argmax()]
    flatness = aspect if len(points) > 12 else 100 * aspect  # small ones fit, and read best flat
    return levelled(points * np.exp(-1j * commonest), flatness, turns=6)


def _packed(shapes: Sequence[np.ndarray], aspect: float) -> list[np.ndarray]:
    """The shapes side by side, in rows that make up about the aspect ratio."""
    widths = [np.ptp(shape.real) + _GAP for shape in shapes]
    heights = [np.ptp(shape.imag) + _GAP for shape in shapes]
    row_width = max([1.3 * np.sqrt(np.dot(widths, heights) * aspect), *widths])
    placed = []
    x = y = row_height = 0.0
    for shape, width, height in zip(shapes, widths, heights, strict=True):
        if x + width > row_width:
            x, y, row_height = 0.0, y + row_height, 0.0
        row_height = max(row_height, height)
        corner = complex(x, y + (row_height - height) / 2)
        placed.append(shape - complex(shape.real.min(), shape.imag.min()) + corner)
        x += width
    return placed


def _edges(neighbours: Neighbours) -> np.ndarray:
    return np.array([(v, w) for v, others in enumerate(neighbours) for w in others if v < w])


def _clearest_layout(neighbours: Neighbours) -> np.ndarray:
    """A skeleton if that is clean; else, of several spring layouts, the least tangled."""
    count, ends = len(neighbours), _edges(neighbours)
    if len(ends) <= 1.25 * count and max(map(len, neighbours)) <= 6:
        skeleton = skeleton_layout(neighbours)
        if _tangles(skeleton, ends) == 0:
            return skeleton
    graph = nx.Graph(dict(enumerate(map(list, neighbours))))
    distances = dict(nx.shortest_path_length(graph))
    restarts = _RESTARTS if len(ends) <= _MAX_EDGES_TO_UNCROSS else 0
    starts = np.random.default_rng(0).normal(size=(1 + restarts, count, 2))
    # The noise parts vertices with the same neighbours, which a spectral layout puts in one place.
    starts[0] = starts[0] / 20 + np.sqrt(count) * _rows(nx.spectral_layout(graph))
    layouts = []
    for start in starts:
        points = _rows(nx.kamada_kawai_layout(graph, distances, dict(enumerate(start)))) @ [1, 1j]
        layouts.append(_spread(points / abs(points[ends[:, 0]] - points[ends[:, 1]]).mean()))
        if restarts and _tangles(layouts[-1], ends) == 0:
            break
    return min(layouts, key=lambda points: _tangles(points, ends)) if restarts else layouts[0]


def _rows(places: dict[int, np.ndarray]) -> np.ndarray:
    return np.array([places[vertex] for vertex in range(len(places))])


def _spread(points: np.ndarray) -> np.ndarray:
    """Push apart vertices that would overlap, as those of cliques and large stars do."""
    for _ in range(40):
        offsets = points[:, None] - points
        lengths = abs(offsets) + np.eye(len(points)) + 1e-9
        if lengths.min() > 0.7:
            break
        points = points + (offsets * np.maximum(0.8 / lengths - 1, 0)).sum(axis=1) / 3
    return points


def _tangles(points: np.ndarray, ends: np.ndarray) -> int:
    """Crossings of edges, and, counted double, vertices that lie on an edge of others."""
    start, end = points[ends[:, :1]], points[ends[:, 1:]]
    relative = (points - start) / (end - start + 1e-12)  # edge by vertex; the edge runs from 0 to 1
    sides = np.sign(relative.imag.round(6))
    straddles = sides[:, ends[:, 0]] * sides[:, ends[:, 1]] < 0
    clearance = abs(relative - relative.real.clip(0, 1)) * abs(end - start)
    np.put_along_axis(clearance, ends, np.inf, axis=1)
    return int((straddles & straddles.T).sum() // 2 + 2 * (clearance < 0.45).sum())

"""gSpan's test that a DFS code is the smallest of all the codes of its pattern.

The test tries to walk the pattern again from each vertex, following the code. The code is not
minimal if some walk that has matched it so far could go on with a smaller edge.
"""

from typing import NamedTuple

import numpy as np

from graphstore.kernels.compiled import helper, kernel
from graphstore.mining.records import (
    FIRST_FORWARD_PLACE,
    KIND_MASK,
    LABEL_BITS,
    LABEL_MASK,
    LAST_PLACE,
    PLACE_SHIFT,
    ROOT,
)

_SMALLER, _STUCK = -2, -1

_EDGE = np.dtype(
    [
        ("source", np.int64),
        ("target", np.int64),
        ("kind", np.int64),
        ("newest", np.int64),  # the last vertex reached before this edge
        ("closed", np.int64),  # the last vertex to which `newest` has a backward edge, or -1
        ("arc", np.int64),  # the arc that the walk takes for this edge
    ]
)
_VERTEX = np.dtype(
    [
        ("label", np.int64),
        ("above", np.int64),  # its parent in the code's walk
        ("first_arc", np.int64),
        ("image", np.int64),  # the vertex that the new walk visits in its place
        ("order", np.int64),  # when the new walk visits this vertex, or -1
    ]
)
_ARC = np.dtype([("end", np.int64), ("kind", np.int64), ("next", np.int64)])


class Pattern(NamedTuple):
    """A code, and its graph as linked lists with two arcs for each edge."""

    edges: np.ndarray
    vertices: np.ndarray
    arcs: np.ndarray


def minimal_extensions(nodes: np.ndarray, parents: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Whether each extension of a node has a minimal code. Equal parents should be adjacent."""
    size = int(nodes["edges"][parents].max(initial=0)) + 2
    pattern = Pattern(np.empty(size, _EDGE), np.empty(size, _VERTEX), np.empty(2 * size, _ARC))
    minimal = np.empty(len(keys), np.bool_)
    _test_extensions(nodes, parents, keys, pattern, minimal)
    return minimal


@helper
def _link(pattern: Pattern, arc: int, start: int, end: int, edge_label: int) -> None:
    pattern.arcs[arc]["end"] = end
    pattern.arcs[arc]["kind"] = edge_label << LABEL_BITS | pattern.vertices[end]["label"]
    pattern.arcs[arc]["next"] = pattern.vertices[start]["first_arc"]
    pattern.vertices[start]["first_arc"] = arc


@helper
def _push_edge(pattern: Pattern, index: int, key: int) -> int:
    """Append an edge to the first `index` edges. Returns the number of vertices."""
    edge, following = pattern.edges[index], pattern.edges[index + 1]
    place, newest = key >> PLACE_SHIFT, edge["newest"]
    edge["kind"] = key & KIND_MASK
    if place >= FIRST_FORWARD_PLACE:
        edge["source"], edge["target"] = LAST_PLACE - place, newest + 1
        vertex = pattern.vertices[newest + 1]
        vertex["label"], vertex["above"], vertex["first_arc"] = key & LABEL_MASK, edge["source"], -1
        following["newest"], following["closed"] = newest + 1, -1
    else:
        edge["source"], edge["target"] = newest, place
        following["newest"], following["closed"] = newest, place
    _link(pattern, 2 * index, edge["source"], edge["target"], edge["kind"] >> LABEL_BITS)
    _link(pattern, 2 * index + 1, edge["target"], edge["source"], edge["kind"] >> LABEL_BITS)
    return following["newest"] + 1


@helper
def _pop_edge(pattern: Pattern, index: int) -> None:
    edge = pattern.edges[index]
    pattern.vertices[edge["source"]]["first_arc"] = pattern.arcs[2 * index]["next"]
    pattern.vertices[edge["target"]]["first_arc"] = pattern.arcs[2 * index + 1]["next"]


@helper
def _load(pattern: Pattern, nodes: np.ndarray, node: int) -> None:
    length = nodes[node]["edges"]
    while nodes[node]["parent"] != ROOT:
        pattern.edges[nodes[node]["edges"] - 1]["arc"] = nodes[node]["key"]
        node = nodes[node]["parent"]
    first = pattern.vertices[0]
    first["label"], first["above"], first["first_arc"] = nodes[node]["key"] & LABEL_MASK, -1, -1
    pattern.edges[0]["newest"], pattern.edges[0]["closed"] = 0, -1
    for index in range(length):
        _push_edge(pattern, index, pattern.edges[index]["arc"])


@helper
def _first_match(pattern: Pattern, edge: np.void) -> int:
    """The first arc by which the walk can follow this edge, or _STUCK, or _SMALLER."""
    vertices, arcs = pattern.vertices, pattern.arcs
    forward = edge["target"] > edge["source"]
    match, vertex = _STUCK, edge["newest"]
    while True:
        arc = vertices[vertices[vertex]["image"]]["first_arc"]
        while arc >= 0:
            order, kind = vertices[arcs[arc]["end"]]["order"], arcs[arc]["kind"]
            competes = False
            if order < 0:
                if vertex != edge["source"]:
                    return _SMALLER
                competes = forward
            elif vertex == edge["newest"] and edge["closed"] < order != vertices[vertex]["above"]:
                if forward or order < edge["target"]:
                    return _SMALLER
                competes = order == edge["target"]
            if competes and kind < edge["kind"]:
                return _SMALLER
            if competes and kind == edge["kind"] and match < 0:
                match = arc
            arc = arcs[arc]["next"]
        if vertex == edge["source"]:
            return match
        vertex = vertices[vertex]["above"]


@helper
def _is_leaf(pattern: Pattern, vertex: int) -> bool:
    return pattern.arcs[pattern.vertices[vertex]["first_arc"]]["next"] < 0


@helper
def _next_match(pattern: Pattern, edge: np.void) -> int:
    """Take back the walk's step along this edge, and find another arc for it, or _STUCK."""
    if edge["target"] < edge["source"]:
        return _STUCK
    left = pattern.arcs[edge["arc"]]["end"]
    pattern.vertices[left]["order"] = -1
    arc = pattern.arcs[edge["arc"]]["next"]
    while arc >= 0:
        end = pattern.arcs[arc]["end"]
        free = pattern.arcs[arc]["kind"] == edge["kind"] and pattern.vertices[end]["order"] < 0
        # Equal leaves of one vertex give equal walks.
        if free and not (_is_leaf(pattern, left) and _is_leaf(pattern, end)):
            return arc
        arc = pattern.arcs[arc]["next"]
    return _STUCK


@helper
def _has_smaller_walk(pattern: Pattern, length: int, start: int) -> bool:
    pattern.vertices[0]["image"], pattern.vertices[start]["order"] = start, 0
    index, advancing = 0, True
    while index >= 0:
        edge = pattern.edges[index]
        arc = _first_match(pattern, edge) if advancing else _next_match(pattern, edge)
        if arc == _SMALLER:
            return True
        if arc == _STUCK:
            index, advancing = index - 1, False
            continue
        edge["arc"] = arc
        pattern.vertices[edge["target"]]["image"] = pattern.arcs[arc]["end"]
        pattern.vertices[pattern.arcs[arc]["end"]]["order"] = edge["target"]
        advancing = index + 1 < length
        index += advancing
    pattern.vertices[start]["order"] = -1
    return False


@helper
def _is_minimal(pattern: Pattern, length: int, vertices: int) -> bool:
    for vertex in range(vertices):
        pattern.vertices[vertex]["order"] = -1
    least = pattern.vertices[0]["label"]
    # A smaller walk most often starts at the newest vertices.
    for start in range(vertices - 1, -1, -1):
        label = pattern.vertices[start]["label"]
        if label < least or (label == least and _has_smaller_walk(pattern, length, start)):
            return False
    return True


@kernel
def _test_extensions(
    nodes: np.ndarray, parents: np.ndarray, keys: np.ndarray, pattern: Pattern, minimal: np.ndarray
) -> None:
    for index in range(len(keys)):
        if index == 0 or parents[index] != parents[index - 1]:
            _load(pattern, nodes, parents[index])
        length = nodes[parents[index]]["edges"]
        vertices = _push_edge(pattern, length, keys[index])
        minimal[index] = _is_minimal(pattern, length + 1, vertices)
        _pop_edge(pattern, length)

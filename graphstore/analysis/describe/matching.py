"""Kernels that look for a pattern in a graph, one match at a time, within a number of steps.

A pattern is an int32 array of rows (source, target, edge label, target label), as a DFS code is:
row 0 is its first vertex, and each later row adds the next vertex or an edge to an earlier one.
The kernels share a file because they call each other.
"""

from typing import NamedTuple

import numpy as np

from graphstore.graphs.packed import PackedGraphs
from graphstore.kernels.compiled import ZERO, helper, kernel

SOURCE, TARGET, EDGE_LABEL, TARGET_LABEL = range(4)
ABSENT = -1  # the depth at which a search has tried everything
_UNLIMITED = 1 << 62


class Links(NamedTuple):
    """Graphs whose vertex v has a slot for each neighbour, from `slot_start[v]`. All int32."""

    vertex_start: np.ndarray
    labels: np.ndarray
    slot_start: np.ndarray
    slot_vertex: np.ndarray
    slot_label: np.ndarray


class Patterns(NamedTuple):
    """Pattern k is `steps[start[k]:start[k + 1]]`."""

    start: np.ndarray
    steps: np.ndarray


class Growth(NamedTuple):
    """The working memory of `grow`. A state is a row for each graph, as `_search` keeps it."""

    steps: np.ndarray
    vertices: np.ndarray  # the reference's vertex for each of the pattern's
    position: np.ndarray  # the inverse, for all vertices; -1 outside the pattern
    bounds: np.ndarray  # for each slot, the most graphs that may hold the pattern with that edge
    states: np.ndarray
    trials: np.ndarray
    work: np.ndarray  # the steps that are left


def links_of(graphs: PackedGraphs) -> Links:
    slots = np.empty((2, 2 * len(graphs.edge_labels)), np.int32)
    slot_start = np.zeros(len(graphs.vertex_labels) + 2, np.int32)
    links = Links(graphs.vertex_start, graphs.vertex_labels, slot_start, *slots)
    _link(graphs, links)
    return links


def new_state(patterns: Patterns) -> np.ndarray:
    return np.zeros((np.diff(patterns.start).max(initial=0) + 1, 2), np.int32)


@kernel
def _link(graphs: PackedGraphs, links: Links) -> None:
    """A counting sort, in which each vertex's end moves up to become the next one's start."""
    ends = links.slot_start
    for graph in range(len(graphs.vertex_start) - 1):
        first = graphs.vertex_start[graph]
        for edge in range(graphs.edge_start[graph], graphs.edge_start[graph + 1]):
            ends[first + graphs.edge_sources[edge] + 2] += 1
            ends[first + graphs.edge_targets[edge] + 2] += 1
    for vertex in range(2, len(ends)):
        ends[vertex] += ends[vertex - 1]
    for graph in range(len(graphs.vertex_start) - 1):
        first = graphs.vertex_start[graph]
        for edge in range(graphs.edge_start[graph], graphs.edge_start[graph + 1]):
            a, b = first + graphs.edge_sources[edge], first + graphs.edge_targets[edge]
            for _ in range(2):
                links.slot_vertex[ends[a + 1]] = b
                links.slot_label[ends[a + 1]] = graphs.edge_labels[edge]
                ends[a + 1] += 1
                a, b = b, a


_TRIED, _IMAGE = range(2)


@helper
def _search(
    links: Links, graph: int, steps: np.ndarray, depth: int, state: np.ndarray, work: int
) -> tuple[int, int, int]:
    """Go on from a match of `depth` steps to a match of all, to ABSENT, or until `work` is spent.

    `state[d, _TRIED]` counts the choices tried at step d, and `state[v, _IMAGE]` is the graph's
    vertex for v. Returns the depth, the greatest depth reached, and the work that is left.
    """
    deepest = depth
    while 0 <= depth < len(steps) and work > 0:
        source, target = steps[depth, SOURCE], steps[depth, TARGET]
        first, end = links.vertex_start[graph], links.vertex_start[graph + 1]
        if depth:
            anchor = state[source, _IMAGE]
            first, end = links.slot_start[anchor], links.slot_start[anchor + 1]
        choice, found = first + state[depth, _TRIED], False
        while choice < end and not found:
            vertex = links.slot_vertex[choice] if depth else choice
            found = links.labels[vertex] == steps[depth, TARGET_LABEL]
            if found and depth:
                found = links.slot_label[choice] == steps[depth, EDGE_LABEL]
                if target < source:
                    found &= vertex == state[target, _IMAGE]
                else:
                    for earlier in range(target):
                        found &= vertex != state[earlier, _IMAGE]
            choice += 1
            work -= depth > 0
        if found:
            state[depth, _TRIED], state[target, _IMAGE] = choice - first, vertex
            depth += 1
            state[depth, _TRIED], deepest = 0, max(deepest, depth)
        else:
            depth -= 1
    return depth, deepest, work


@kernel
def match_beginnings(
    links: Links,
    patterns: Patterns,
    pattern_of: np.ndarray,
    work: int,
    state: np.ndarray,
    known: np.ndarray,
    depths: np.ndarray,
) -> None:
    """For each graph, how many of the first steps of its pattern it holds.

    Where a search runs out of work, the pattern's `known` length falls to what it did find.
    """
    for graph in range(len(pattern_of)):
        pattern = pattern_of[graph]
        steps = patterns.steps[patterns.start[pattern] : patterns.start[pattern] + known[pattern]]
        state[0, _TRIED] = 0
        depth, depths[graph], _ = _search(links, graph, steps, ZERO, state, work)
        if depth != ABSENT:
            known[pattern] = depths[graph]


@kernel
def mark_footprints(
    links: Links,
    patterns: Patterns,
    holds: np.ndarray,
    matches: int,
    work: int,
    state: np.ndarray,
    footprints: np.ndarray,
) -> None:
    """Set, in each pattern's row, the bits of the vertices of its first matches in each graph."""
    for pattern in range(len(holds)):
        steps = patterns.steps[patterns.start[pattern] : patterns.start[pattern + 1]]
        for graph in range(holds.shape[1]):
            depth, left, state[0, _TRIED] = ZERO, work, 0
            for _ in range(matches * holds[pattern, graph]):
                depth, _, left = _search(links, graph, steps, depth, state, left)
                if depth != len(steps):
                    break
                for step in range(len(steps)):
                    vertex = state[steps[step, TARGET], _IMAGE]
                    footprints[pattern, vertex >> 6] |= 1 << (vertex & 63)
                depth -= 1


@kernel
def mark_contained(
    links: Links,
    patterns: Patterns,
    group_start: np.ndarray,
    state: np.ndarray,
    kept: np.ndarray,
    contained: np.ndarray,
) -> None:
    """Which patterns lie in a larger one of their group. `links` has them as graphs.

    A group goes by falling size, so each pattern is tried only in those that were `kept`, as
    (pattern, signature). Neighbours are alike, so the one that held the last is tried first.
    """
    for group in range(len(group_start) - 1):
        count = larger = last_hit = 0
        for pattern in range(group_start[group], group_start[group + 1]):
            steps = patterns.steps[patterns.start[pattern] : patterns.start[pattern + 1]]
            if count and len(steps) < patterns.start[pattern] - patterns.start[pattern - 1]:
                larger = count
            signature = _signature(links, pattern)
            for turn in range(last_hit, last_hit + larger):
                index = turn if turn < larger else turn - larger
                if signature & ~kept[index, 1] == 0:
                    state[0, _TRIED] = 0
                    depth = _search(links, kept[index, 0], steps, ZERO, state, _UNLIMITED)[0]
                    if depth != ABSENT:
                        contained[pattern], last_hit = True, index
                        break
            if not contained[pattern]:
                kept[count, 0], kept[count, 1] = pattern, signature
                count += 1


@helper
def _signature(links: Links, graph: int) -> int:
    """A bit for each kind of path of two edges. A subgraph has no other bits."""
    bits = 0
    for vertex in range(links.vertex_start[graph], links.vertex_start[graph + 1]):
        for slot in range(links.slot_start[vertex], links.slot_start[vertex + 1]):
            one = links.labels[links.slot_vertex[slot]] * 11 + links.slot_label[slot] * 29
            for earlier in range(links.slot_start[vertex], slot):
                two = links.labels[links.slot_vertex[earlier]] * 11 + links.slot_label[earlier] * 29
                bits |= 1 << (one + two + one * two + links.labels[vertex] * 17) % 61
    return bits


@kernel
def grow(links: Links, reference: int, seed: int, needed: int, work: int, growth: Growth) -> int:
    """Grow a pattern from a vertex of one graph, along its edges, while `needed` graphs hold it.

    Each step takes the edge that keeps most graphs. Their number only falls, so an edge is tried
    again only while its last count is the best. Returns the number of steps.
    """
    steps, bounds, position = growth.steps, growth.bounds, growth.position
    first, end = links.vertex_start[reference], links.vertex_start[reference + 1]
    graphs = len(growth.states)
    for vertex in range(first, end):
        position[vertex] = -1
    for slot in range(links.slot_start[first], links.slot_start[end]):
        bounds[slot] = graphs
    for graph in range(graphs):
        growth.states[graph, 0, _TRIED] = 0
    length = size = source = slot = ZERO
    support = graphs
    while length < len(steps) and slot >= 0 and growth.work[0] > 0:
        vertex = links.slot_vertex[slot] if length else seed
        target = size if position[vertex] < 0 else position[vertex]
        steps[length, SOURCE], steps[length, TARGET] = source, target
        steps[length, EDGE_LABEL] = links.slot_label[slot] if length else 0
        steps[length, TARGET_LABEL] = links.labels[vertex]
        count = _try_last_step(links, steps[: length + 1], support, needed, work, growth)
        if not length and count < needed:
            break
        if length and count < min(bounds[slot], support):
            bounds[slot] = count
        else:
            if length:
                bounds[slot] = 0
            if target == size:
                position[vertex], growth.vertices[size] = size, vertex
                for back in range(links.slot_start[vertex], links.slot_start[vertex + 1]):
                    if position[links.slot_vertex[back]] == source:
                        bounds[back] = 0
                size += 1
            length, support = length + 1, count
            for graph in range(graphs):
                _copy_state(growth.trials[graph], growth.states[graph], length)
        source, slot = _best_edge(links, growth, size, support, needed)
    return length


@helper
def _copy_state(source: np.ndarray, target: np.ndarray, depth: int) -> None:
    for row in range(depth + 1 if source[0, _TRIED] != ABSENT else 1):
        target[row, _TRIED], target[row, _IMAGE] = source[row, _TRIED], source[row, _IMAGE]


@helper
def _try_last_step(
    links: Links, steps: np.ndarray, support: int, needed: int, work: int, growth: Growth
) -> int:
    """How many graphs are left, or fewer than needed. Each goes on from the match that it had."""
    for graph in range(len(growth.states)):
        trial = growth.trials[graph]
        _copy_state(growth.states[graph], trial, len(steps) - 1)
        if trial[0, _TRIED] != ABSENT:
            depth, _, left = _search(links, graph, steps, len(steps) - 1, trial, work)
            growth.work[0] -= work - left + len(steps)
            if depth != len(steps):
                trial[0, _TRIED] = ABSENT
                support -= 1
                if support < needed:
                    break
    return support


@helper
def _best_edge(
    links: Links, growth: Growth, size: int, support: int, needed: int
) -> tuple[int, int]:
    """The source and slot of the most promising edge, one that closes a cycle first, or -1."""
    best, best_source, best_slot = 2 * needed - 1, -1, -1
    for source in range(size):
        vertex = growth.vertices[source]
        for slot in range(links.slot_start[vertex], links.slot_start[vertex + 1]):
            target = growth.position[links.slot_vertex[slot]]
            promise = 2 * min(growth.bounds[slot], support) + (target >= 0)
            if target < source and promise > best:
                best, best_source, best_slot = promise, source, slot
        growth.work[0] -= links.slot_start[vertex + 1] - links.slot_start[vertex]
    return best_source, best_slot

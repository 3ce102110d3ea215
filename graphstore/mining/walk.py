"""The kernel that walks a plan over one range of graphs: build embeddings, count extensions.

An embedding is a row of 64-bit words. The first is a mask with bit (v mod 64) set for each
graph vertex v in use; the others hold the graph vertex of each pattern vertex, in 16 bits.
Rows are grouped by graph. Only the rows of the current path of the tree exist, as a stack with
one level per edge, so the work stays in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from graphstore.mining.adjacency import Adjacency
from graphstore.mining.compiled import helper, kernel
from graphstore.mining.records import (
    BUILD,
    COUNT_BACKWARD,
    COUNT_FORWARD,
    KEEP_POINTERS,
    KIND_MASK,
    LABEL_MASK,
    LAST_PLACE,
    PLACE_SHIFT,
    Pieces,
)
from graphstore.mining.varint import read_varint, write_varint

NEEDS_ROWS, NEEDS_BYTES, NEEDS_COUNTS = -1, -2, -3  # a buffer was too small
LONGEST_POINTER = 16
LAST_SHORT_SLOT = 7  # a pointer has three bits for its slot; this value says that more follow

CELL = np.dtype([("last_graph", np.int32), ("support", np.int32), ("embeddings", np.int64)])
SOURCE = np.dtype([("vertex", np.int64), ("least_kind", np.int64)])


class Stack(NamedTuple):
    """Level d has `groups[d]` graphs; the rows of its i-th begin at word `starts[d, i]`."""

    words: np.ndarray
    maps: np.ndarray  # the same memory as uint16
    groups: np.ndarray
    graphs: np.ndarray
    starts: np.ndarray
    steps: np.ndarray  # the plan's step at each level


class Tally(NamedTuple):
    """Scratch space for counting. All cells are zero between two nodes."""

    cells: np.ndarray  # one per (edge's place, kind), in the order of the extensions' keys
    touched: np.ndarray
    sources: np.ndarray  # the rightmost path, from the newest vertex up
    closings: np.ndarray  # by pattern vertex: the least kind of a backward edge to it


@helper
def _row_width(vertices: int) -> int:
    return 1 + ((vertices + 3) >> 2)


@helper
def _lower_bound(values: np.ndarray, wanted: int) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _position_in(stack: Stack, row: int, vertices: int, vertex: int) -> int:
    """The pattern vertex that a row maps to this graph vertex, or -1."""
    for position in range(vertices):
        if stack.maps[4 * row + 4 + position] == vertex:
            return position
    return -1


@helper
def _is_used(stack: Stack, row: int, vertices: int, vertex: int, large: bool) -> bool:
    """The mask alone decides in a graph of up to 64 vertices."""
    if not (stack.words[row] >> (vertex & 63)) & 1:
        return False
    return not large or _position_in(stack, row, vertices, vertex) >= 0


@helper
def _push_row(stack: Stack, parent: int, width: int, top: int, target: int, vertex: int) -> None:
    stack.words[top] = stack.words[parent] | (1 << (vertex & 63))
    for word in range(1, width):
        stack.words[top + word] = stack.words[parent + word]
    stack.maps[4 * top + 4 + target] = vertex


@helper
def _place_vertices(graphs: Adjacency, stack: Stack, label: int) -> bool:
    """Fill level 0 with the vertices of one label. False if the stack is too small."""
    first = _lower_bound(graphs.sorted_labels, label)
    end = _lower_bound(graphs.sorted_labels, label + 1)
    if 2 * (end - first) > len(stack.words):
        return False
    groups = 0
    for index in range(first, end):
        row = 2 * (index - first)
        if index == first or graphs.sorted_graphs[index] != graphs.sorted_graphs[index - 1]:
            stack.graphs[0, groups] = graphs.sorted_graphs[index]
            stack.starts[0, groups] = row
            groups += 1
        stack.words[row] = 1 << (graphs.sorted_vertices[index] & 63)
        stack.maps[4 * row + 4] = graphs.sorted_vertices[index]
    stack.starts[0, groups] = 2 * (end - first)
    stack.groups[0] = groups
    return True


@helper
def _read_occurrences(stack: Stack, level: int, data: np.ndarray, position: int, end: int) -> None:
    groups, graph = 0, -1
    while position < end:
        gap, position = read_varint(data, position)
        graph += gap + 1
        stack.graphs[level, groups] = graph
        groups += 1
    stack.groups[level] = groups


@helper
def _write_occurrences(stack: Stack, level: int, data: np.ndarray, position: int) -> int:
    previous = -1
    for group in range(stack.groups[level]):
        position = write_varint(data, position, stack.graphs[level, group] - previous - 1)
        previous = stack.graphs[level, group]
    return position


@helper
def _write_pointer(data: np.ndarray, position: int, rows: int, slot: int, first: bool) -> int:
    position = write_varint(data, position, rows << 4 | min(slot, LAST_SHORT_SLOT) << 1 | first)
    if slot >= LAST_SHORT_SLOT:
        position = write_varint(data, position, slot - LAST_SHORT_SLOT)
    return position


@helper
def _follow_pointers(
    graphs: Adjacency, stack: Stack, step: np.void, data: np.ndarray, position: int, end: int
) -> bool:
    """Fill a level, whose graphs are read, from its pointers. False if the stack is too small."""
    level, source, target = step["edges"], step["source"], step["target"]
    width, parent_width = _row_width(step["vertices"]), _row_width(step["vertices"] - 1)
    if target < source:
        parent_width = width
    top = stack.starts[level - 1, stack.groups[level - 1]]
    if top + (end - position) * width > len(stack.words):
        return False
    group = parent_group = row = first_vertex = 0
    while position < end:
        pointer, position = read_varint(data, position)
        if pointer & 1:
            graph = stack.graphs[level, group]
            while stack.graphs[level - 1, parent_group] < graph:
                parent_group += 1
            row = stack.starts[level - 1, parent_group]
            first_vertex = np.int64(graphs.vertex_start[graph])
            stack.starts[level, group] = top
            group += 1
        row += (pointer >> 4) * parent_width
        slot = (pointer >> 1) & LAST_SHORT_SLOT
        if slot == LAST_SHORT_SLOT:
            beyond, position = read_varint(data, position)
            slot += beyond
        slot += graphs.slot_start[first_vertex + stack.maps[4 * row + 4 + source]]
        _push_row(stack, row, parent_width, top, target, graphs.slot_vertex[slot])
        top += width
    stack.starts[level, group] = top
    return True


@helper
def _search(
    graphs: Adjacency, stack: Stack, step: np.void, keep_rows: bool, out: np.ndarray, position: int
) -> int:
    """Fill a level by trying its edge on the parent's rows, in the graphs that the level lists.

    Graphs without a match leave the list. Returns the position after the pointers written,
    or what it needs more of.
    """
    level, source, target = step["edges"], step["source"], step["target"]
    used = step["vertices"] - (target > source)
    width, parent_width = _row_width(step["vertices"]), _row_width(used)
    keep_pointers = step["tasks"] & KEEP_POINTERS
    kind = _lower_bound(graphs.kind_keys, step["key"] & KIND_MASK)
    if kind == len(graphs.kind_keys) or graphs.kind_keys[kind] != step["key"] & KIND_MASK:
        stack.groups[level] = 0
    top = stack.starts[level - 1, stack.groups[level - 1]]
    groups = parent_group = 0
    for candidate in range(stack.groups[level]):
        graph = stack.graphs[level, candidate]
        while stack.graphs[level - 1, parent_group] < graph:
            parent_group += 1
        first_vertex = np.int64(graphs.vertex_start[graph])
        large = graphs.vertex_start[graph + 1] - first_vertex > 64
        stack.graphs[level, groups], stack.starts[level, groups] = graph, top
        row, end = stack.starts[level - 1, parent_group], stack.starts[level - 1, parent_group + 1]
        found, skipped = False, 0
        while row < end and (keep_rows or keep_pointers or not found):
            vertex = first_vertex + stack.maps[4 * row + 4 + source]
            for slot in range(graphs.slot_start[vertex], graphs.slot_start[vertex + 1]):
                if graphs.slot_kind[slot] != kind:
                    continue
                neighbour = graphs.slot_vertex[slot]
                if target < source:
                    if neighbour != stack.maps[4 * row + 4 + target]:
                        continue
                elif _is_used(stack, row, used, neighbour, large):
                    continue
                if keep_rows:
                    if top + width > len(stack.words):
                        return NEEDS_ROWS
                    _push_row(stack, row, parent_width, top, target, neighbour)
                    top += width
                if keep_pointers:
                    if position + LONGEST_POINTER > len(out):
                        return NEEDS_BYTES
                    offset = np.int64(slot - graphs.slot_start[vertex])
                    position = _write_pointer(out, position, skipped, offset, not found)
                found, skipped = True, 0
            row += parent_width
            skipped += 1
        groups += found
    stack.starts[level, groups] = top
    stack.groups[level] = groups
    return position


@helper
def _trace_rightmost_path(graphs: Adjacency, stack: Stack, tally: Tally, level: int) -> int:
    """Say where the pattern may grow and still be minimal; return the number of sources.

    An edge from a vertex of the path must not sort before the edge that the path takes from it,
    and a backward edge must close a later vertex than the last one did.
    """
    step = stack.steps[level]
    newest = vertex = step["vertices"] - 1
    after = step["target"] if step["target"] < step["source"] else -1
    tally.closings[: newest + 1] = len(graphs.kind_keys)
    tally.sources[0]["vertex"], tally.sources[0]["least_kind"] = newest, 0
    newest_label, sources = 0, 1
    for depth in range(level, 0, -1):
        edge = stack.steps[depth]
        if edge["target"] != vertex or edge["target"] < edge["source"]:
            continue
        least = edge["key"] & KIND_MASK
        if vertex == newest:
            newest_label = least & LABEL_MASK
        elif edge["source"] > after and step["tasks"] & COUNT_BACKWARD:
            edge_label = (least & ~LABEL_MASK) + (newest_label < least & LABEL_MASK) * (
                LABEL_MASK + 1
            )
            tally.closings[edge["source"]] = _lower_bound(graphs.kind_keys, edge_label)
        vertex = edge["source"]
        if step["tasks"] & COUNT_FORWARD and (step["live"] >> min(vertex, 63)) & 1:
            tally.sources[sources]["vertex"] = vertex
            tally.sources[sources]["least_kind"] = _lower_bound(graphs.kind_keys, least)
            sources += 1
    if not step["tasks"] & COUNT_FORWARD:
        tally.sources[0]["least_kind"] = len(graphs.kind_keys)
    return sources


@helper
def _hit(tally: Tally, index: int, graph: int, touched: int) -> int:
    cell = tally.cells[index]
    tally.touched[touched] = index
    touched += cell["support"] == 0
    cell["support"] += cell["last_graph"] != graph + 1
    cell["last_graph"] = graph + 1
    cell["embeddings"] += 1
    return touched


@helper
def _count_extensions(graphs: Adjacency, stack: Stack, tally: Tally, level: int) -> int:
    """Tally the rightmost extensions of a level's rows; return the number of cells touched."""
    sources = _trace_rightmost_path(graphs, stack, tally, level)
    vertices, kinds = stack.steps[level]["vertices"], len(graphs.kind_keys)
    width = _row_width(vertices)
    touched = 0
    for group in range(stack.groups[level]):
        graph = stack.graphs[level, group]
        first_vertex = np.int64(graphs.vertex_start[graph])
        large = graphs.vertex_start[graph + 1] - first_vertex > 64
        for row in range(stack.starts[level, group], stack.starts[level, group + 1], width):
            for index in range(sources):
                source, least = tally.sources[index]["vertex"], tally.sources[index]["least_kind"]
                vertex = first_vertex + stack.maps[4 * row + 4 + source]
                for slot in range(graphs.slot_start[vertex], graphs.slot_start[vertex + 1]):
                    neighbour, kind = graphs.slot_vertex[slot], np.int64(graphs.slot_kind[slot])
                    if not _is_used(stack, row, vertices, neighbour, large):
                        if kind >= least:
                            place = 2 * vertices - 1 - source
                            touched = _hit(tally, place * kinds + kind, graph, touched)
                    elif index == 0:
                        target = _position_in(stack, row, vertices, neighbour)
                        if kind >= tally.closings[target]:
                            touched = _hit(tally, target * kinds + kind, graph, touched)
    return touched


@helper
def _sort(values: np.ndarray, length: int) -> None:
    """Shell sort: most lists have a few entries, and a rare one has thousands."""
    gap = length
    while gap > 1:
        gap = 1 if gap < 16 else gap // 3
        for index in range(gap, length):
            value = values[index]
            while index >= gap and values[index - gap] > value:
                values[index] = values[index - gap]
                index -= gap
            values[index] = value


@helper
def _keep_frequent(
    graphs: Adjacency, tally: Tally, touched: int, floor: int, least_label: int
) -> int:
    """Clear the cells of hopeless extensions, and sort the others. Returns their number."""
    kept = 0
    for index in tally.touched[:touched]:
        cell = tally.cells[index]
        if (
            cell["support"] >= floor
            and graphs.kind_keys[index % len(graphs.kind_keys)] & LABEL_MASK >= least_label
        ):
            tally.touched[kept] = index
            kept += 1
        else:
            cell["last_graph"] = cell["support"] = cell["embeddings"] = 0
    _sort(tally.touched, kept)
    return kept


@helper
def _move_counts(
    graphs: Adjacency, tally: Tally, vertices: int, step_index: int, counts: np.ndarray
) -> None:
    for position in range(len(counts)):
        place, kind = divmod(tally.touched[position], len(graphs.kind_keys))
        if place >= vertices:
            place = LAST_PLACE - (2 * vertices - 1 - place)
        cell, count = tally.cells[tally.touched[position]], counts[position]
        count["step"], count["key"] = step_index, place << PLACE_SHIFT | graphs.kind_keys[kind]
        count["support"], count["embeddings"] = cell["support"], cell["embeddings"]
        cell["last_graph"] = cell["support"] = cell["embeddings"] = 0


@helper
def _fill_level(
    graphs: Adjacency,
    stack: Stack,
    step: np.void,
    keep_rows: bool,
    known: np.ndarray,
    span: np.void,
    out: np.ndarray,
    position: int,
) -> int:
    """Find a step's rows the cheapest way. Returns what `_search` returns."""
    level = step["edges"]
    if level == 0:
        return position if _place_vertices(graphs, stack, step["key"] & LABEL_MASK) else NEEDS_ROWS
    if step["tasks"] & BUILD:
        stack.groups[level] = stack.groups[level - 1]
        for group in range(stack.groups[level]):
            stack.graphs[level, group] = stack.graphs[level - 1, group]
    else:
        _read_occurrences(stack, level, known, span["middle"], span["end"])
        if span["middle"] > span["start"]:
            fits = _follow_pointers(graphs, stack, step, known, span["start"], span["middle"])
            return position if fits else NEEDS_ROWS
    return _search(graphs, stack, step, keep_rows, out, position)


@kernel
def walk(
    graphs: Adjacency,
    plan: np.ndarray,
    known: Pieces,
    floor: int,
    stack: Stack,
    tally: Tally,
    built: Pieces,
    counts: np.ndarray,
) -> int:
    """Carry out a plan. Returns the number of counts written, or what it needs more of.

    `known` and `built` have a span for each step.
    """
    written = counted = 0
    for index in range(len(plan)):
        step, new = plan[index], built.spans[index]
        level, tasks = step["edges"], step["tasks"]
        stack.steps[level] = step
        counting = tasks & (COUNT_FORWARD | COUNT_BACKWARD) != 0
        keep_rows = counting or (index + 1 < len(plan) and plan[index + 1]["edges"] > level)
        new["start"] = written
        written = _fill_level(
            graphs, stack, step, keep_rows, known.data, known.spans[index], built.data, written
        )
        if written < 0:
            return written
        new["middle"] = written
        if tasks & BUILD:
            if written + 2 * stack.groups[level] > len(built.data):
                return NEEDS_BYTES
            written = _write_occurrences(stack, level, built.data, written)
        new["end"] = written
        if counting and stack.groups[level]:
            touched = _count_extensions(graphs, stack, tally, level)
            kept = _keep_frequent(graphs, tally, touched, floor, stack.steps[0]["key"] & LABEL_MASK)
            if counted + kept > len(counts):
                return NEEDS_COUNTS
            _move_counts(graphs, tally, step["vertices"], index, counts[counted : counted + kept])
            counted += kept
    return counted

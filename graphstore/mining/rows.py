"""The embeddings of the patterns on one path of the tree, as a stack with a level for each edge.

An embedding is a row of 16-bit lanes: its graph, then the graph's vertex for each pattern vertex.
A level's rows are in the order of their graphs, and follow those of the level above with no gap.
Only one path exists at a time, so the work stays in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from graphstore.kernels.compiled import helper
from graphstore.kernels.lanes import VECTOR_LANES, copy_lanes, first_equal, unchecked
from graphstore.mining.adjacency import Adjacency
from graphstore.mining.records import KIND_MASK, LABEL_MASK

LEVEL = np.dtype(
    [
        ("source", np.int64),
        ("target", np.int64),
        ("vertices", np.int64),
        ("labels", np.int64),  # the label bits of its edge's key
        ("kind", np.int64),  # of its edge's slot at the source; NO_KIND if the range has none
        ("reverse_kind", np.int64),  # of that at the target
        ("start", np.int64),  # the lane at which its rows begin
        ("rows", np.int64),
        ("graphs", np.int64),  # how many hold it
    ]
)
NO_KIND = 1 << 32  # above every kind


class Stack(NamedTuple):
    lanes: np.ndarray
    levels: np.ndarray
    first_rows: np.ndarray  # by level and graph; arbitrary for a graph that has no row
    holds: np.ndarray  # the graphs that hold the newest level, and room for one more


@helper
def lower_bound(values: np.ndarray, wanted: int) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _kind_of(graphs: Adjacency, labels: int) -> int:
    kind = lower_bound(graphs.kind_keys, labels)
    return kind if kind < len(graphs.kind_keys) and graphs.kind_keys[kind] == labels else NO_KIND


@helper
def open_level(graphs: Adjacency, stack: Stack, step: np.void) -> None:
    """Put an empty level for this step on its parent's, in place of all that lay there."""
    level, labels = stack.levels[step["edges"]], step["key"] & KIND_MASK
    level["source"], level["target"] = step["source"], step["target"]
    level["vertices"], level["labels"] = step["vertices"], labels
    level["kind"] = _kind_of(graphs, labels)
    level["reverse_kind"] = _kind_of(graphs, labels & ~LABEL_MASK | step["source_label"])
    level["start"] = level["rows"] = level["graphs"] = 0
    if step["edges"]:
        parent = stack.levels[step["edges"] - 1]
        level["start"] = start_of(parent, parent["rows"])


@helper
def start_of(level: np.void, row: int) -> int:
    start: int = level["start"] + row * (level["vertices"] + 1)
    return start


@helper
def has_room(stack: Stack, level: np.void, more_rows: int) -> bool:
    """Lanes are copied and compared in vectors, which may reach past the last row."""
    return start_of(level, level["rows"] + more_rows) + VECTOR_LANES <= len(stack.lanes)


@helper
def position_of(lanes: np.ndarray, start: int, vertices: int, vertex: int) -> int:
    """The pattern vertex that a row maps to this vertex of its graph.

    If there is none, any of the VECTOR_LANES numbers from `vertices` up.
    """
    position, offset = first_equal(lanes, start + 1, vertex), VECTOR_LANES
    while offset < vertices:
        position += first_equal(lanes, start + 1 + offset, vertex) * (position == offset)
        offset += VECTOR_LANES
    return position


@helper
def extend_row(lanes: np.ndarray, old: int, new: int, width: int, target: int, vertex: int) -> None:
    """Copy a row to the top of the stack, and map one pattern vertex in the copy."""
    copy_lanes(lanes, old, new)
    offset = VECTOR_LANES
    while offset < width:
        copy_lanes(lanes, old + offset, new + offset)
        offset += VECTOR_LANES
    lanes[new + 1 + target] = vertex


@helper
def place_vertices(graphs: Adjacency, stack: Stack) -> bool:
    """Fill level 0 with the vertices of its label. False if the stack is too small."""
    level = stack.levels[0]
    first = lower_bound(graphs.sorted_labels, level["labels"])
    rows = lower_bound(graphs.sorted_labels, level["labels"] + 1) - first
    if not has_room(stack, level, rows):
        return False
    for row in range(rows):
        stack.lanes[2 * row] = graphs.sorted_graphs[first + row]
        stack.lanes[2 * row + 1] = graphs.sorted_vertices[first + row]
        if row == 0 or stack.lanes[2 * row] != stack.lanes[2 * row - 2]:
            stack.holds[level["graphs"]] = stack.lanes[2 * row]
            level["graphs"] += 1
    level["rows"] = rows
    return True


@helper
def note_first_rows(stack: Stack, depth: int) -> None:
    lanes, first_rows = unchecked(stack.lanes), unchecked(stack.first_rows[depth])
    level = stack.levels[depth]
    start, width = level["start"], level["vertices"] + 1
    for row in range(level["rows"] - 1, -1, -1):
        first_rows[lanes[start + row * width]] = row

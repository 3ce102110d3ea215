"""Between a level's rows and its stored arrays, which docs/storage-format.md lays out."""

import numpy as np

from graphstore.kernels.compiled import helper
from graphstore.kernels.lanes import unchecked
from graphstore.mining.adjacency import Adjacency
from graphstore.mining.hits import Hits
from graphstore.mining.records import DAMAGED, NEEDS_BYTES, NEEDS_ROWS
from graphstore.mining.rows import Stack, extend_row, has_room
from graphstore.mining.varint import read_gap, read_varint, write_varint

LONGEST_POINTER = 16
_LONGEST_GAP = 2
_LAST_SHORT_SLOT = 7  # a pointer has three bits for its slot; this value says that more follow


@helper
def write_occurrences(holds: np.ndarray, out: np.ndarray, position: int) -> int:
    """Write a rising list of graphs. Returns the position after them, or NEEDS_BYTES."""
    if position + _LONGEST_GAP * len(holds) > len(out):
        return NEEDS_BYTES
    previous = -1
    for graph in holds:
        position = write_varint(unchecked(out), position, graph - previous - 1)
        previous = graph
    return position


@helper
def _read_occurrences(data: np.ndarray, position: int, end: int, holds: np.ndarray) -> int:
    count, graph = 0, -1
    while position < end:
        gap, position = read_gap(data, position)
        graph += gap + 1
        holds[count] = graph
        count += 1
    return count


@helper
def write_pointers(
    graphs: Adjacency,
    stack: Stack,
    depth: int,
    hits: Hits,
    count: int,
    last_row: int,
    out: np.ndarray,
    position: int,
) -> int:
    """Write hits on the level above as pointers. `last_row` is of the hit before them, or -1."""
    lanes, first_rows = unchecked(stack.lanes), unchecked(stack.first_rows[depth - 1])
    vertex_start, slot_start = unchecked(graphs.vertex_start), unchecked(graphs.slot_start)
    rows, slots, data = unchecked(hits.rows), unchecked(hits.slots), unchecked(out)
    parent, source = stack.levels[depth - 1], stack.levels[depth]["source"]
    base, width = parent["start"], parent["vertices"] + 1
    for hit in range(count):
        row = rows[hit]
        graph, vertex = lanes[base + row * width], lanes[base + row * width + 1 + source]
        slot = slots[hit] - slot_start[vertex_start[graph] + vertex]
        step, is_first = row - max(last_row, first_rows[graph]), last_row < first_rows[graph]
        pointer = step << 4 | min(slot, _LAST_SHORT_SLOT) << 1 | is_first
        position = write_varint(data, position, pointer)
        if slot >= _LAST_SHORT_SLOT:
            position = write_varint(data, position, slot - _LAST_SHORT_SLOT)
        last_row = row
    return position


@helper
def _read_pointer(data: np.ndarray, position: int) -> tuple[int, int, int, int]:
    """Whether it is a graph's first, its step, its slot, and the position after it."""
    pointer, position = read_varint(data, position)
    slot = (pointer >> 1) & _LAST_SHORT_SLOT
    if slot == _LAST_SHORT_SLOT:
        beyond, position = read_varint(data, position)
        slot += beyond
    return pointer & 1, pointer >> 4, slot, position


@helper
def follow_pointers(
    graphs: Adjacency, stack: Stack, depth: int, known: np.ndarray, span: np.void
) -> int:
    """Fill a level from its piece, which has passed `is_sound`. Returns 0, or why not."""
    lanes, first_rows = unchecked(stack.lanes), unchecked(stack.first_rows[depth - 1])
    vertex_start, slot_start = unchecked(graphs.vertex_start), unchecked(graphs.slot_start)
    neighbours, data, listed = (
        unchecked(graphs.slot_vertex),
        unchecked(known),
        unchecked(stack.holds),
    )
    parent, level = stack.levels[depth - 1], stack.levels[depth]
    base, old_width, old_rows = parent["start"], parent["vertices"] + 1, parent["rows"]
    top, width = level["start"], level["vertices"] + 1
    source, target, position, end = level["source"], level["target"], span["start"], span["middle"]
    if not has_room(stack, level, end - position):
        return NEEDS_ROWS
    groups, group, row = _read_occurrences(data, end, span["end"], listed), -1, 0
    while position < end:
        is_first, step, slot, position = _read_pointer(data, position)
        group += is_first
        if not 0 <= group < groups:
            return DAMAGED
        graph = listed[group]
        row += step + ((first_rows[graph] - row) & -is_first)
        old = base + row * old_width
        if not 0 <= row < old_rows or lanes[old] != graph:
            return DAMAGED
        vertex = vertex_start[graph] + lanes[old + 1 + source]
        slot += slot_start[vertex]
        if not 0 <= slot < slot_start[vertex + 1]:
            return DAMAGED
        extend_row(lanes, old, top, old_width, target, neighbours[slot])
        top += width
    level["rows"], level["graphs"] = (top - level["start"]) // width, group + 1
    return 0

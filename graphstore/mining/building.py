"""Finding a pattern's embeddings, by trying its last edge on those of its parent."""

import numpy as np

from graphstore.kernels.compiled import ZERO, helper
from graphstore.kernels.lanes import unchecked
from graphstore.mining.adjacency import Adjacency
from graphstore.mining.hits import Hits, list_hits, probe_for, want_new_vertex, want_no_old_vertex
from graphstore.mining.pointers import LONGEST_POINTER, write_pointers
from graphstore.mining.records import KEEP_POINTERS, NEEDS_BYTES, NEEDS_ROWS
from graphstore.mining.rows import NO_KIND, Stack, extend_row, has_room, start_of


@helper
def _push_rows(graphs: Adjacency, stack: Stack, depth: int, hits: Hits, count: int) -> None:
    lanes, neighbours = unchecked(stack.lanes), unchecked(graphs.slot_vertex)
    rows, slots = unchecked(hits.rows), unchecked(hits.slots)
    parent, level = stack.levels[depth - 1], stack.levels[depth]
    base, old_width = parent["start"], parent["vertices"] + 1
    top, width, target = start_of(level, level["rows"]), level["vertices"] + 1, level["target"]
    for hit in range(count):
        old = base + rows[hit] * old_width
        extend_row(lanes, old, top + hit * width, old_width, target, neighbours[slots[hit]])
    level["rows"] += count


@helper
def _list_graphs(stack: Stack, depth: int, hits: Hits, count: int) -> None:
    lanes, rows, holds = unchecked(stack.lanes), unchecked(hits.rows), unchecked(stack.holds)
    parent, found = stack.levels[depth - 1], stack.levels[depth]["graphs"]
    base, width = parent["start"], parent["vertices"] + 1
    previous = holds[found - 1] if found else -1
    for hit in range(count):
        graph = holds[found] = lanes[base + rows[hit] * width]
        found += graph != previous
        previous = graph
    stack.levels[depth]["graphs"] = found


@helper
def _past_graph(stack: Stack, level: np.void, row: int, graph: int) -> int:
    """One hit shows that a graph holds the pattern, and a dense graph has millions."""
    while row < level["rows"] and stack.lanes[start_of(level, row)] == graph:
        row += 1
    return row


@helper
def _want_edge(hits: Hits, parent: np.void, level: np.void) -> None:
    want_no_old_vertex(hits, parent["vertices"])
    want_new_vertex(hits, parent["vertices"], level["kind"])
    if level["target"] < level["source"]:
        want_new_vertex(hits, parent["vertices"], NO_KIND + ZERO)
        hits.least_kinds[level["target"]] = level["kind"]


@helper
def build_level(
    graphs: Adjacency,
    stack: Stack,
    step: np.void,
    keep_rows: bool,
    hits: Hits,
    out: np.ndarray,
    span: np.void,
) -> int:
    """Fill a level, and add any pointers that it keeps to its span. Returns 0, or why not."""
    depth, keep_pointers = step["edges"] + ZERO, step["tasks"] & KEEP_POINTERS
    parent, level = stack.levels[depth - 1], stack.levels[depth]
    _want_edge(hits, parent, level)
    probe = probe_for(stack, depth - 1, level["source"], level["kind"], level["kind"])
    first, last_row = ZERO, ZERO - 1
    while first < parent["rows"] and level["kind"] != NO_KIND:
        count = list_hits(graphs, stack, parent, first, parent["rows"], probe, hits)
        first += len(hits.open_rows)
        if not count:
            continue
        _list_graphs(stack, depth, hits, count)
        if keep_rows:
            if not has_room(stack, level, count):
                return NEEDS_ROWS
            _push_rows(graphs, stack, depth, hits, count)
        if keep_pointers:
            at = span["middle"]
            if at + LONGEST_POINTER * count > len(out):
                return NEEDS_BYTES
            span["middle"] = write_pointers(graphs, stack, depth, hits, count, last_row, out, at)
            last_row = hits.rows[count - 1]
        elif not keep_rows:
            first = _past_graph(stack, parent, first, stack.holds[level["graphs"] - 1])
    return 0

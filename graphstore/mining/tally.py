"""Counting the rightmost extensions of a level's rows, without building any."""

from typing import NamedTuple

import numpy as np

from graphstore.kernels.compiled import ZERO, helper
from graphstore.kernels.lanes import unchecked
from graphstore.mining.adjacency import Adjacency, bucket_of
from graphstore.mining.hits import (
    Hits,
    Probe,
    list_hits,
    probe_for,
    want_new_vertex,
    want_no_old_vertex,
)
from graphstore.mining.records import (
    COUNT_BACKWARD,
    COUNT_FORWARD,
    LABEL_MASK,
    LAST_PLACE,
    PLACE_SHIFT,
)
from graphstore.mining.rows import NO_KIND, Stack, lower_bound

CELL = np.dtype([("last_graph", np.int32), ("support", np.int32), ("embeddings", np.int64)])


class Tally(NamedTuple):
    """All cells are zero between two nodes."""

    cells: np.ndarray  # one per (edge's place, kind), in the order of the extensions' keys
    touched: np.ndarray  # the cells that are not zero
    floor: int  # an extension that fewer graphs of this range hold is of no use


@helper
def _want_closings(graphs: Adjacency, stack: Stack, depth: int, hits: Hits) -> None:
    """Ask for the backward edges with which the pattern may still be minimal.

    One must close a later vertex of the rightmost path than the last one did, and, read from
    that vertex, must not sort before the edge that the path takes from it.
    """
    last = stack.levels[depth]
    newest = vertex = last["vertices"] - 1
    closed, newest_label = last["target"] if last["target"] < last["source"] else -1, 0
    for above in range(depth, 0, -1):
        edge = stack.levels[above]
        if edge["source"] < edge["target"] == vertex:
            label = edge["labels"] & LABEL_MASK
            if vertex == newest:
                newest_label = label
            elif edge["source"] > closed:
                least = edge["labels"] - label + (newest_label < label) * (LABEL_MASK + 1)
                hits.least_kinds[edge["source"]] = lower_bound(graphs.kind_keys, least)
            vertex = edge["source"]


@helper
def _add_hits(
    graphs: Adjacency,
    stack: Stack,
    level: np.void,
    source: int,
    hits: Hits,
    count: int,
    tally: Tally,
    touched: int,
) -> int:
    lanes, kinds = unchecked(stack.lanes), unchecked(graphs.slot_kind)
    rows, slots, ends = unchecked(hits.rows), unchecked(hits.slots), unchecked(hits.ends)
    base, vertices, listed = level["start"], level["vertices"], unchecked(tally.touched)
    for hit in range(count):
        place = 2 * vertices - 1 - source if ends[hit] >= vertices else ends[hit]
        index = place * len(graphs.kind_keys) + kinds[slots[hit]]
        cell, graph = tally.cells[np.uint64(index)], lanes[base + rows[hit] * (vertices + 1)] + 1
        listed[touched] = index
        touched += cell["support"] == 0
        cell["support"] += cell["last_graph"] != graph
        cell["last_graph"] = graph
        cell["embeddings"] += 1
    return touched


@helper
def _next_source(stack: Stack, depth: int, vertex: int, live: int) -> tuple[int, int]:
    """The next live vertex up the rightmost path, or -1, and the kind of the path's edge from it.

    A forward edge of a lower kind would have come first in a minimal code.
    """
    for above in range(depth, 0, -1):
        edge = stack.levels[above]
        if edge["source"] < edge["target"] == vertex:
            vertex = edge["source"]
            if (live >> min(vertex, 63)) & 1:
                return vertex, edge["kind"]
    return -1, 0


@helper
def _is_hopeful(graphs: Adjacency, stack: Stack, tally: Tally, index: int, needed: int) -> bool:
    """A minimal code starts at the least label of its pattern."""
    label = graphs.kind_keys[_kind_in(graphs, index)] & LABEL_MASK
    return bool(tally.cells[index]["support"] >= needed and label >= stack.levels[0]["labels"])


@helper
def _kind_in(graphs: Adjacency, index: int) -> int:
    return int(np.uint32(index) % np.uint32(len(graphs.kind_keys))) + ZERO


@helper
def _count_from(
    graphs: Adjacency, stack: Stack, depth: int, probe: Probe, hits: Hits, tally: Tally, first: int
) -> int:
    """Tally one source's extensions, and list their cells from `first` on. Returns the list's end.

    An extension that more than `spare` graphs lack cannot reach the floor. Whenever the best one
    could have missed so many, the probe narrows to those that have not; mostly, to none.
    """
    level, touched = stack.levels[depth], first
    spare = level["graphs"] - tally.floor
    row = best = ZERO
    while probe.bits and row < level["rows"]:
        seen, stop = best + spare + 1, level["rows"]
        if seen < level["graphs"]:
            stop = stack.first_rows[depth, stack.holds[seen]]
        for block in range(row, stop, len(hits.open_rows)):
            count = list_hits(graphs, stack, level, block, stop, probe, hits)
            touched = _add_hits(graphs, stack, level, probe.source, hits, count, tally, touched)
        row, buckets = stop, 0
        for index in tally.touched[first:touched]:
            if _is_hopeful(graphs, stack, tally, index, seen - spare):
                best = max(best, tally.cells[index]["support"])
                buckets |= bucket_of(_kind_in(graphs, index))
        probe = Probe(probe.source, probe.more_kinds, probe.bits & buckets)
    return touched


@helper
def count_extensions(
    graphs: Adjacency, stack: Stack, step: np.void, hits: Hits, tally: Tally
) -> int:
    """Tally the extensions that the step asks for. Returns the number of cells touched.

    The level has at least `floor` graphs. A cell is exact if it reaches the floor and is hopeful.
    """
    depth, forward = step["edges"] + ZERO, step["tasks"] & COUNT_FORWARD
    vertices = stack.levels[depth]["vertices"]
    want_no_old_vertex(hits, vertices)
    if step["tasks"] & COUNT_BACKWARD:
        _want_closings(graphs, stack, depth, hits)
    source, least_kind, touched = vertices - 1, ZERO, ZERO
    while source >= 0:
        want_new_vertex(hits, vertices, least_kind if forward else NO_KIND)
        probe = probe_for(stack, depth, source, least_kind, len(graphs.kind_keys) - 1)
        touched = _count_from(graphs, stack, depth, probe, hits, tally, touched)
        want_no_old_vertex(hits, vertices)
        source, least_kind = _next_source(stack, depth, source, step["live"] if forward else 0)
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
def keep_frequent(graphs: Adjacency, stack: Stack, tally: Tally, touched: int) -> int:
    """Clear the cells of hopeless extensions, and sort the others. Returns their number."""
    kept = ZERO
    for index in tally.touched[:touched]:
        cell = tally.cells[index]
        if _is_hopeful(graphs, stack, tally, index, tally.floor):
            tally.touched[kept] = index
            kept += 1
        else:
            cell["last_graph"] = cell["support"] = cell["embeddings"] = 0
    _sort(tally.touched, kept)
    return kept


@helper
def move_counts(
    graphs: Adjacency, tally: Tally, vertices: int, step_index: int, counts: np.ndarray
) -> None:
    """Turn the cells that were kept into COUNT records, and clear them."""
    for position in range(len(counts)):
        place, kind = divmod(tally.touched[position], len(graphs.kind_keys))
        if place >= vertices:
            place = LAST_PLACE - (2 * vertices - 1 - place)
        cell, count = tally.cells[tally.touched[position]], counts[position]
        count["step"], count["key"] = step_index, place << PLACE_SHIFT | graphs.kind_keys[kind]
        count["support"], count["embeddings"] = cell["support"], cell["embeddings"]
        cell["last_graph"] = cell["support"] = cell["embeddings"] = 0

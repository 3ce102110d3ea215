"""Finding the edges by which the rows of a level can grow from one pattern vertex.

Counting and building both do so, a block of rows at a time. The loops do not branch on what they
find: they write every candidate, and move on in their output only if it is wanted.
"""

from typing import NamedTuple

import numpy as np

from graphstore.kernels.compiled import ZERO, helper
from graphstore.kernels.lanes import VECTOR_LANES, unchecked
from graphstore.mining.adjacency import BUCKETS, Adjacency, bucket_of, with_slot
from graphstore.mining.rows import NO_KIND, Stack, position_of

_EXACT_BITS = 0x7777_7777_7777_7777  # a bucket's last bit stands for any number from 4 up


class Hits(NamedTuple):
    """A hit is a row and a slot of the vertex to which the row maps the source."""

    rows: np.ndarray
    slots: np.ndarray
    ends: np.ndarray  # the pattern vertex that the slot leads to, as `position_of` gives it
    least_kinds: np.ndarray  # by end: slots of a lower kind are not wanted
    open_rows: np.ndarray  # as long as a block; the hits have room for all slots of so many rows


class Probe(NamedTuple):
    """With `Hits.least_kinds`, says which slots are wanted."""

    source: int
    more_kinds: int  # how many kinds are wanted after the least
    bits: int  # a vertex with none of these in its signature has no such slot


@helper
def want_no_old_vertex(hits: Hits, vertices: int) -> None:
    for end in range(vertices):
        hits.least_kinds[end] = NO_KIND


@helper
def want_new_vertex(hits: Hits, vertices: int, least_kind: int) -> None:
    for end in range(vertices, vertices + VECTOR_LANES):
        hits.least_kinds[end] = least_kind


@helper
def probe_for(stack: Stack, depth: int, source: int, first_kind: int, last_kind: int) -> Probe:
    """The pattern's own edges take some of the source's slots, so a vertex must have one more."""
    taken = wanted = ZERO
    for level in stack.levels[1 : depth + 1]:
        if level["source"] == source:
            taken = with_slot(taken, level["kind"])
        if level["target"] == source:
            taken = with_slot(taken, level["reverse_kind"])
    for kind in range(first_kind, min(last_kind + 1, first_kind + BUCKETS)):
        wanted |= bucket_of(kind)
    return Probe(source, last_kind - first_kind, wanted & ~(taken & _EXACT_BITS))


@helper
def _list_open_rows(
    graphs: Adjacency, stack: Stack, level: np.void, first: int, stop: int, probe: Probe, hits: Hits
) -> int:
    lanes, open_rows = unchecked(stack.lanes), unchecked(hits.open_rows)
    vertex_start, signatures = unchecked(graphs.vertex_start), unchecked(graphs.signatures)
    base, width, count = level["start"], level["vertices"] + 1, 0
    for row in range(first, min(first + len(hits.open_rows), stop)):
        start = base + row * width
        vertex = vertex_start[lanes[start]] + lanes[start + 1 + probe.source]
        open_rows[count] = row
        count += signatures[vertex] & probe.bits != 0
    return count


@helper
def list_hits(
    graphs: Adjacency, stack: Stack, level: np.void, first: int, stop: int, probe: Probe, hits: Hits
) -> int:
    """List the hits of a block of rows, from `first` and short of `stop`. Returns their number."""
    lanes, open_rows = unchecked(stack.lanes), unchecked(hits.open_rows)
    vertex_start, slot_start = unchecked(graphs.vertex_start), unchecked(graphs.slot_start)
    neighbours, kinds = unchecked(graphs.slot_vertex), unchecked(graphs.slot_kind)
    rows, slots, ends = unchecked(hits.rows), unchecked(hits.slots), unchecked(hits.ends)
    least_kinds = unchecked(hits.least_kinds)
    base, vertices, count = level["start"], level["vertices"], 0
    for index in range(_list_open_rows(graphs, stack, level, first, stop, probe, hits)):
        row = open_rows[index]
        start = base + row * (vertices + 1)
        vertex = vertex_start[lanes[start]] + lanes[start + 1 + probe.source]
        for slot in range(slot_start[vertex], slot_start[vertex + 1]):
            end = position_of(lanes, start, vertices, neighbours[slot])
            # Without a sign, a kind below the least is far above it.
            wanted = np.uint64(kinds[slot] - least_kinds[end]) <= np.uint64(probe.more_kinds)
            rows[count], slots[count], ends[count] = row, slot, end
            count += bool(wanted)
    return count

"""A range of graphs in the form that the kernels walk."""

from typing import NamedTuple

import numpy as np

from graphstore.graphs.packed import PackedGraphs
from graphstore.kernels.compiled import helper, kernel
from graphstore.mining.records import LABEL_BITS

# A signature sorts a vertex's slots into buckets by kind. Each bucket has four bits of a word,
# which say that it holds at least 1, 2, 3 and 4 slots.
BUCKETS = 16


class Adjacency(NamedTuple):
    """Vertex v has slots `slot_start[v]:slot_start[v + 1]`, one per neighbour, in rising order.

    A slot's kind is its (edge label, neighbour's label), numbered in sorted order.
    """

    vertex_start: np.ndarray
    slot_start: np.ndarray
    slot_vertex: np.ndarray  # counted from the graph's first vertex
    slot_kind: np.ndarray
    signatures: np.ndarray
    kind_keys: np.ndarray  # each kind as the label bits of an extension's key
    sorted_labels: np.ndarray  # the labels of all vertices, sorted...
    sorted_graphs: np.ndarray  # ...with the graph and
    sorted_vertices: np.ndarray  # the vertex that has each
    largest_degree: int


def adjacency_of(graphs: PackedGraphs) -> Adjacency:
    numbers = np.arange(graphs.graph_count, dtype=np.int32)
    first = np.repeat(graphs.vertex_start[:-1], np.diff(graphs.edge_start)).astype(np.int64)
    owners = np.concatenate([first + graphs.edge_sources, first + graphs.edge_targets])
    neighbours = np.concatenate([graphs.edge_targets, graphs.edge_sources])
    edge_labels = np.tile(graphs.edge_labels.astype(np.int64), 2)
    keys = edge_labels << LABEL_BITS | graphs.vertex_labels[np.tile(first, 2) + neighbours]
    order = np.argsort(owners << 16 | neighbours)
    kind_keys = np.unique(keys)
    degrees = np.bincount(owners, minlength=len(graphs.vertex_labels))
    by_label = np.argsort(graphs.vertex_labels, kind="stable")
    sorted_graphs = np.repeat(numbers, np.diff(graphs.vertex_start))[by_label]
    kinds, signatures = np.searchsorted(kind_keys, keys), np.zeros(len(degrees), np.int64)
    _sign(owners, kinds, signatures)
    return Adjacency(
        vertex_start=graphs.vertex_start.astype(np.uint32),
        slot_start=np.concatenate([[0], np.cumsum(degrees)]).astype(np.uint32),
        slot_vertex=neighbours[order].astype(np.uint16),
        slot_kind=kinds[order].astype(np.uint32),
        signatures=signatures,
        kind_keys=kind_keys,
        sorted_labels=graphs.vertex_labels[by_label],
        sorted_graphs=sorted_graphs.astype(np.uint16),
        sorted_vertices=(by_label - graphs.vertex_start[sorted_graphs]).astype(np.uint16),
        largest_degree=int(degrees.max(initial=1)),
    )


@helper
def bucket_of(kind: int) -> int:
    """The four bits of a signature that count this kind."""
    return 0xF << 4 * (kind & (BUCKETS - 1))


@helper
def with_slot(signature: int, kind: int) -> int:
    bucket = bucket_of(kind)
    return signature | ((signature & bucket) << 1 | bucket & -bucket) & bucket


@kernel
def _sign(owners: np.ndarray, kinds: np.ndarray, signatures: np.ndarray) -> None:
    for slot in range(len(owners)):
        signatures[owners[slot]] = with_slot(signatures[owners[slot]], kinds[slot])

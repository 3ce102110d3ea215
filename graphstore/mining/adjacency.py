"""A range of graphs in the form that the kernels walk."""

from typing import NamedTuple

import numpy as np

from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.records import LABEL_BITS


class Adjacency(NamedTuple):
    """Vertex v has slots `slot_start[v]:slot_start[v + 1]`, one per neighbour, in rising order.

    A slot's kind is its (edge label, neighbour's label), numbered in sorted order.
    """

    vertex_start: np.ndarray
    slot_start: np.ndarray
    slot_vertex: np.ndarray  # counted from the graph's first vertex
    slot_kind: np.ndarray
    kind_keys: np.ndarray  # each kind as the label bits of an extension's key
    sorted_labels: np.ndarray  # the labels of all vertices, sorted...
    sorted_graphs: np.ndarray  # ...with the graph and
    sorted_vertices: np.ndarray  # the vertex that has each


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
    return Adjacency(
        vertex_start=graphs.vertex_start.astype(np.uint32),
        slot_start=np.concatenate([[0], np.cumsum(degrees)]).astype(np.uint32),
        slot_vertex=neighbours[order].astype(np.uint16),
        slot_kind=np.searchsorted(kind_keys, keys[order]).astype(np.uint32),
        kind_keys=kind_keys,
        sorted_labels=graphs.vertex_labels[by_label],
        sorted_graphs=sorted_graphs.astype(np.uint16),
        sorted_vertices=(by_label - graphs.vertex_start[sorted_graphs]).astype(np.uint16),
    )

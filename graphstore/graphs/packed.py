"""Many graphs in flat arrays, with numbers for labels."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from graphstore.errors import StoreError
from graphstore.graphs.graph import Graph

# A dataset is cut into ranges of this many graphs. Stored arrays depend on it.
RANGE_SIZE = 4096


class PackedGraphs(NamedTuple):
    """Graph g owns vertices `vertex_start[g]:vertex_start[g + 1]`, and edges likewise.

    An edge's ends count from its own graph's first vertex. All arrays are int32.
    """

    vertex_start: np.ndarray
    vertex_labels: np.ndarray
    edge_start: np.ndarray
    edge_sources: np.ndarray
    edge_targets: np.ndarray
    edge_labels: np.ndarray

    @property
    def graph_count(self) -> int:
        return len(self.vertex_start) - 1

    def relabelled(self, vertex_map: np.ndarray, edge_map: np.ndarray) -> "PackedGraphs":
        return self._replace(
            vertex_labels=vertex_map[self.vertex_labels].astype(np.int32),
            edge_labels=edge_map[self.edge_labels].astype(np.int32),
        )

    def to_bytes(self) -> bytes:
        """zlib over little-endian int32: the six lengths, then the six arrays."""
        lengths = [len(array) for array in self]
        return zlib.compress(np.concatenate([lengths, *self], dtype="<i4").tobytes(), level=1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PackedGraphs":
        try:
            values = np.frombuffer(zlib.decompress(data), dtype="<i4").astype(np.int32)
        except zlib.error as error:
            raise StoreError(
                f"The store's packed graphs are damaged ({error}). Restore it from a backup."
            ) from error
        fields = len(cls._fields)
        return cls(*np.split(values[fields:], np.cumsum(values[: fields - 1])))


def pack(
    graphs: Sequence[Graph], vertex_number: Callable[[str], int], edge_number: Callable[[str], int]
) -> PackedGraphs:
    edges = [edge for graph in graphs for edge in graph.edges]
    labels = [label for graph in graphs for label in graph.vertex_labels]
    return PackedGraphs(
        vertex_start=np.cumsum([0, *(len(g.vertex_labels) for g in graphs)], dtype=np.int32),
        vertex_labels=np.fromiter(map(vertex_number, labels), np.int32, len(labels)),
        edge_start=np.cumsum([0, *(len(graph.edges) for graph in graphs)], dtype=np.int32),
        edge_sources=np.array([edge[0] for edge in edges], np.int32),
        edge_targets=np.array([edge[1] for edge in edges], np.int32),
        edge_labels=np.array([edge_number(edge[2]) for edge in edges], np.int32),
    )


def range_count(graphs: int) -> int:
    return -(-graphs // RANGE_SIZE)

"""One range of graphs with the arrays of the tree's nodes on it: what a worker holds."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphstore.graphs.packed import PackedGraphs
from graphstore.kernels.quads import as_quads, zero_quads
from graphstore.mining.adjacency import adjacency_of
from graphstore.mining.occurrences import is_sound, list_rows, sum_by_graph, sum_by_pattern
from graphstore.mining.pieces import compacted, damaged_tree
from graphstore.mining.records import BUILD, COUNT, PIECE, SEND_POINTERS, Pieces
from graphstore.mining.workspace import Workspace

_WORKSPACE = Workspace()


class Call(NamedTuple):
    """`function(shard, *arguments)`, on the shard of one range.

    A cluster gives `condense` the results of one such call on each range of a worker. It returns
    as many results, which add up to the same but take fewer bytes.
    """

    range: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    condense: Callable[[Iterator[Any]], list[Any]] = list


class Shards(Protocol):
    """Where the shards of one dataset live: in this process or on a cluster."""

    ranges: int
    threads: int

    def run(self, calls: Iterable[Call]) -> Iterator[Any]:
        """Start all the calls now, in any order, and give their results in the order asked."""

    def close(self) -> None: ...


def on_each(shards: Shards, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    return shards.run(Call(index, function, arguments) for index in range(shards.ranges))


def add_up(shards: Shards, function: Callable[..., np.ndarray], *arguments: Any) -> Any:
    """The sum of integer arrays from all the ranges, which is the same in any order."""
    calls = (Call(index, function, arguments, _sum_in_first) for index in range(shards.ranges))
    return _sum_in_first(shards.run(calls))[0]


def _sum_in_first(results: Iterator[Any]) -> list[Any]:
    condensed = [next(results)]
    for result in results:
        condensed[0] += result
        condensed.append(0)
    return condensed


class Shard:
    """Nodes are known by their index in the coordinator's tree. Threads may share a shard."""

    def __init__(self, graphs: PackedGraphs) -> None:
        self.graph_count = graphs.graph_count
        self.adjacency = adjacency_of(graphs)
        # What a model keeps here between its steps, with a row for each graph.
        self.values: dict[str, np.ndarray] = {}
        self._heap = Pieces(np.empty(0, np.uint8), np.zeros(0, PIECE))
        self._used = 0
        self._lock = threading.Lock()

    def count_vertices(self) -> np.ndarray:
        """The single-vertex patterns, as COUNT records."""
        labels, graphs = self.adjacency.sorted_labels, self.adjacency.sorted_graphs
        keys, first, embeddings = np.unique(labels, return_index=True, return_counts=True)
        counts = np.zeros(len(keys), COUNT)
        is_first = (np.diff(labels, prepend=-1) != 0) | (np.diff(graphs, prepend=-1) != 0)
        counts["key"], counts["embeddings"] = keys, embeddings
        counts["support"] = np.add.reduceat(is_first, first, dtype=np.int64)
        return counts

    def grow(self, plan: np.ndarray, floor: int) -> tuple[Pieces, np.ndarray]:
        """Carry out a plan. Returns the arrays to be stored, and the extensions counted."""
        built, counts = _WORKSPACE.walk(self.adjacency, plan, self.pieces(plan["node"]), floor)
        is_new = plan["tasks"] & BUILD != 0
        new = Pieces(built.data[: built.spans["end"][-1]], np.compress(is_new, built.spans))
        self._store(plan["node"][is_new], new)
        sent = plan["tasks"][is_new] & SEND_POINTERS != 0
        new.spans["start"] = np.where(sent, new.spans["start"], new.spans["middle"])
        return compacted(new), counts

    def keep(self, nodes: np.ndarray, pieces: Pieces) -> None:
        """Take pieces from the store."""
        if not is_sound(pieces, self.graph_count):
            raise damaged_tree("a pattern's occurrences do not fit the dataset")
        self._store(nodes, pieces)

    def _store(self, nodes: np.ndarray, pieces: Pieces) -> None:
        with self._lock:
            start, end = self._used, self._used + len(pieces.data)
            data, spans = self._reserve(end, int(nodes.max(initial=0)) + 1)
            data[start:end] = pieces.data
            for field in ("start", "middle", "end"):
                spans[field][nodes] = pieces.spans[field] + start
            self._used = end

    def pieces(self, nodes: np.ndarray) -> Pieces:
        with self._lock:
            data, spans = self._reserve(0, int(nodes.max(initial=0)) + 1)
            return Pieces(data, spans.take(nodes))

    def hold(self, name: str, values: np.ndarray) -> None:
        self.values[name] = values

    def sum_by_pattern(self, nodes: np.ndarray, name: str) -> np.ndarray:
        """For each node, the exact sum of the named values over its occurrences."""
        values = self.values[name]
        sums = np.empty((len(nodes), values.shape[1]), np.int64)
        total = zero_quads(1, values.shape[1], np.int64)
        sum_by_pattern(self.pieces(nodes), as_quads(values, np.int64), total, sums)
        return sums

    def sum_by_graph(self, nodes: np.ndarray, matrix: Any) -> np.ndarray:
        """For each graph, the sum in node order of the rows of the nodes in it.

        The matrix is a BSR array whose blocks are quads.
        """
        sums = zero_quads(self.graph_count, matrix.shape[1], np.float64)
        first_quad, places = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        sum_by_graph(self.pieces(nodes), first_quad, places, matrix.data, sums)
        return sums

    def presence(self, nodes: np.ndarray, graphs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices and index pointers of a CSC matrix: these graphs by these nodes."""
        pieces = self.pieces(nodes)
        row_of = np.full(self.graph_count, -1, np.int32)
        row_of[graphs] = np.arange(len(graphs))
        first_row = np.empty(len(nodes) + 1, np.int64)
        rows = np.empty((pieces.spans["end"] - pieces.spans["middle"]).sum(), np.int32)
        list_rows(pieces, row_of, first_row, rows)
        return rows[: first_row[-1]].copy(), first_row

    def _reserve(self, size: int, nodes: int) -> Pieces:
        """A walk in another thread goes on reading the old arrays, which stay right for it."""
        data, spans = self._heap
        if size > len(data):
            data = np.empty(size + size // 2, np.uint8)
            data[: self._used] = self._heap.data[: self._used]
        if nodes > len(spans):
            spans = np.zeros(nodes + nodes // 2, PIECE)
            spans.view(np.int64)[: 3 * len(self._heap.spans)] = self._heap.spans.view(np.int64)
        self._heap = Pieces(data, spans)
        return self._heap

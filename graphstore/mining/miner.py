"""The coordinator of gSpan: it decides what the shards build and count, and grows the tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from graphstore.graphs.packed import RANGE_SIZE
from graphstore.mining.counts import add_counts
from graphstore.mining.minimality import minimal_extensions
from graphstore.mining.pieces import split_arrays
from graphstore.mining.records import (
    BUILD,
    COUNT_BACKWARD,
    COUNT_FORWARD,
    FIRST_FORWARD_PLACE,
    KEEP_POINTERS,
    LAST_PLACE,
    PLACE_SHIFT,
    ROOT,
    SEND_POINTERS,
    Limits,
    Pieces,
)
from graphstore.mining.shard import Call, Shard, Shards, add_up, on_each
from graphstore.mining.tree import Tree

# A batch bounds the coordinator's memory, and the time between two checks of the limits.
_BATCH_EMBEDDINGS = 30_000_000
_BATCH_PIECES = 50_000  # nodes times ranges
_LEAST_BATCH_NODES = 64  # or on very many ranges each call would carry a node or two
_NODE_COST = 50  # what a node costs a walk beyond its embeddings, in embeddings
_CALLS_PER_THREAD = 4
_LEAST_CALL_COST = 100_000
_ONLY_BUILD = Limits(max_edges=-1)


class Archive(Protocol):
    """Where the tree is kept between processes."""

    def fetch(self, ids: np.ndarray) -> tuple[list[bytes], list[bytes]]:
        """The stored occurrences and pointers of these nodes."""

    def add(self, nodes: np.ndarray, ranges: list[Pieces]) -> None:
        """Take the arrays of the nodes that a plan built. Even with none, the tree has changed."""

    def checkpoint(self) -> None:
        """The tree is consistent now: save it if that is due."""


@dataclass
class PointerBudget:
    """How many more embedding pointers the workers, and the store, may hold."""

    memory: int
    store: int

    def spend(self, embeddings: np.ndarray) -> np.ndarray:
        """The tasks for new nodes with this many embeddings: first come, first served."""
        total = np.cumsum(embeddings)
        kept = total <= self.memory
        sent = kept & (total <= self.store)
        self.memory -= int(embeddings[kept].sum())
        self.store -= int(embeddings[sent].sum())
        return kept * KEEP_POINTERS | sent * SEND_POINTERS


@dataclass
class Miner:
    """Mines the patterns that occur in at least `floor` of the dataset's `graphs`."""

    shards: Shards
    archive: Archive
    graphs: int
    floor: int
    pointers: PointerBudget
    tree: Tree = field(default_factory=Tree)
    visited: int = 0  # nodes that searches have looked at

    def single_vertices(self) -> np.ndarray:
        if self.tree.nodes["forward_floor"][ROOT] > self.floor:
            counts = add_counts(list(on_each(self.shards, Shard.count_vertices)))
            counts = counts[counts["support"] >= self.floor]
            parents = np.full(len(counts), ROOT)
            self.tree.add(parents, counts["key"], counts["support"], counts["embeddings"])
            self.tree.nodes["forward_floor"][ROOT] = self.floor
        return self.children(np.array([ROOT]), Limits())

    def children(self, nodes: np.ndarray, limits: Limits) -> np.ndarray:
        return self.tree.children(nodes, self.floor, limits)

    def expand(self, nodes: np.ndarray, limits: Limits) -> Iterator[None]:
        """Build these nodes of one level and add their missing children, pausing at each batch."""
        tasks = self._tasks(nodes, limits)
        nodes, tasks = nodes[tasks != 0], tasks[tasks != 0]
        costs = self.tree.nodes["embeddings"][nodes] + _NODE_COST
        most = max(_BATCH_EMBEDDINGS, 200 * self.graphs)
        least_cost = min(most * self.shards.ranges // _BATCH_PIECES, most // _LEAST_BATCH_NODES)
        for batch in _cut(np.maximum(costs, least_cost), most):
            self._run_batch(nodes[batch], tasks[batch], costs[batch])
            yield

    def load(self, nodes: np.ndarray) -> None:
        """See that the shards hold the occurrences of these nodes, whose ancestors are built."""
        missing = nodes[~self.tree.nodes["loaded"][nodes]]
        for _ in self.expand(missing, _ONLY_BUILD):
            pass
        self._fetch(missing)

    def hold(self, name: str, values: np.ndarray) -> None:
        """Give the shards a matrix of integers with a row for each graph."""
        parts = np.split(values, RANGE_SIZE * np.arange(1, self.shards.ranges))
        list(self.shards.run(Call(i, Shard.hold, (name, part)) for i, part in enumerate(parts)))

    def sum_by_pattern(self, nodes: np.ndarray, values: str) -> np.ndarray:
        """For each node, the sum over its occurrences of the values that the shards hold."""
        self.load(nodes)
        return add_up(self.shards, Shard.sum_by_pattern, nodes, values)

    def sum_by_twin(self, nodes: np.ndarray, values: str) -> np.ndarray:
        """The same, but nodes with equal occurrences are summed once, and only one is loaded."""
        twins, twin_of = np.unique(self.tree.nodes["twin"][nodes], return_inverse=True)
        return self.sum_by_pattern(twins, values).take(twin_of, axis=0)

    def presence(self, nodes: np.ndarray, graphs: np.ndarray) -> Any:
        """Which of these graphs, in rising order, hold which nodes: a CSR matrix of ones."""
        from scipy import sparse

        self.load(nodes)
        parts = by_range(graphs, self.shards.ranges)
        calls = (Call(index, Shard.presence, (nodes, part)) for index, part in enumerate(parts))
        blocks = [
            sparse.csc_array((np.ones(len(rows), np.int8), rows, first), (len(part), len(nodes)))
            for part, (rows, first) in zip(parts, self.shards.run(calls), strict=True)
        ]
        return sparse.vstack([block.tocsr() for block in blocks], format="csr")

    def _tasks(self, nodes: np.ndarray, limits: Limits) -> np.ndarray:
        records = self.tree.nodes
        may_grow = records["edges"][nodes] < limits.max_edges
        forward = may_grow & (records["vertices"][nodes] < limits.max_vertices)
        forward &= records["forward_floor"][nodes] > self.floor
        backward = may_grow & (records["backward_floor"][nodes] > self.floor) & (not limits.trees)
        return (
            ~records["built"][nodes] * BUILD | forward * COUNT_FORWARD | backward * COUNT_BACKWARD
        )

    def _run_batch(self, nodes: np.ndarray, tasks: np.ndarray, costs: np.ndarray) -> None:
        is_new = tasks & BUILD != 0
        tasks[is_new] |= self.pointers.spend(self.tree.nodes["embeddings"][nodes[is_new]])
        slices = -(-_CALLS_PER_THREAD * self.shards.threads // max(self.shards.ranges - 1, 1))
        parts = _cut(costs, max(costs.sum() // slices + 1, _LEAST_CALL_COST))
        plans = [self.tree.plan(nodes[part], tasks[part]) for part in parts]
        self._fetch(np.concatenate([p["node"][p["tasks"] & BUILD == 0] for p in plans]))
        # A range can drop what would be too rare even if every other graph held it.
        sizes = np.minimum(RANGE_SIZE, self.graphs - RANGE_SIZE * np.arange(self.shards.ranges))
        floors = (self.floor - self.graphs + sizes).tolist()
        results = self.shards.run(
            Call(index, Shard.grow, (plan, floor), _counts_in_first)
            for plan in plans
            for index, floor in enumerate(floors)
        )
        self.archive.checkpoint()  # while the workers are busy
        for plan in plans:
            pieces, counts = zip(*(next(results) for _ in floors), strict=True)
            self._record_built(plan["node"][plan["tasks"] & BUILD != 0], list(pieces))
            self._record_children(plan, add_counts(counts))

    def _record_built(self, nodes: np.ndarray, ranges: list[Pieces]) -> None:
        self.tree.nodes["built"][nodes] = self.tree.nodes["loaded"][nodes] = True
        self.archive.add(nodes, ranges)

    def _record_children(self, plan: np.ndarray, counts: np.ndarray) -> None:
        counts = np.compress(counts["support"] >= self.floor, counts)
        live = _live_vertices(plan, counts)
        parents = plan["node"][counts["step"]].astype(np.int64)
        minimal = minimal_extensions(self.tree.nodes, parents, counts["key"].copy())
        counts = np.compress(minimal, counts)
        added = self.tree.add(
            parents[minimal], counts["key"], counts["support"], counts["embeddings"]
        )
        records = self.tree.nodes
        records["live"][added] = live[counts["step"]]
        for task, floor in ((COUNT_FORWARD, "forward_floor"), (COUNT_BACKWARD, "backward_floor")):
            counted = plan["node"][plan["tasks"] & task != 0]
            records[floor][counted], records["changed"][counted] = self.floor, True

    def _fetch(self, nodes: np.ndarray) -> None:
        missing = np.unique(nodes[~self.tree.nodes["loaded"][nodes]])
        for part in _cut(self.tree.nodes["embeddings"][missing] + _NODE_COST, _BATCH_EMBEDDINGS):
            batch = missing[part]
            occurrences, pointers = self.archive.fetch(self.tree.nodes["id"][batch])
            ranges = split_arrays(occurrences, pointers, self.shards.ranges)
            list(self.shards.run(Call(i, Shard.keep, (batch, r)) for i, r in enumerate(ranges)))
            self.tree.nodes["loaded"][batch] = True
            self.pointers.memory -= sum(map(len, pointers))


def by_range(graphs: np.ndarray, ranges: int) -> list[np.ndarray]:
    """Sorted positions in a dataset, as positions in each of its ranges."""
    cuts = np.searchsorted(graphs, RANGE_SIZE * np.arange(1, ranges))
    return np.split(graphs % RANGE_SIZE, cuts)


def _counts_in_first(grown: Iterator[tuple[Pieces, np.ndarray]]) -> list[tuple[Pieces, np.ndarray]]:
    pieces, counts = zip(*grown, strict=True)
    merged = add_counts(counts)
    return [(each, merged[:0] if index else merged) for index, each in enumerate(pieces)]


def _cut(costs: np.ndarray, most: int) -> list[slice]:
    """Consecutive slices that each cost about `most`."""
    shares = (np.cumsum(costs) - costs) // most
    bounds = [*np.flatnonzero(np.diff(shares, prepend=-1)).tolist(), len(costs)]
    return list(map(slice, bounds, bounds[1:]))


def _live_vertices(plan: np.ndarray, frequent: np.ndarray) -> np.ndarray:
    """For each step, the vertices from which its children may have a frequent forward edge."""
    places = frequent["key"] >> PLACE_SHIFT
    forward = places >= FIRST_FORWARD_PLACE
    live = np.where(plan["tasks"] & COUNT_FORWARD, 0, -1)
    bits = 1 << np.minimum(LAST_PLACE - places[forward], 63)
    np.bitwise_or.at(live, frequent["step"][forward], bits)
    return live

"""A dataset's tree in the store, joined to a miner that goes on from it."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.resources import Resources
from graphstore.execution.choice import open_shards
from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.miner import Miner, PointerBudget
from graphstore.mining.pieces import damaged_tree, join_pieces
from graphstore.mining.records import LABEL_MASK, NEVER, ROOT, Pieces
from graphstore.mining.shard import Shards
from graphstore.mining.tree import Tree, extension_keys, labels_of
from graphstore.storage import datasets, nodes, tables
from graphstore.storage.bulk import last_id
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

_SAVE_EVERY_SECONDS = 3
_SAVE_EVERY_BYTES = 64 << 20
_FLOORS = ("forward_floor", "backward_floor")


def pointer_budget(dataset: DatasetRow) -> PointerBudget:
    """In bytes, of which a pointer takes about one."""
    return PointerBudget(
        memory=(256 << 20) + 64 * dataset.edges, store=(16 << 20) + 32 * dataset.edges
    )


@contextmanager
def open_tree(
    database: Database, dataset: DatasetRow, floor: int, resources: Resources
) -> Iterator["StoredTree"]:
    """The tree of the patterns with at least this support. Only `save` writes it."""
    with database.reading() as connection:
        vertex, edge = datasets.read_labels(connection, dataset)

    def read_range(index: int) -> PackedGraphs:
        resources.report("Loading graphs", index, dataset.ranges)
        with database.reading() as connection:
            return datasets.read_range(connection, dataset, index).relabelled(
                vertex.ranks, edge.ranks
            )

    shards = open_shards(read_range, dataset.ranges, resources.threads, resources.scheduler)
    with closing(shards):
        yield StoredTree(database, dataset, floor, shards, resources)


def add_stored_nodes(tree: Tree, rows: dict[str, np.ndarray]) -> np.ndarray:
    """Put rows of the store into a tree that holds their other ancestors. Returns their nodes."""
    index_of = _index_by_id(tree, int(rows["id"].max(initial=0)))
    labels = rows["edge_label"] | rows["target_label"]
    if (
        (labels & ~LABEL_MASK).any()
        or (rows["support"] < 1).any()
        or (rows["embeddings"] < 1).any()
    ):
        raise damaged_tree("a node has an impossible label or count")
    keys = extension_keys(rows["source"], rows["target"], rows["edge_label"], rows["target_label"])
    for edges in np.unique(rows["edges"]):
        level = np.flatnonzero(rows["edges"] == edges)
        parents = index_of.take(rows["parent_id"][level], mode="clip")
        follows = (tree.nodes["edges"][parents] == edges - 1).all()
        if not (follows and tree.can_extend(parents, rows["source"][level], rows["target"][level])):
            raise damaged_tree("a node does not extend its parent")
        added = tree.add(parents, keys[level], rows["support"][level], rows["embeddings"][level])
        index_of[rows["id"][level]] = added
    tree.nodes["id"][index_of[rows["id"]]] = rows["id"]
    return index_of[rows["id"]]


class StoredTree:
    """The miner's archive. After a failed `save` it no longer matches the store: drop it."""

    def __init__(
        self,
        database: Database,
        dataset: DatasetRow,
        floor: int,
        shards: Shards,
        resources: Resources,
    ) -> None:
        self.database, self.dataset, self.resources = database, dataset, resources
        self.miner = Miner(shards, self, dataset.graphs, floor, pointer_budget(dataset))
        self._unsaved: list[tuple[np.ndarray, list[bytes], list[bytes]]] = []
        self._unsaved_bytes = self._created = self._last_seen_id = 0
        self._saved_at = time.monotonic()
        with database.reading() as connection:
            self._adopt(connection)
            self.miner.pointers.store -= nodes.pointer_bytes(connection, dataset)
        self._saved_nodes = len(self.miner.tree)

    def ids_of(self, patterns: np.ndarray) -> np.ndarray:
        """The ids of nodes that have been saved."""
        return self.miner.tree.nodes["id"][patterns]

    def nodes_of(self, ids: np.ndarray) -> np.ndarray:
        return _index_by_id(self.miner.tree, 0)[ids]

    def take_created(self) -> int:
        """How many nodes this process has added to the store since it last asked."""
        created, self._created = self._created, 0
        return created

    def fetch(self, ids: np.ndarray) -> tuple[list[bytes], list[bytes]]:
        with self.database.reading() as connection:
            return nodes.read_arrays(connection, ids.tolist())

    def add(self, built: np.ndarray, ranges: list[Pieces]) -> None:
        self._unsaved.append((built, *join_pieces(ranges)))
        self._unsaved_bytes += sum(len(pieces.data) for pieces in ranges)

    def checkpoint(self) -> None:
        self.resources.report("Mining patterns", len(self.miner.tree) - 1)
        overdue = time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS
        if overdue or self._unsaved_bytes > _SAVE_EVERY_BYTES:
            with self.database.writing() as connection:
                self.save(connection)

    def save(self, connection: Connection) -> None:
        """Write all that is new, in the caller's write transaction."""
        self._saved_at = time.monotonic()
        if not self._unsaved and self._saved_nodes == len(self.miner.tree):
            return
        self._adopt(connection)
        records = self.miner.tree.nodes
        widened = np.flatnonzero(records["changed"] & (records["id"] != 0))
        for column in _FLOORS if len(widened) else ():
            ids = records["id"][widened[records[column][widened] <= self.miner.floor]]
            nodes.lower_floors(connection, column, ids, self.miner.floor)
        records["changed"] = False
        self._insert(connection, np.flatnonzero(records["id"] == 0)[ROOT + 1 :])
        for built, occurrences, pointers in self._unsaved:
            nodes.insert_arrays(connection, records["id"][built].tolist(), occurrences, pointers)
        self._unsaved, self._unsaved_bytes, self._saved_nodes = [], 0, len(records)

    def _insert(self, connection: Connection, new: np.ndarray) -> None:
        records = self.miner.tree.nodes
        records["id"][new] = self._last_seen_id + 1 + np.arange(len(new))
        self._last_seen_id += len(new)
        self._created += len(new)
        names = ("id", "source", "target", "source_label", "vertices", "edges", "support")
        columns = {name: records[name][new] for name in (*names, "embeddings")}
        columns["parent_id"] = records["id"][records["parent"][new]]
        columns["edge_label"], columns["target_label"] = labels_of(records["key"][new])
        for name in _FLOORS:
            floors = records[name][new]
            columns[name] = np.where(floors == NEVER, nodes.NO_FLOOR, floors)
        nodes.insert_nodes(connection, self.dataset, columns)

    def _adopt(self, connection: Connection) -> None:
        """Take in the nodes that other processes have stored since this one last looked."""
        rows = nodes.read_nodes(connection, self.dataset, self.miner.floor, self._last_seen_id)
        self._last_seen_id = last_id(connection, tables.nodes)
        if not len(rows["id"]):
            return
        adopted = add_stored_nodes(self.miner.tree, rows)
        records = self.miner.tree.nodes
        records["built"][adopted] |= rows["built"] != 0
        for name in _FLOORS:
            stored = np.where(rows[name] == nodes.NO_FLOOR, NEVER, rows[name])
            records[name][adopted] = np.minimum(records[name][adopted], stored)


def _index_by_id(tree: Tree, largest_id: int) -> np.ndarray:
    ids = tree.nodes["id"]
    index_of = np.zeros(max(int(ids.max()), largest_id) + 1, np.int64)
    index_of[ids] = np.arange(len(ids))
    index_of[nodes.NO_PARENT] = ROOT
    return index_of

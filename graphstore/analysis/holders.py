"""The graphs that hold a node of the tree, even one that the miner counted but never built."""

import sqlite3
from functools import lru_cache

import numpy as np

from graphstore.graphs.code import code_graph
from graphstore.graphs.matching import matches
from graphstore.mining.codec import decode_occurrences
from graphstore.storage import read_only
from graphstore.storage.read_only import StoredPattern

_CACHED_PATTERNS = 8


class Holders:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # Keyed by the stored bytes, because an id may be used again after a dataset is deleted.
        self._decoded = lru_cache(_CACHED_PATTERNS)(decode_occurrences)

    def graph_ids(self, pattern: StoredPattern) -> np.ndarray:
        ids, exact = self.candidates(pattern)
        if exact:
            return ids
        wanted = code_graph(pattern.code)
        graphs = (read_only.read_graph(self._connection, id_) for id_ in ids.tolist())
        return ids[[any(matches(wanted, graph)) for graph in graphs]]

    def candidates(self, pattern: StoredPattern) -> tuple[np.ndarray, bool]:
        """The graphs that may hold a pattern, and whether they all do."""
        for id_ in filter(None, (pattern.id, pattern.parent_id)):
            if (stored := read_only.read_occurrences(self._connection, id_)) is not None:
                return pattern.first_graph_id + self._decoded(stored), id_ == pattern.id
        return pattern.first_graph_id + np.arange(pattern.graphs), False

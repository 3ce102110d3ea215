"""The buffers in which one thread walks plans. They grow on demand, and are used again."""

import threading

import numpy as np

from graphstore.errors import LimitError
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.kernels.lanes import VECTOR_LANES
from graphstore.mining.adjacency import Adjacency
from graphstore.mining.hits import Hits
from graphstore.mining.pieces import damaged_tree
from graphstore.mining.records import COUNT, DAMAGED, NEEDS_BYTES, NEEDS_ROWS, PIECE, Pieces
from graphstore.mining.rows import LEVEL, Stack
from graphstore.mining.tally import CELL, Tally
from graphstore.mining.walk import walk

MAX_BUFFER_BYTES = 2 << 30  # so the number of a row fits in 32 bits
_HITS_PER_BLOCK = 2048  # few enough to stay in the first cache


class Workspace(threading.local):
    def __init__(self) -> None:
        # The system commits a page only once it is written, so large buffers start cheap.
        self._lanes = np.empty(32 << 20, np.uint16)
        self._bytes = np.empty(64 << 20, np.uint8)
        self._counts = np.empty(1 << 20, COUNT)

    def walk(
        self, graphs: Adjacency, plan: np.ndarray, known: Pieces, floor: int
    ) -> tuple[Pieces, np.ndarray]:
        """The arrays built, good until this thread's next walk, and the extensions counted."""
        levels, vertices = int(plan["edges"].max()) + 1, int(plan["vertices"].max())
        hits, holds = _hits(graphs, vertices), np.empty(RANGE_SIZE + 1, np.int64)
        first_rows = np.empty((levels, RANGE_SIZE), np.int32)
        while True:
            built = Pieces(self._bytes, np.empty(len(plan), PIECE))
            stack = Stack(self._lanes, np.empty(levels, LEVEL), first_rows, holds)
            tally, counts = _tally(graphs, vertices, floor), self._counts
            outcome = walk(graphs, plan, known, stack, hits, tally, built, counts)
            if outcome >= 0:
                return built, counts[:outcome].view(np.int64).copy().view(COUNT)
            if outcome == DAMAGED:
                raise damaged_tree("an embedding pointer leads nowhere")
            if outcome == NEEDS_ROWS:
                self._lanes = _larger(self._lanes)
            elif outcome == NEEDS_BYTES:
                self._bytes = _larger(self._bytes)
            else:
                self._counts = _larger(self._counts)


def _hits(graphs: Adjacency, vertices: int) -> Hits:
    block = max(1, _HITS_PER_BLOCK // graphs.largest_degree)
    rows, slots, ends = np.empty((3, block * graphs.largest_degree), np.int32)
    least_kinds = np.empty(vertices + VECTOR_LANES, np.int64)
    return Hits(rows, slots, ends, least_kinds, np.empty(block, np.int32))


def _tally(graphs: Adjacency, vertices: int, floor: int) -> Tally:
    cells = 2 * vertices * len(graphs.kind_keys)
    return Tally(np.zeros(cells, CELL), np.empty(cells + 1, np.int64), max(floor, 1))


def _larger(buffer: np.ndarray) -> np.ndarray:
    if buffer.nbytes >= MAX_BUFFER_BYTES:
        raise LimitError(
            f"The embeddings of one pattern need over {MAX_BUFFER_BYTES >> 30} GB: the graphs are "
            "dense and have few labels. Lower --max-edges or --max-vertices."
        )
    return np.empty(min(4 * buffer.nbytes, MAX_BUFFER_BYTES) // buffer.itemsize, buffer.dtype)

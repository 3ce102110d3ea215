"""The buffers in which one thread walks plans. They grow on demand, and are used again."""

import threading

import numpy as np

from graphstore.errors import LimitError
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.mining.adjacency import Adjacency
from graphstore.mining.records import COUNT, PIECE, STEP, Pieces
from graphstore.mining.walk import CELL, NEEDS_BYTES, NEEDS_ROWS, SOURCE, Stack, Tally, walk

MAX_BUFFER_BYTES = 2 << 30


class Workspace(threading.local):
    def __init__(self) -> None:
        # The system commits a page only once it is written, so large buffers start cheap.
        self._words = np.empty(8 << 20, np.int64)
        self._bytes = np.empty(64 << 20, np.uint8)
        self._counts = np.empty(1 << 20, COUNT)

    def walk(
        self, graphs: Adjacency, plan: np.ndarray, known: Pieces, floor: int
    ) -> tuple[Pieces, np.ndarray]:
        """The arrays built, good until this thread's next walk, and the extensions counted."""
        while True:
            built = Pieces(self._bytes, np.empty(len(plan), PIECE))
            stack, tally = self._stack(plan), _tally(plan, len(graphs.kind_keys))
            outcome = walk(graphs, plan, known, floor, stack, tally, built, self._counts)
            if outcome >= 0:
                return built, self._counts[:outcome].view(np.int64).copy().view(COUNT)
            if outcome == NEEDS_ROWS:
                self._words = _larger(self._words)
            elif outcome == NEEDS_BYTES:
                self._bytes = _larger(self._bytes)
            else:
                self._counts = _larger(self._counts)

    def _stack(self, plan: np.ndarray) -> Stack:
        levels = int(plan["edges"].max()) + 1
        return Stack(
            words=self._words,
            maps=self._words.view(np.uint16),
            groups=np.empty(levels, np.int64),
            graphs=np.empty((levels, RANGE_SIZE), np.int64),
            starts=np.empty((levels, RANGE_SIZE + 1), np.int64),
            steps=np.empty(levels, STEP),
        )


def _tally(plan: np.ndarray, kinds: int) -> Tally:
    vertices = int(plan["vertices"].max())
    cells = 2 * vertices * kinds
    return Tally(
        cells=np.zeros(cells, CELL),
        touched=np.empty(cells + 1, np.int64),
        sources=np.empty(vertices, SOURCE),
        closings=np.empty(vertices, np.int64),
    )


def _larger(buffer: np.ndarray) -> np.ndarray:
    if buffer.nbytes >= MAX_BUFFER_BYTES:
        raise LimitError(
            f"The embeddings of one pattern need over {MAX_BUFFER_BYTES >> 30} GB: the graphs are "
            "dense and have few labels. Lower --max-edges or --max-vertices."
        )
    return np.empty(min(4 * buffer.nbytes, MAX_BUFFER_BYTES) // buffer.itemsize, buffer.dtype)

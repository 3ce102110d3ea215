"""Looking up one graph in many patterns' stored occurrences, with NumPy alone."""

from collections.abc import Sequence

import numpy as np

from graphstore.graphs.packed import RANGE_SIZE


def contain(stored: Sequence[bytes], position: int) -> np.ndarray:
    """For each array, whether it lists the graph at this position. Only its range is decoded."""
    index, wanted = divmod(position, RANGE_SIZE)
    pieces = [_piece(array, index) for array in stored]
    # A closing entry past every graph gives each search something to find.
    data = np.frombuffer(b"".join([*pieces, b"\xff\x7f"]), np.uint8).astype(np.int64)
    is_last = data < 0x80
    steps = (data & 0x7F) + is_last
    steps[1:] += ~is_last[:-1] * data[1:] * 0x7F  # a gap within a range takes at most two bytes
    reached = np.concatenate([[0], np.cumsum(steps)])
    bounds = np.cumsum([0, *map(len, pieces)])
    targets = reached[bounds[:-1]] + wanted + 1
    entries = reached[1:][is_last]
    found = entries[np.searchsorted(entries, targets)] == targets
    return np.asarray(found & (targets <= reached[bounds[1:]]))


def _piece(stored: bytes, index: int) -> bytes:
    start = end = 0
    for _ in range(index + 1):
        length, start = stored[end], end + 1
        if length >= 0x80:  # a piece has fewer than 2**14 bytes
            length, start = length & 0x7F | stored[start] << 7, start + 1
        end = start + length
    return stored[start:end]

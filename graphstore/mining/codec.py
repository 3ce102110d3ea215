"""Reading stored occurrences with NumPy alone, for commands that must start quickly."""

import numpy as np

from graphstore.graphs.packed import RANGE_SIZE


def decode_occurrences(stored: bytes) -> np.ndarray:
    """The positions in their dataset of the graphs that hold a pattern, in rising order."""
    data = np.frombuffer(stored, np.uint8)
    ends = np.flatnonzero(data < 0x80) + 1
    starts = np.concatenate([[0], ends[:-1]])
    shifts = 7 * (np.arange(len(data)) - np.repeat(starts, ends - starts))
    values = np.add.reduceat((data & 0x7F).astype(np.int64) << shifts, starts)
    ranges: list[np.ndarray] = []
    header = 0
    while header < len(values):
        following = int(np.searchsorted(starts, ends[header] + values[header]))
        gaps = values[header + 1 : following]
        ranges.append(len(ranges) * RANGE_SIZE + np.cumsum(gaps + 1) - 1)
        header = following
    return np.concatenate(ranges)

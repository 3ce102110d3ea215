"""Between workers' pieces (many nodes, one range) and the store's arrays (one node, all ranges).

A stored array is, for each range in turn, the length of its piece as a varint and then the piece.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graphstore.errors import StoreError
from graphstore.kernels.compiled import kernel
from graphstore.mining.records import PIECE, Pieces
from graphstore.mining.varint import read_varint, write_varint

_VARINT_STEPS = 1 << 7 * np.arange(1, 8)  # where a varint gains a byte


def damaged_tree(sign: str) -> StoreError:
    return StoreError(
        f"The store's tree of patterns is damaged: {sign}. See `graphstore check`, and restore "
        "the store from a backup."
    )


def compacted(pieces: Pieces) -> Pieces:
    """A copy that holds no byte outside the spans."""
    old = pieces.spans
    return _packed(pieces.data, (old["start"], old["middle"]), (old["middle"], old["end"]))


def join_pieces(ranges: Sequence[Pieces]) -> tuple[list[bytes], list[bytes]]:
    """The stored occurrences, and the stored pointers, of each node. No pointers are no bytes."""
    return _join(ranges, "middle", "end"), _join(ranges, "start", "middle")


def split_arrays(
    occurrences: Sequence[bytes], pointers: Sequence[bytes], ranges: int
) -> list[Pieces]:
    """The inverse of `join_pieces`. Every piece is made of whole varints."""
    arrays = [*pointers, *occurrences]
    data = np.frombuffer(bytearray().join(arrays), np.uint8)
    limits = np.cumsum([0, *map(len, arrays)])
    ends, nodes = limits[:-1].copy(), len(occurrences)
    starts = np.empty_like(ends)
    pieces = []
    for _ in range(ranges):
        if not _advance(data, starts, ends, limits[1:]):
            raise damaged_tree("an array is cut short")
        pieces.append(_packed(data, (starts[:nodes], ends[:nodes]), (starts[nodes:], ends[nodes:])))
    if (ends != limits[1:]).any():
        raise damaged_tree("an array is too long")
    return pieces


def _packed(
    data: np.ndarray,
    pointers: tuple[np.ndarray, np.ndarray],
    occurrences: tuple[np.ndarray, np.ndarray],
) -> Pieces:
    starts, ends = (
        np.stack(pair, axis=1).ravel() for pair in zip(pointers, occurrences, strict=True)
    )
    bounds = np.concatenate([[0], np.cumsum(ends - starts)])
    spans = np.empty(len(pointers[0]), PIECE)
    spans["start"], spans["middle"], spans["end"] = bounds[:-1:2], bounds[1::2], bounds[2::2]
    packed = np.empty(bounds[-1], np.uint8)
    _copy(data, starts, ends, packed, bounds, False)
    return Pieces(packed, spans)


def _join(ranges: Sequence[Pieces], first: str, last: str) -> list[bytes]:
    lengths = np.array([piece.spans[last] - piece.spans[first] for piece in ranges])
    sizes = lengths + 1 + np.searchsorted(_VARINT_STEPS, lengths, side="right")
    bounds = np.concatenate([[0], np.cumsum(sizes.sum(axis=0))])
    joined, positions = np.empty(bounds[-1], np.uint8), bounds[:-1].copy()
    for piece, size in zip(ranges, sizes, strict=True):
        _copy(
            piece.data, piece.spans[first].copy(), piece.spans[last].copy(), joined, positions, True
        )
        positions += size
    data, count = joined.tobytes(), len(ranges)
    return [data[a:b] if b - a > count else b"" for a, b in pairwise(bounds.tolist())]


@kernel
def _copy(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    out: np.ndarray,
    positions: np.ndarray,
    with_length: bool,
) -> None:
    for index in range(len(starts)):
        position, source = positions[index], data[starts[index] : ends[index]]
        if with_length:
            position = write_varint(out, position, len(source))
        target = out[position:]
        for offset in range(len(source)):
            target[offset] = source[offset]


@kernel
def _advance(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, limits: np.ndarray) -> bool:
    """Move each array's span on to its next piece. False if one does not end with a varint."""
    for index in range(len(ends)):
        length, starts[index] = 0, ends[index]
        if ends[index] < limits[index]:
            if data[limits[index] - 1] >= 0x80:
                return False
            length, starts[index] = read_varint(data, ends[index])
        ends[index] = starts[index] + length
        if not 0 <= length <= limits[index] - starts[index]:
            return False
        if length and data[ends[index] - 1] >= 0x80:
            return False
    return True

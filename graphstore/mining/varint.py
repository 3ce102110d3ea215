"""Unsigned integers in 7-bit groups, lowest first; a set top bit means that more follow."""

import numpy as np

from graphstore.kernels.compiled import helper

_LAST_SHIFT = 35  # no value has over 42 bits, and a damaged one must not overflow a sum


@helper
def write_varint(data: np.ndarray, position: int, value: int) -> int:
    """Return the position after the value."""
    while value >= 0x80:
        data[position] = (value & 0x7F) | 0x80
        value >>= 7
        position += 1
    data[position] = value
    return position + 1


@helper
def read_varint(data: np.ndarray, position: int) -> tuple[int, int]:
    """Return the value and the position after it."""
    value = np.int64(data[position])
    if value < 0x80:
        return value, position + 1  # type: ignore[return-value]
    value &= 0x7F
    shift = 7
    while data[position] >= 0x80:
        position += 1
        value |= np.int64(data[position] & 0x7F) << min(shift, _LAST_SHIFT)
        shift += 7
    return value, position + 1  # type: ignore[return-value]


@helper
def read_gap(data: np.ndarray, position: int) -> tuple[int, int]:
    """`read_varint` for a gap between graphs of one range, which has at most two bytes.

    It does not branch: a rare pattern's gaps have one byte or two at random.
    """
    low = np.int64(data[position])
    more = low >> 7
    high = np.int64(data[position + more]) & -more
    return low & 0x7F | high << 7, position + 1 + more  # type: ignore[return-value]

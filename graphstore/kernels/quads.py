"""Adding rows of 64-bit numbers four at a time. Each column's sum is the one that a loop gives."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

QUAD = 4


def zero_quads(rows: int, columns: int, dtype: type) -> np.ndarray:
    """A matrix with at least these columns, in which no quad lies across two cache lines."""
    width = padded_width(columns)
    spare: np.ndarray = np.zeros(rows * width + QUAD, dtype)
    first = -(spare.ctypes.data // spare.itemsize) % QUAD
    return spare[first : first + rows * width].reshape(rows, width)


def as_quads(matrix: np.ndarray, dtype: type) -> np.ndarray:
    rows, columns = matrix.shape
    copy = zero_quads(rows, columns, dtype)
    copy[:, :columns] = matrix
    return copy


def padded_width(columns: int) -> int:
    return -(-columns // QUAD) * QUAD


def _add_quad(_: Any, sums: Any, target: Any, values: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        quad = ir.VectorType(context.get_value_type(sums.dtype), QUAD).as_pointer()
        total, term = (
            builder.bitcast(builder.gep(pointer, [index]), quad)
            for pointer, index in (arguments[:2], arguments[2:])
        )
        add = builder.fadd if sums.dtype == types.float64 else builder.add
        added = add(builder.load(total, align=8), builder.load(term, align=8))
        builder.store(added, total, align=8)
        return context.get_dummy_value()

    return types.none(sums, types.int64, sums, types.int64), generate


# (sums, target, values, source): add a quad to a quad. Both arrays are `unchecked`.
add_quad = cast(Callable[[np.ndarray, int, np.ndarray, int], None], intrinsic(_add_quad))

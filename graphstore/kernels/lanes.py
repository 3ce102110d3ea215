"""Machine operations for which Numba has no word. LLVM gives each processor its own best code.

A lane is a 16-bit entry of an array. Nothing here checks a bound.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

VECTOR_LANES = 16

_LANE, _WORD = ir.IntType(16), ir.IntType(64)
_VECTOR = ir.VectorType(_LANE, VECTOR_LANES)


def _vector_at(builder: Any, lanes: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(lanes, [index]), _VECTOR.as_pointer())


def _unchecked(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return (types.CPointer(array.dtype)(array), generate) if array.layout == "C" else None


def _copy_lanes(_: Any, lanes: Any, source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        old, new = (_vector_at(builder, arguments[0], index) for index in arguments[1:])
        builder.store(builder.load(old, align=2), new, align=2)
        return context.get_dummy_value()

    return types.none(lanes, types.int64, types.int64), generate


def _first_equal(_: Any, lanes: Any, start: Any, value: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        wanted = _VECTOR(None)
        for lane in range(VECTOR_LANES):
            wanted = builder.insert_element(wanted, arguments[2], _WORD(lane))
        found = builder.load(_vector_at(builder, *arguments[:2]), align=2)
        equal = builder.bitcast(builder.icmp_unsigned("==", found, wanted), _LANE)
        return builder.zext(builder.cttz(equal, ir.IntType(1)(0)), _WORD)

    return types.int64(lanes, types.int64, types.uint16), generate


# An array as a bare pointer, which spares each access the test for a negative index.
unchecked = cast(Callable[[np.ndarray], np.ndarray], intrinsic(_unchecked))
# (lanes, source, target): copy VECTOR_LANES lanes.
copy_lanes = cast(Callable[[np.ndarray, int, int], None], intrinsic(_copy_lanes))
# (lanes, start, value): which of VECTOR_LANES lanes is the first to hold it, else their number.
first_equal = cast(Callable[[np.ndarray, int, int], int], intrinsic(_first_equal))

"""The one way in which kernels are compiled.

Numba's cache does not notice a change to a callee in another file. Kernels that call each other
therefore share a file; the exception is `varint`, which is the stored format and cannot change.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so Numba's reference counting (_nrt) can be off: with it, each call
# that passes arrays costs atomic operations on which the threads contend.
_OPTIONS = {"cache": True, "nogil": True, "_nrt": False, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It fills arrays that its caller allocated."""
    return cast(Function, njit(no_cfunc_wrapper=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = _OPTIONS | {"cache": False, "forceinline": True}
    return cast(Function, njit(no_cfunc_wrapper=True, no_cpython_wrapper=True, **options)(function))

"""The one way in which kernels are compiled.

Numba's cache does not notice a change to a callee in another file. Kernels that call each other
therefore share a file; the exception is `varint`, which is the stored format and cannot change.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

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


class _CompileNotice(event.Listener):
    """Numba sends this event only for a kernel that is not in its cache."""

    given = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("graphstore.")
        if ours and not self.given:
            self.given = True
            logging.getLogger("graphstore").warning("Compiling the miner, once for this install.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())

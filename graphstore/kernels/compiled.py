"""The one way in which kernels are compiled and cached."""

import hashlib
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a helper once more for each literal that a caller's counter starts from.
ZERO = cast(int, np.int64(0))

# Kernels never allocate, so Numba's reference counting (_nrt) can be off: with it, each call
# that passes arrays costs atomic operations on which the threads contend.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It fills arrays that its caller allocated."""
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _KernelCache(FunctionCache):
    """What `cache=True` gives, but it notices changed helpers in other files, and loads faster."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = _digest(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import all its compiler, and SciPy, which a cached kernel can spare."""
        loaded = None
        with self._guard_against_spurious_io_errors():
            loaded = self._load_overload(sig, target_context)
        if loaded is None:
            _announce_compiling()
        return loaded

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), self._sources)


@cache
def _digest(module: str) -> str:
    """Of a module's source, and of those that it imports from, in its package or in this one."""
    names = vars(sys.modules[module])
    homes = {getattr(value, "__module__", None) or "" for value in names.values()}
    digest = hashlib.sha256(Path(names["__file__"]).read_bytes())
    for home in sorted(homes - {module}):
        if home.rpartition(".")[0] in (__package__, names["__package__"]):
            digest.update(_digest(home).encode())
    return digest.hexdigest()


@cache
def _announce_compiling() -> None:
    logging.getLogger("graphstore").warning("Compiling the miner, once for this install.")

"""Compiling kernels with numba, and timing work without the compilation."""

import time
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use and cache on disk.

    The cache notices edits to the function's own file only, so a kernel must not call a kernel
    from another file. Ctrl-C waits for a kernel to return, so each call must be short.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder for the cache can be written
        return numba.njit(**options)(function)


class _CompilerTime(event.TimingListener):
    """All the time that this process has spent on compiling kernels or loading them."""

    @property
    def seconds(self) -> float:
        return self.duration if self.done else 0.0


_compiler = _CompilerTime()
event.register("numba:compiler_lock", _compiler)


def clock() -> float:
    """Seconds on a wall clock that stands still while numba compiles."""
    return time.perf_counter() - _compiler.seconds

"""Compiling kernels with numba, and timing work without the compilation."""

import pickle
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching, event, serialize
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from mqsrun import progress

# For a small function that kernels call very often. A call would copy every field of its tuples.
inlined = register_jitable(forceinline=True)


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    """Like `numba.njit(cache=True)`, but safe against Ctrl-C and a full or damaged cache.

    The cache notices edits to the function's own file only, so delete it after an edit to
    `cover/bits.py` or `learners/pcg.py`, the only other files that kernels call into. Ctrl-C waits
    for a kernel to return, so each call must be short.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    settings = {"nopython": True, "nogil": True, "error_model": "numpy", **options}
    compiled: Any = _Kernel(function, locals={}, targetoptions=settings)
    with suppress(RuntimeError):  # no folder for the cache can be written
        compiled._cache = _OptionalCache(function)
    return compiled


def in_place_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that creates and returns no array, so that numba need not count references.

    The counting is an atomic operation for every slice and every array passed to a function.
    """
    return kernel(function, _nrt=False)


class _Kernel(CPUDispatcher):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except SystemError as error:
            # Signal handlers run while numba converts the result, and it wraps what they raise.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    def compile(self, signature: Any) -> Any:
        with progress.step("Preparing compiled code, which is slow only the first time"):
            return super().compile(signature)


class _Checksummed(caching.CompileResultCacheImpl):
    """zlib's checksum finds damaged machine code, which would crash the process if it ran."""

    def reduce(self, result: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(result)), level=1)

    def rebuild(self, context: Any, payload: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(payload)))


class _OptionalCache(caching.FunctionCache):
    """The cache only saves time. If it cannot be read or written, the kernel is compiled again."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # it reads the index first, which may still be damaged
            super().save_overload(signature, result)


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

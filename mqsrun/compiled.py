"""Compiling kernels with numba, and timing work without the compilation."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable, typeof_impl

from mqsrun import progress

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# For a function that only kernels call. It needs no entry from Python, which is slow to compile.
subroutine = register_jitable(**_OPTIONS)
# For a small one that they call very often. A call would copy every field of its tuples.
inlined = register_jitable(forceinline=True, **_OPTIONS)


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    """`numba.njit(cache=True)`, but safe against Ctrl-C and a cache that cannot be used.

    The cache notices edits to the function's own file only, so delete it after an edit to
    `cover/bits.py` or `learners/pcg.py`, the only other files that kernels call into. Ctrl-C waits
    for a kernel to return, so each call must be short. A kernel must raise no error of its own,
    because an error is blamed on the cache, and the call is then made again.
    """
    return _Kernel(function, {"nogil": True, **_OPTIONS, **options})


def in_place_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that creates and returns no array, so that numba need not count references.

    The counting is an atomic operation for every slice and every array passed to a function.
    No public option turns it off, so `pyproject.toml` caps numba's version.
    """
    return kernel(function, _nrt=False)


class _Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self.dispatcher = self._jit(cache=True)
        _kernels.append(self)

    def __call__(self, *args: Any) -> Any:
        try:
            return self._run(args)
        except MemoryError:
            raise
        except Exception as error:  # a damaged pickle can raise anything
            for each in _kernels:  # the fault may be in the cache of a kernel that this one calls
                each._start_afresh(cache=not isinstance(error, OSError))
            return self._run(args)

    def _run(self, args: tuple) -> Any:
        try:
            return self.dispatcher(*args)
        except SystemError as error:
            # Signal handlers run while numba converts the result, and it wraps what they raise.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    def _jit(self, cache: bool) -> Any:
        try:
            return numba.njit(cache=cache, **self._options)(self._function)
        except RuntimeError:  # no folder for the cache can be written
            return numba.njit(**self._options)(self._function)

    def _start_afresh(self, cache: bool) -> None:
        self.dispatcher = self._jit(cache)
        self.dispatcher.recompile()  # nothing is compiled yet, so this only empties the cache


_kernels: list[_Kernel] = []
# So that one kernel can call another.
typeof_impl.register(_Kernel, lambda kernel, _: numba.typeof(kernel.dispatcher))


class _Compiler(event.Listener):
    """Names the step while numba compiles kernels or loads them, and adds up that time."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._open: list[tuple[float, str]] = []  # compilations nest

    def on_start(self, _: event.Event) -> None:
        self._open.append((time.perf_counter(), progress.latest()))
        progress.update("Preparing compiled code, which is slow only the first time")

    def on_end(self, _: event.Event) -> None:
        start, activity = self._open.pop()
        progress.update(activity)
        if not self._open:
            self.seconds += time.perf_counter() - start


_compiler = _Compiler()
event.register("numba:compiler_lock", _compiler)


def clock() -> float:
    """Seconds on a wall clock that stands still while numba compiles."""
    return time.perf_counter() - _compiler.seconds


@contextmanager
def untimed() -> Iterator[None]:
    """`clock` stands still within the block too, as for a slow import in the middle of a job."""
    start = clock()
    yield
    _compiler.seconds += clock() - start

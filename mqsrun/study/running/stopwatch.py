"""Timing a run and limiting its time, both without the warm-up of the process.

A worker's first run imports libraries and compiles kernels that later runs find ready. So the
stopwatch stands still during an import, and while numba compiles.
"""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import IO, Any

import numpy as np
from numba.core import event


class Stopwatch(event.Listener, MetaPathFinder):
    """With a limit, it writes to `alarm` and ends the process when the time is up.

    That is done by faulthandler, whose thread acts even while a learner is stuck in C code.
    """

    def __init__(self, limit: float | None = None, alarm: IO[bytes] | None = None) -> None:
        self._limit, self._alarm = limit, alarm
        self._thread = threading.get_ident()
        self._pauses = 1  # they nest, as imports do
        self._counted = self._since = np.zeros(2)

    @property
    def times(self) -> np.ndarray:
        """The seconds on the clock, and those of the processor."""
        return self._counted + (0 if self._pauses else _now() - self._since)

    @contextmanager
    def running(self) -> Iterator[None]:
        sys.meta_path.insert(0, self)
        self._add_pauses(-1)
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            self._add_pauses(1)
            sys.meta_path.remove(self)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """What the other finders find, with a loader that pauses. Nested imports need none."""
        if self._pauses or threading.get_ident() != self._thread:
            return None
        with self.paused():
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(fullname, path, target) for f in finders)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _PausingLoader(spec, self)  # type: ignore[assignment]
        return spec

    def on_start(self, _: event.Event) -> None:
        self._add_pauses(1)

    def on_end(self, _: event.Event) -> None:
        self._add_pauses(-1)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._add_pauses(1)
        try:
            yield
        finally:
            self._add_pauses(-1)

    def _add_pauses(self, count: int) -> None:
        if threading.get_ident() != self._thread:
            return
        self._counted, self._since = self.times, _now()
        self._pauses += count
        if self._limit and self._alarm:
            faulthandler.cancel_dump_traceback_later()
            if not self._pauses:
                left = max(self._limit - self._counted[0], 1e-3)
                faulthandler.dump_traceback_later(left, exit=True, file=self._alarm)


def _now() -> np.ndarray:
    """The processor's time covers all threads, and the started programs that have ended."""
    usage = os.times()
    children = usage.children_user + usage.children_system
    return np.array([time.perf_counter(), time.process_time() + children])


class _PausingLoader:
    """Stands in for a module's loader until the module's code runs."""

    def __init__(self, spec: ModuleSpec, stopwatch: Stopwatch) -> None:
        self._spec, self._stopwatch = spec, stopwatch
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        with self._stopwatch.paused():  # a compiled module is loaded here
            return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        with self._stopwatch.paused():
            self._loader.exec_module(module)

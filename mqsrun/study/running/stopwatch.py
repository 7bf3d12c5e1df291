"""Timing a run and limiting its time, both without the warm-up of the process.

A worker's first run imports libraries and compiles kernels that later runs find ready. So the
stopwatch stands still during an import, and while numba compiles.
"""

import faulthandler
import importlib
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numba.core import event

# Every kind of import goes through its `_find_and_load`. No public hook sees an import's end.
_IMPORTS: Any = importlib.import_module("importlib._bootstrap")


class Stopwatch(event.Listener):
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
        load = _IMPORTS._find_and_load
        _IMPORTS._find_and_load = self._paused()(load)
        self._add_pauses(-1)
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            self._add_pauses(1)
            _IMPORTS._find_and_load = load

    def on_start(self, _: event.Event) -> None:
        self._add_pauses(1)

    def on_end(self, _: event.Event) -> None:
        self._add_pauses(-1)

    @contextmanager
    def _paused(self) -> Iterator[None]:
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

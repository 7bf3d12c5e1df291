"""Timing a run and limiting its time, both without the warm-up of the process.

A worker's first run imports libraries and compiles kernels that later runs find ready. So the
stopwatch stands still during an import, and while numba compiles.
"""

import builtins
import faulthandler
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from numba.core import event

TIMEOUT_MARK = b"Timeout"  # how faulthandler's report begins


class Stopwatch(event.Listener):
    """With a limit, it writes to `alarm` and ends the process when the time is up.

    That is done by faulthandler, whose thread acts even while a learner is stuck in C code.
    """

    def __init__(self, limit: float | None = None, alarm: IO[bytes] | None = None) -> None:
        self._limit, self._alarm = limit, alarm
        self._thread = threading.get_ident()
        self._pauses = 1  # they nest, as imports do
        self._counted = self._since = 0.0

    @property
    def seconds(self) -> float:
        return self._counted + (0 if self._pauses else time.perf_counter() - self._since)

    @contextmanager
    def running(self) -> Iterator[None]:
        plain_import = builtins.__import__

        def paused_import(name: str, *args: Any, **options: Any) -> Any:
            if name in sys.modules:
                return plain_import(name, *args, **options)
            self._pause()
            try:
                return plain_import(name, *args, **options)
            finally:
                self._resume()

        builtins.__import__ = paused_import
        self._resume()
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            self._pause()
            builtins.__import__ = plain_import

    def on_start(self, _: event.Event) -> None:
        self._pause()

    def on_end(self, _: event.Event) -> None:
        self._resume()

    def _pause(self) -> None:
        if threading.get_ident() != self._thread:
            return
        self._counted = self.seconds
        self._pauses += 1
        if self._pauses == 1 and self._limit and self._alarm:
            faulthandler.cancel_dump_traceback_later()

    def _resume(self) -> None:
        if threading.get_ident() != self._thread:
            return
        self._pauses -= 1
        self._since = time.perf_counter()
        if self._pauses == 0 and self._limit and self._alarm:
            left = max(self._limit - self._counted, 1e-3)
            faulthandler.dump_traceback_later(left, exit=True, file=self._alarm)

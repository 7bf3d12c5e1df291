"""Ending a study in good order when it is told to stop."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that the workers are stopped on the way out."""
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    numbers = [signal.SIGTERM]
    # Under `nohup` it is ignored, and must stay so.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        numbers.append(signal.SIGHUP)
    previous = [signal.signal(n, lambda number, _: sys.exit(128 + number)) for n in numbers]
    usual_hook = sys.unraisablehook

    def signal_again(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a callback, as while numba compiles."""
        error = lost.exc_value
        if isinstance(error, SystemExit) and error.code in [128 + n for n in numbers]:
            threading.Timer(0.05, os.kill, (os.getpid(), int(error.code) - 128)).start()
        else:
            usual_hook(lost)

    sys.unraisablehook = signal_again
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

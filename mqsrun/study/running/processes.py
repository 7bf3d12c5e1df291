"""Starting and ending the workers' processes. This module imports no library, so it loads at once.

They are plain subprocesses with pipes of their own, as no pool survives what learners do. loky and
concurrent.futures fail all work when one worker dies. pebble 5.2 waits for ever for a task that
calls exit(0), or that crashes before its start is noted, and stops if an idle worker dies.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any, NamedTuple

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from mqsrun.study.running.serve import serve; serve(int(sys.argv[1]))"
)
_TIMEOUT_MARK = b"T"  # a `Stopwatch` reports through faulthandler, which begins with "Timeout"


class Died(NamedTuple):
    cause: str


class Workers:
    """As many processes as there are threads that call `work`. They start on demand."""

    def __init__(self) -> None:
        self._idle: list[Popen] = []
        self._data_keys: dict[Popen, str] = {}  # for each process, that of the data which it has
        self._is_closed = False
        self._lock = threading.Lock()

    def start_one(self) -> None:
        process = Popen(
            [sys.executable, "-c", _START, str(os.getpid()), *sys.path],
            stdin=PIPE,
            stdout=PIPE,
            env=dict.fromkeys(_THREAD_COUNTS, "1") | dict(os.environ),
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops its workers
        )
        self._data_keys[process] = ""
        self._idle.append(process)

    def work(self, data: Any, batch: Sequence[Any]) -> list[Any] | Died:
        """The outcome of each task. If they are too few, the next task has run out of time."""
        with self._lock:
            if self._is_closed:
                return Died("the study has ended")
            if not self._idle:
                self.start_one()
            process: Any = self._idle.pop()
            is_known, self._data_keys[process] = self._data_keys[process] == data.key, data.key
        outcomes: list[Any] = []
        try:
            pickle.dump((None if is_known else data, batch), process.stdin)
            process.stdin.flush()
            for _ in batch:
                if process.stdout.peek(1).startswith(_TIMEOUT_MARK):
                    self._stop(process)
                    return outcomes
                outcomes.append(pickle.load(process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(TimeoutExpired):
                process.wait(timeout=1)  # let it end in its own way
            self._stop(process)
            code = process.returncode
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return Died(f"the worker died ({how})")
        self._idle.append(process)
        return outcomes

    def close(self) -> None:
        """Make any `work` end at once, and start no process again."""
        with self._lock:
            self._is_closed = True
        for process in list(self._data_keys):
            self._stop(process)

    def _stop(self, process: Popen) -> None:
        """With any program that a learner has started, such as a solver."""
        with suppress(OSError), process:  # this closes the pipes, and waits
            process.terminate()  # it is the worker's guard, which ends the worker's descendants too
            with suppress(TimeoutExpired):
                process.wait(timeout=5)
            if sys.platform != "win32":
                os.killpg(process.pid, signal.SIGKILL)
        self._data_keys.pop(process, None)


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

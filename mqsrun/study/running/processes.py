"""The workers' processes, from both ends. This module imports no library, so it loads at once.

They are plain subprocesses with pipes of their own, as no pool survives what learners do. loky and
concurrent.futures fail all work when one worker dies. pebble 5.2 waits for ever for a task that
calls exit(0), or that crashes before its start is noted, and stops if an idle worker dies.
"""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any, NamedTuple

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from mqsrun.study.running.processes import serve; serve(int(sys.argv[1]))"
)
_TIMEOUT_MARK = b"T"  # a `Stopwatch` reports through faulthandler, which begins with "Timeout"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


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


def serve(parent: int) -> None:
    """The main loop of a worker: read a batch, and answer each of its tasks."""
    if sys.platform != "win32":
        _fork_under_guard(parent)
    # The pipes are ours alone: what a learner prints goes to standard error.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", 2**16)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform != "win32":  # a forked child that held this pipe would hide our death
        os.register_at_fork(after_in_child=lambda: os.dup2(null, replies.fileno()))

    gc.set_threshold(100_000)  # by default, the collector scans the libraries far too often

    # Imported only now that the pipes are safe, as a library may print when it is imported.
    from mqsrun.study.running.worker import attempt

    with suppress(EOFError, BrokenPipeError):
        while True:
            sent, batch = pickle.load(requests)
            if sent is not None:
                data = sent
            for task in batch:
                pickle.dump(attempt(data, task, alarm=replies), replies)
                if task.cell.time_limit or task is batch[-1]:  # each flush wakes the parent
                    replies.flush()


def _fork_under_guard(parent: int) -> None:
    """Return in a new process, the worker. This one stays to end all that the worker starts.

    A worker cannot do that itself: it may be killed outright, or be stuck in a learner's C code.
    """
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans come to us, even from sessions of their own
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # until there is a handler
    if worker := os.fork():
        signal.signal(signal.SIGTERM, lambda *_: os.kill(worker, signal.SIGKILL))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    if not worker:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        return

    def watch() -> None:  # a parent that is killed outright cannot tell us
        while os.getppid() == parent:
            time.sleep(0.25)
        os.kill(worker, signal.SIGKILL)

    os.closerange(0, 2)  # the pipes must end with the worker
    threading.Thread(target=watch, daemon=True).start()
    while (ended := os.wait())[0] != worker:
        pass
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _kill_descendants()
    if os.getppid() != parent:
        os.killpg(0, signal.SIGKILL)
    # The parent reads the cause of the worker's end from ours.
    if (code := os.waitstatus_to_exitcode(ended[1])) < 0:
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


def _kill_descendants() -> None:
    """On Linux, a generation at a time. Elsewhere only the process group can be ended."""
    listing = Path(f"/proc/self/task/{os.getpid()}/children")
    with suppress(OSError):
        while children := list(map(int, listing.read_text().split())):
            for child in children:
                os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)

"""Worker processes on this machine.

Each has a pipe of its own, since a pool would lose the work of all when one of them dies. They are
loky's processes, which unlike Python's do not run the caller's script again.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from typing import Any

from joblib.externals.loky.backend.process import LokyProcess

from mqsrun.study.backends import Died
from mqsrun.study.signals import handling

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class LocalBackend:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._processes: dict[Any, LokyProcess] = {}  # by their pipes
        self._tickets: dict[Any, Any] = {}  # of the busy ones

    def capacity(self) -> int:
        return self._jobs

    def submit(self, ticket: Any, function: Callable[..., Any], shared: Any, *args: Any) -> None:
        idle = (pipe for pipe in self._processes if pipe not in self._tickets)
        pipe = next(idle, None) or self._start()
        self._tickets[pipe] = ticket
        with suppress(ConnectionError):  # the worker is dead, as `wait` will find
            pipe.send((function, shared, *args))

    def wait(self) -> tuple[Any, Any]:
        pipe: Any = wait(list(self._tickets))[0]
        ticket = self._tickets.pop(pipe)
        try:
            return ticket, pipe.recv()
        except (EOFError, OSError):
            self._processes[pipe].join(timeout=1)  # let it end in its own way
            return ticket, Died(_cause(self._stop(pipe)))

    def close(self) -> None:
        for pipe in list(self._processes):
            self._stop(pipe)

    def _start(self) -> Any:
        ours, theirs = Pipe()
        threads = {name: os.environ.get(name, "1") for name in _THREAD_COUNTS}
        process = LokyProcess(target=_serve, args=(theirs, os.getpid()), env=threads)
        # Ctrl-C goes to the workers too. They inherit deafness to it, and the parent stops them.
        with theirs, handling(signal.SIGINT, signal.SIG_IGN):
            process.start()
            self._processes[ours] = process
        return ours

    def _stop(self, pipe: Any) -> int:
        process = self._processes.pop(pipe)
        if process.is_alive():  # a learner may have made it deaf to a gentler signal
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        process.join()
        pipe.close()
        return process.exitcode


def _cause(exit_code: int) -> str:
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return f"the worker died ({how})"


def _serve(pipe: Connection, parent: int) -> None:
    os.dup2(2, 1)  # what a learner prints must not mix with the results
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            function, *args = pipe.recv()
            pipe.send(function(*args))


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)

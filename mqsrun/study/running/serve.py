"""The main loop of a worker process: read a batch, answer each of its tasks."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def serve(parent: int) -> None:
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

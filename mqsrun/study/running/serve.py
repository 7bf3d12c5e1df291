"""The main loop of a worker process: read a batch, answer each of its jobs."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress

_PR_SET_PDEATHSIG = 1


def serve(parent: int) -> None:
    _end_with(parent)
    # The pipes are ours alone: what a learner prints goes to standard error.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform != "win32":  # a forked child that held this pipe would hide our death
        os.register_at_fork(after_in_child=lambda: os.dup2(null, replies.fileno()))

    gc.set_threshold(100_000)  # by default, the libraries' objects are searched far too often

    # Only now, as a library may print when it is imported.
    from mqsrun.study.running.stopwatch import Stopwatch
    from mqsrun.study.running.worker import attempt

    with suppress(EOFError, BrokenPipeError):
        while True:
            sent, batch = pickle.load(requests)
            if sent is not None:
                data = sent
            for job in batch.jobs:
                stopwatch = Stopwatch(batch.time_limit, alarm=replies)
                pickle.dump(attempt(data, batch.spec, job, stopwatch), replies)
                replies.flush()


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    if sys.platform == "linux":  # the kernel acts even while a learner holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if sys.platform != "win32":  # there, a launcher may stand between us and the parent
        threading.Thread(target=watch, daemon=True).start()

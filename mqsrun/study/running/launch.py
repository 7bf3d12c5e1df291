"""Starting and ending a worker's process. This module imports no library, so it loads at once."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from mqsrun.study.running.serve import serve; serve(int(sys.argv[1]))"
)

_waiting: list[subprocess.Popen] = []


@contextmanager
def started_early(is_wanted: bool) -> Iterator[Callable[[], None]]:
    """Let a worker import its libraries while the study is still being planned.

    This gives a function that starts one more.
    """

    def start_one() -> None:
        if is_wanted:
            _waiting.append(_new())

    try:
        start_one()
        yield start_one
    finally:
        while _waiting:
            with suppress(OSError), _waiting.pop() as unused:  # this closes the pipes, and waits
                kill(unused)


def start() -> subprocess.Popen:
    try:
        return _waiting.pop()
    except IndexError:
        return _new()


def _new() -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-c", _START, str(os.getpid()), *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=dict.fromkeys(_THREAD_COUNTS, "1") | dict(os.environ),
        start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops its workers
    )


def kill(process: subprocess.Popen) -> None:
    """With any program that a learner has started, such as a solver."""
    if sys.platform == "win32":
        process.kill()
        return
    process.terminate()  # it is the worker's guard, which ends the worker and its descendants
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout=5)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)

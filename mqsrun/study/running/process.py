"""A worker process, as its parent sees it.

Each has pipes of its own, since a pool would lose the work of all when one of them dies. It is a
plain subprocess: multiprocessing would run the caller's script again, and cannot start a process
from a dask worker.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.results.store import Outcome
from mqsrun.study.running.jobs import BatchResult, Died, JobBatch, JobResult
from mqsrun.study.running.stopwatch import TIMEOUT_MARK

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from mqsrun.study.running.serve import serve; serve(int(sys.argv[1]))"
)


class WorkerProcess:
    """It is started when it is first needed, and again after a death or a time-out."""

    def __init__(self) -> None:
        self._process: subprocess.Popen | None = None
        self._data_key: str | None = None  # of the data that the process has
        self._is_closed = False
        self._lock = threading.Lock()  # `kill` comes from another thread than `work`

    def work(self, data: StudyData, batch: JobBatch) -> BatchResult | Died:
        with self._lock:
            if self._is_closed:
                return Died("the study has ended")
            process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        results = []
        try:
            pickle.dump((None if data.key == self._data_key else data, batch), process.stdin)
            process.stdin.flush()
            self._data_key = data.key
            for _ in batch.jobs:
                if process.stdout.peek(1)[:1] == TIMEOUT_MARK[:1]:  # type: ignore[attr-defined]
                    assert batch.time_limit
                    self._stop()
                    timeout = Outcome(limit_hit=batch.time_limit)
                    results.append(JobResult(timeout, [], batch.time_limit))
                    break
                results.append(pickle.load(process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=1)  # let it end in its own way
            self._stop()
            return Died(_cause(process.returncode))
        return BatchResult.of(results)

    def kill(self) -> None:
        """Make any `work` return at once, and start no process again."""
        with self._lock:
            self._is_closed = True
            if self._process:
                _kill(self._process)

    def close(self) -> None:
        self.kill()
        self._stop()

    def _stop(self) -> None:
        with self._lock:
            process, self._process, self._data_key = self._process, None, None
        if process:
            with suppress(OSError), process:  # this closes the pipes, and waits
                _kill(process)


def _start() -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-c", _START, str(os.getpid()), *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=dict.fromkeys(_THREAD_COUNTS, "1") | dict(os.environ),
        start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops its workers
    )


def _kill(process: subprocess.Popen) -> None:
    """With any program that a learner has started, such as a solver."""
    if sys.platform == "win32":
        process.kill()
        return
    process.terminate()  # it is the worker's guard, which ends the worker and its descendants
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout=5)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _cause(exit_code: int) -> str:
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return f"the worker died ({how})"

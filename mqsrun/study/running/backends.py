"""Where tasks are done: in this process, in processes on this machine, or on a dask cluster."""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import LifoQueue
from typing import Any, Protocol

from mqsrun.errors import InputError, InputWarning
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.results.store import Outcome
from mqsrun.study.running.jobs import BatchResult, Died, JobBatch, JobResult
from mqsrun.study.running.stopwatch import TIMEOUT_MARK, Stopwatch
from mqsrun.study.running.worker import do

Ended = tuple[Any, BatchResult | Died]  # a batch's ticket, and how it ended


class Backend(Protocol):
    def capacity(self) -> int:
        """How many batches should be under way at once."""

    def submit(self, ticket: Any, data: StudyData, batch: JobBatch) -> None: ...

    def wait(self, seconds: float) -> Ended | None:
        """The next batch to end; None if none does in that time."""

    def close(self) -> None:
        """Give up whatever is under way."""


class DebugBackend:
    """A learner's exception is not caught, so it ends the study with its traceback."""

    def capacity(self) -> int:
        return 1

    def submit(self, ticket: Any, data: StudyData, batch: JobBatch) -> None:
        with temporary_imports():
            results = [do(data, batch.spec, job, Stopwatch()) for job in batch.jobs]
        self._ended: Ended = ticket, BatchResult.of(results)

    def wait(self, seconds: float) -> Ended | None:
        return self._ended

    def close(self) -> None:
        pass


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


class LocalBackend:
    def __init__(self, jobs: int) -> None:
        self._workers = [WorkerProcess() for _ in range(jobs)]
        self._idle: LifoQueue[WorkerProcess] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(jobs)
        self._tickets: dict[Future, Any] = {}

    def capacity(self) -> int:
        return len(self._workers) + 1  # so that no worker waits while a result is stored

    def submit(self, ticket: Any, data: StudyData, batch: JobBatch) -> None:
        self._tickets[self._threads.submit(self._work, data, batch)] = ticket

    def wait(self, seconds: float) -> Ended | None:
        for future in wait(self._tickets, seconds, FIRST_COMPLETED).done:
            return self._tickets.pop(future), future.result()
        return None

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

    def _work(self, data: StudyData, batch: JobBatch) -> BatchResult | Died:
        worker = self._idle.get()
        try:
            return worker.work(data, batch)
        finally:
            self._idle.put(worker)


_LEAST_CAPACITY = 8  # an adaptive cluster grows only if it sees work waiting
_PATIENCE_SECONDS = 10

_processes: dict[tuple[str, int], WorkerProcess] = {}  # in a dask worker, by study and thread


class ClusterBackend:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs dask: pip install 'mqsrun[cluster]'") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we say it ourselves
        self._address = address
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{address}: no dask scheduler answers there: {error}") from error
        self._shared: dict[Any, Any] = {}
        self._tickets: dict[Any, Any] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._warn_at = time.monotonic() + _PATIENCE_SECONDS  # if there are no workers by then

    def capacity(self) -> int:
        return max(2 * self._threads(), _LEAST_CAPACITY)  # the second hides the round trip

    def submit(self, ticket: Any, data: StudyData, batch: JobBatch) -> None:
        self._check_scheduler()
        if data not in self._shared:
            # Unlike scattered data, a task's result comes back when its worker has died.
            with warnings.catch_warnings(action="ignore"):  # dask advises scattering
                self._shared[data] = self._client.submit(_Call(_same, data), pure=False)
        future = self._client.submit(
            _Call(_work, self._client.id, batch), self._shared[data], pure=False
        )
        self._tickets[future] = ticket
        future.add_done_callback(self._ended.put)

    def wait(self, seconds: float) -> Ended | None:
        from distributed import KilledWorker

        try:
            future = self._ended.get(timeout=seconds)
        except queue.Empty:
            self._warn_if_no_workers()
            return None
        ticket = self._tickets.pop(future)
        try:
            return ticket, future.result()
        except KilledWorker:
            self._shared = {data: f for data, f in self._shared.items() if f.status != "error"}
            return ticket, Died("the worker died")
        except CancelledError as error:
            raise self._gone() from error
        except Exception as error:  # a learner's own exceptions come back as values
            self._check_scheduler()
            cause = f"{type(error).__name__}: {error}"
            raise InputError(
                f"{self._address}: a worker cannot do the work ({cause}); "
                "each needs the same versions of mqsrun and its libraries as this machine"
            ) from error

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, CancelledError):  # the scheduler may go at any moment
                self._client.cancel(list(self._tickets))
                self._client.run(_end_processes, self._client.id, on_error="ignore")
        self._client.close()

    def _warn_if_no_workers(self) -> None:
        if not self._threads() and time.monotonic() > self._warn_at:
            self._warn_at = float("inf")
            message = f"{self._address} has no workers; waiting for some"
            warnings.warn(message, InputWarning, stacklevel=1)

    def _threads(self) -> int:
        self._check_scheduler()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise self._gone() from error

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise self._gone()

    def _gone(self) -> InputError:
        return InputError(f"{self._address}: the scheduler is gone; the finished runs are kept")


class _Call:
    """A function with its last arguments, which dask would otherwise search for tasks."""

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self.__name__ = "mqsrun"  # what dask calls the task
        self._function, self._args = function, args

    def __call__(self, *first: Any) -> Any:
        return self._function(*first, *self._args)


def _same(value: Any) -> Any:
    return value


def _work(data: StudyData, study: str, batch: JobBatch) -> BatchResult | Died:
    worker = _processes.setdefault((study, threading.get_ident()), WorkerProcess())
    return worker.work(data, batch)


def _end_processes(study: str) -> None:
    for key in [key for key in list(_processes) if key[0] == study]:
        _processes.pop(key).close()

"""Where tasks are done: in this process, in processes on this machine, or on a dask cluster."""

import logging
import pickle
import queue
import signal
import subprocess
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from mqsrun.errors import InputError, InputWarning
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.tasks import Batch
from mqsrun.study.results.store import Outcome
from mqsrun.study.running import launch

_LEAST_CAPACITY = 8  # an adaptive cluster grows only if it sees work waiting
_PATIENCE_SECONDS = 10
_TIMEOUT_MARK = b"T"  # a `Stopwatch` reports through faulthandler, which begins with "Timeout"


class Died(NamedTuple):
    cause: str


# An outcome for each task of a batch, up to the first that ran out of time; or the worker's death.
Reply = list[Outcome] | Died


class Backend(Protocol):
    def capacity(self) -> int:
        """How many batches should be under way at once."""

    def submit(self, data: StudyData, batch: Batch) -> None:
        """The data is apart, because many batches share it and a worker gets it only once."""

    def wait(self, seconds: float) -> tuple[Batch, Reply] | None:
        """The next batch to end; None if none does in that time."""

    def close(self) -> None:
        """Give up whatever is under way."""


class DebugBackend:
    """This very process, so that a debugger can stop in a learner.

    No time limit applies, and a learner's exception ends the study with its traceback.
    """

    def capacity(self) -> int:
        return 1

    def submit(self, data: StudyData, batch: Batch) -> None:
        # Imported here, because they load numba, which the other backends do not need.
        from mqsrun.study.running.stopwatch import Stopwatch
        from mqsrun.study.running.worker import do

        with temporary_imports():
            self._ended = batch, [do(data, task, Stopwatch()) for task in batch]

    def wait(self, seconds: float) -> tuple[Batch, Reply] | None:
        return self._ended

    def close(self) -> None:
        pass


class WorkerProcess:
    """A worker as its parent sees it. It starts on demand, and again after a death or a time-out.

    It is a plain subprocess with pipes of its own, as no pool survives what learners do. loky and
    concurrent.futures fail all work when one worker dies. pebble 5.2 waits for ever for a task that
    calls exit(0), or that crashes before its start is noted, and stops if an idle worker dies.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen | None = None
        self._data_key: str | None = None  # of the data that the process has
        self._is_closed = False
        self._lock = threading.Lock()  # `kill` comes from another thread than `work`

    def work(self, data: StudyData, batch: Batch) -> Reply:
        with self._lock:
            if self._is_closed:
                return Died("the study has ended")
            process = self._process = self._process or launch.start()
        assert process.stdin and process.stdout
        outcomes, limit = [], batch[0].cell.time_limit
        try:
            pickle.dump((None if data.key == self._data_key else data, batch), process.stdin)
            process.stdin.flush()
            self._data_key = data.key
            for _ in batch:
                if process.stdout.peek(1)[:1] == _TIMEOUT_MARK:  # type: ignore[attr-defined]
                    assert limit
                    self._stop()
                    outcomes.append(Outcome(limit_hit=limit, seconds=limit))
                    break
                outcomes.append(pickle.load(process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=1)  # let it end in its own way
            self._stop()
            return Died(_cause(process.returncode))
        return outcomes

    def kill(self) -> None:
        """Make any `work` return at once, and start no process again."""
        with self._lock:
            self._is_closed = True
            if self._process:
                launch.kill(self._process)

    def close(self) -> None:
        self.kill()
        self._stop()

    def _stop(self) -> None:
        with self._lock:
            process, self._process, self._data_key = self._process, None, None
        if process:
            with suppress(OSError), process:  # this closes the pipes, and waits
                launch.kill(process)


def _cause(exit_code: int) -> str:
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return f"the worker died ({how})"


class LocalBackend:
    """Worker processes on this machine. A thread waits for each."""

    def __init__(self, jobs: int) -> None:
        self._workers = [WorkerProcess() for _ in range(jobs)]
        self._idle: queue.LifoQueue[WorkerProcess] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(jobs)
        self._batches: dict[Future, Batch] = {}

    def capacity(self) -> int:
        return len(self._workers) + 1  # so that no worker waits while a result is stored

    def submit(self, data: StudyData, batch: Batch) -> None:
        self._batches[self._threads.submit(self._work, data, batch)] = batch

    def wait(self, seconds: float) -> tuple[Batch, Reply] | None:
        for future in wait(self._batches, seconds, FIRST_COMPLETED).done:
            return self._batches.pop(future), future.result()
        return None

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

    def _work(self, data: StudyData, batch: Batch) -> Reply:
        worker = self._idle.get()
        try:
            return worker.work(data, batch)
        finally:
            self._idle.put(worker)


_processes: dict[tuple[str, int], WorkerProcess] = {}  # in a dask worker, by study and thread


class ClusterBackend:
    """The workers of a dask scheduler. All that they need travels with the calls.

    Each thread of a dask worker hands its batches to a process of its own. dask cannot end a task
    that is running, but that process can be ended at a time limit.
    """

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs dask: pip install 'mqsrun[cluster]'") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # `_gone` reports a loss
        self._address = address
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{address}: no dask scheduler answers there: {error}") from error
        self._shared: dict[Any, Any] = {}
        self._batches: dict[Any, Batch] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._warn_at = time.monotonic() + _PATIENCE_SECONDS  # if there are no workers by then

    def capacity(self) -> int:
        return max(2 * self._threads(), _LEAST_CAPACITY)  # one waits while another travels back

    def submit(self, data: StudyData, batch: Batch) -> None:
        self._check_scheduler()
        if data not in self._shared:
            # Unlike scattered data, a task's result comes back when its worker has died.
            with warnings.catch_warnings(action="ignore"):  # dask advises scattering
                self._shared[data] = self._client.submit(_Call(_same, data), pure=False)
        future = self._client.submit(
            _Call(_work, self._client.id, batch), self._shared[data], pure=False
        )
        self._batches[future] = batch
        future.add_done_callback(self._ended.put)

    def wait(self, seconds: float) -> tuple[Batch, Reply] | None:
        from distributed import KilledWorker

        try:
            future = self._ended.get(timeout=seconds)
        except queue.Empty:
            self._warn_if_no_workers()
            return None
        batch = self._batches.pop(future)
        try:
            return batch, future.result()
        except KilledWorker:
            self._shared = {data: f for data, f in self._shared.items() if f.status != "error"}
            return batch, Died("the worker died")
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
                self._client.cancel(list(self._batches))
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


def _work(data: StudyData, study: str, batch: Batch) -> Reply:
    worker = _processes.setdefault((study, threading.get_ident()), WorkerProcess())
    return worker.work(data, batch)


def _end_processes(study: str) -> None:
    for key in [key for key in list(_processes) if key[0] == study]:
        _processes.pop(key).close()

"""The workers of a dask scheduler. All that they need travels with the calls.

Each thread of a dask worker hands its jobs to a process of its own. dask cannot end a task that
is running, but that process can be ended at a time limit.
"""

import logging
import queue
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from mqsrun.errors import InputError, InputWarning
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.running.backends import Ended
from mqsrun.study.running.jobs import BatchResult, Died, JobBatch
from mqsrun.study.running.process import WorkerProcess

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

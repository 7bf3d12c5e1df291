"""Where tasks are done: in this process, in processes on this machine, or on a dask cluster."""

import logging
import time
import warnings
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

from joblib import cpu_count

from mqsrun.errors import InputError, warn
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.tasks import Batch
from mqsrun.study.results.store import Outcome
from mqsrun.study.running.processes import Died, Workers

MAX_JOBS = 4096
_LEAST_CAPACITY = 8  # an adaptive cluster grows only if it sees work waiting
_PATIENCE_SECONDS = 10

Reply = list[Outcome] | Died


class Backend:
    """This very process, so that a debugger can stop in a learner.

    No time limit applies, and a learner's exception ends the study with its traceback.
    """

    def capacity(self) -> int:
        """How many batches should be under way at once."""
        return 1

    def submit(self, data: StudyData, batch: Batch) -> Future:
        """The data is apart, because many batches share it and a worker gets it only once."""
        from mqsrun.study.running.worker import do  # it loads numba, which only a worker needs

        future: Future = Future()
        with temporary_imports():
            future.set_result([do(data, task) for task in batch])
        return future

    def reply(self, ended: Future) -> Reply:
        return ended.result()

    def close(self) -> None:
        """Give up whatever is under way."""


def open_backend(
    jobs: int | None = None,
    scheduler: str | None = None,
    debug: bool = False,
    workers: Workers | None = None,
) -> Backend:
    """By default, a local worker for each core. Some of the `workers` may have started already."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS:,}, not {jobs:,}")
    if debug:
        return Backend()
    if scheduler:
        return ClusterBackend(scheduler)
    return LocalBackend(jobs or cpu_count(), workers or Workers())


class LocalBackend(Backend):
    """Worker processes on this machine. A thread waits for each."""

    def __init__(self, jobs: int, workers: Workers) -> None:
        self._jobs, self._workers, self._threads = jobs, workers, ThreadPoolExecutor(jobs)

    def capacity(self) -> int:
        return self._jobs + 1  # so that no worker waits while a result is stored

    def submit(self, data: StudyData, batch: Batch) -> Future:
        return self._threads.submit(self._workers.work, data, batch)

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown()


class ClusterBackend(Backend):
    """The workers of a dask scheduler. All that they need travels with the calls.

    Each thread of a dask worker hands its batches to a process of its own. dask cannot end a task
    that is running, but that process can be ended at a time limit.
    """

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs dask: pip install 'mqsrun[cluster]'") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report a loss
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{address}: no dask scheduler answers there: {error}") from error
        self._address = address
        self._gone = InputError(f"{address}: the scheduler is gone; the finished runs are kept")
        self._shared: dict[StudyData, Any] = {}
        self._warn_at = time.monotonic() + _PATIENCE_SECONDS  # if there are no workers by then

    def capacity(self) -> int:
        self._check_scheduler()
        try:
            threads = sum(self._client.nthreads().values())
        except OSError as error:
            raise self._gone from error
        if not threads and time.monotonic() > self._warn_at:
            self._warn_at = float("inf")
            message = f"{self._address} has no workers; waiting for some"
            warn(message)
        return max(2 * threads, _LEAST_CAPACITY)  # one waits while another travels back

    def submit(self, data: StudyData, batch: Batch) -> Any:
        """dask would search plain arguments for tasks, so they travel in a `partial`."""
        self._check_scheduler()
        if data not in self._shared or self._shared[data].status == "error":
            # Unlike scattered data, a task's result comes back when its worker has died.
            with warnings.catch_warnings(action="ignore"):  # dask advises scattering
                self._shared[data] = self._client.submit(partial(copy, data), pure=False)
        work = partial(_work, self._client.id, batch)
        return self._client.submit(work, self._shared[data], pure=False)

    def reply(self, ended: Future) -> Reply:
        from distributed import KilledWorker

        try:
            return ended.result()
        except KilledWorker:
            return Died("the worker died")
        except CancelledError as error:
            raise self._gone from error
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
                self._client.run(_close, self._client.id, on_error="ignore")
        self._client.close()

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise self._gone


_workers: dict[str, Workers] = {}  # in a dask worker, by study


def _work(study: str, batch: Batch, data: StudyData) -> Reply:
    return _workers.setdefault(study, Workers()).work(data, batch)


def _close(study: str) -> None:
    _workers.setdefault(study, Workers()).close()

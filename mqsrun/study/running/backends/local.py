"""Worker processes on this machine. A thread waits for each."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from queue import LifoQueue
from typing import Any

from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.running.backends import Ended
from mqsrun.study.running.jobs import BatchResult, Died, JobBatch
from mqsrun.study.running.process import WorkerProcess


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

"""Worker processes on this machine. A thread waits for each."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.running.backends import Ended
from mqsrun.study.running.jobs import JobBatch
from mqsrun.study.running.process import WorkerProcess


class LocalBackend:
    def __init__(self, jobs: int) -> None:
        self._workers = [WorkerProcess() for _ in range(jobs)]
        self._idle = self._workers.copy()
        self._threads = ThreadPoolExecutor(jobs)
        self._busy: dict[Future, tuple[Any, WorkerProcess]] = {}

    def capacity(self) -> int:
        return len(self._workers)

    def submit(self, ticket: Any, data: StudyData, batch: JobBatch) -> None:
        worker = self._idle.pop()
        self._busy[self._threads.submit(worker.work, data, batch)] = ticket, worker

    def wait(self, seconds: float) -> Ended | None:
        for future in wait(self._busy, seconds, FIRST_COMPLETED).done:
            ticket, worker = self._busy.pop(future)
            self._idle.append(worker)
            return ticket, future.result()
        return None

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

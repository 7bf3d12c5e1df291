"""This very process, so that a debugger can stop in a learner. No time limit applies."""

from typing import Any

from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.running.backends import Ended
from mqsrun.study.running.jobs import BatchResult, JobBatch
from mqsrun.study.running.stopwatch import Stopwatch
from mqsrun.study.running.worker import do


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

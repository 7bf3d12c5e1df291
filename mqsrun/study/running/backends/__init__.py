"""Where jobs are done: in processes on this machine, on a dask cluster, or in this process."""

from typing import Any, Protocol

from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.running.jobs import BatchResult, Died, JobBatch

Ended = tuple[Any, BatchResult | Died]  # a batch's ticket, and how it ended


class Backend(Protocol):
    def capacity(self) -> int:
        """How many batches should be under way at once."""

    def submit(self, ticket: Any, data: StudyData, batch: JobBatch) -> None: ...

    def wait(self, seconds: float) -> Ended | None:
        """The next batch to end; None if none does in that time."""

    def close(self) -> None:
        """Give up whatever is under way."""

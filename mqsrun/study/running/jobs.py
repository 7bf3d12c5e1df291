"""What workers are sent, and what they send back."""

from typing import Any, NamedTuple

from mqsrun.evaluation.splitters import Split
from mqsrun.study.estimators.spec import EstimatorSpec
from mqsrun.study.results.store import Outcome


class Job(NamedTuple):
    """A task as a worker gets it."""

    split: Split
    random_state: int | None  # None for a preparation
    prepared: dict[str, Any] | None


class JobBatch(NamedTuple):
    """Jobs of one method on one data set. The data travels apart, as many batches share it."""

    spec: EstimatorSpec
    jobs: list[Job]
    time_limit: float | None  # for each job


class JobResult(NamedTuple):
    outcome: Outcome
    warnings: list[str]
    seconds: float


class BatchResult(NamedTuple):
    outcomes: list[Outcome]  # one for each job, up to the first that ran out of time
    warnings: list[str]
    seconds: float

    @classmethod
    def of(cls, results: list[JobResult]) -> "BatchResult":
        outcomes, warnings, seconds = zip(*results, strict=True)
        return cls(list(outcomes), [text for texts in warnings for text in texts], sum(seconds))


class Died(NamedTuple):
    """What comes back in place of a batch's result when the worker has died."""

    cause: str

"""A run to do, and the key under which its result is stored."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from mqsrun.evaluation.splitters import Split
from mqsrun.learners import wrappers
from mqsrun.learners.base import TreeClassifier
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.study.results.records import Value
from mqsrun.study.results.store import PlannedRun
from mqsrun.study.seeds import hash_of, random_state_of

# Raise it whenever a change to how runs are done or recorded makes stored ones wrong.
REVISION = 2


@dataclass(frozen=True, eq=False)
class Cell:
    """One method on one data set, at one value of any variable."""

    dataset: str
    spec: MethodSpec
    time_limit: float | None = None  # for each task
    value: Value | None = None
    # How the worker scores a run. Neither is part of a key, as any run can be scored again.
    metrics: tuple[str, ...] = ()  # names in `METRICS`
    positive: str | None = None

    @property
    def method(self) -> str:
        return self.spec.name

    @property
    def seconds_allowed(self) -> float:
        return self.time_limit or math.inf


@dataclass(frozen=True, eq=False)
class PlannedSplit:
    key: str
    table: str  # the key of its data, which a generator makes anew for each repetition
    fold: int
    has_tune: bool
    rows: Callable[[], Split]  # on demand, as all splits together could outgrow the data


@dataclass(frozen=True, eq=False, slots=True)
class Task:
    """A run to do. With no repetition, it is the preparation that the runs on a split share."""

    key: str
    cell: Cell
    split: PlannedSplit
    repetition: int | None = None
    needs: "Task | None" = None  # the preparation that must be done first
    # Runs that are sure to give equal results have equal work keys, and only one of them is done.
    work_key: str | None = None
    prepared: dict[str, Any] = field(default_factory=dict)  # the record of its preparation

    @property
    def is_run(self) -> bool:
        return self.repetition is not None

    @property
    def random_state(self) -> int:
        return 0 if self.repetition is None else random_state_of(self.repetition, self.split.fold)

    @property
    def as_planned(self) -> PlannedRun:
        cell, split = self.cell, self.split
        place = cell.dataset, cell.method, self.repetition or 0
        return PlannedRun(*place, self.key, split.key, split.fold, cell.value)

    def for_worker(self, preparation: Callable[[str], Any]) -> Self:
        """A copy that holds its own rows, and what `preparation` finds under the needed key."""
        split = replace(self.split, rows=partial(copy, self.split.rows()))
        prepared = preparation(self.needs.key) if self.needs else {}
        return replace(self, split=split, needs=None, prepared=prepared)


Batch = tuple[Task, ...]  # of one cell and one table, for one worker


def runs_of(cell: Cell, splits: list[list[PlannedSplit]], is_each_fitted: bool) -> Iterator[Task]:
    """`splits` has the folds of each repetition."""
    spec, estimator = cell.spec, cell.spec.example()
    method = key_of(**_identity(spec, estimator))
    shared = _preparation(spec, estimator)
    for repetition, folds in enumerate(splits):
        for split in folds:
            key = key_of(split=split.key, method=method, seed=repetition, fold=split.fold)
            needs = Task(key_of(split=split.key, **shared), cell, split) if shared else None
            # Only our own learners can promise to ignore the seed. A search draws its inner folds.
            uses_seed = not spec.is_ours or spec.search or estimator.uses_seed(split.has_tune)
            work_key = key if uses_seed or is_each_fitted else split.key + method
            yield Task(key, cell, split, repetition, needs, work_key)


def key_of(**parts: Any) -> str:
    return hash_of(parts | {"study_revision": REVISION})


def _identity(spec: MethodSpec, estimator: Any) -> dict[str, Any]:
    """All that a run's result depends on, beside the rows, the seed and what it records."""
    search = spec.search and [list(spec.grid.items()), spec.search.folds, spec.search.trials]
    inside = [estimator, *wrappers.descendants(estimator)]
    return {
        "learner": spec.learner,
        "params": spec.params,
        "revision": spec.revision,
        "encoding": spec.encoding,
        "search": search,
        "search_metric": spec.search_metric and spec.search_metric.identity(),
        "positive": spec.positive,
        "held": [part.revision for part in inside if isinstance(part, TreeClassifier)],
    }


def _preparation(spec: MethodSpec, estimator: Any) -> dict[str, Any] | None:
    """All that the method's preparation depends on beside the rows; None if it has none."""
    if spec.search or not hasattr(estimator, "preparation_key"):
        return None
    if (step := estimator.preparation_key()) is None:
        return None
    code = None if spec.is_ours else [spec.learner, spec.revision]
    return {"preparation": step, "code": code, "encoding": spec.encoding}

"""Deciding what workers do next, and who is to blame when one dies."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile

from mqsrun.study.planning.tasks import Batch, Cell, Task
from mqsrun.study.results.store import Outcome

# Long enough to make sending and committing cheap, short enough to lose little to an interrupt.
BATCH_SECONDS = 0.5
# Each death costs a worker's start, so a cell whose tasks only kill workers is given up.
FATAL_TASKS_TO_GIVE_UP = 2

Settled = list[tuple[Task, Outcome]]


@dataclass
class _Queue:
    """A cell's runs, or its preparations, that could start now, and how earlier ones went."""

    tasks: deque[Task] = field(default_factory=deque)
    batch_size: int = 1  # until a run has been timed
    has_finished_any: bool = False
    # A worker died with one of its batches. Its next task runs while no other does, so that a
    # second death can have no other cause.
    is_suspect: bool = False
    deaths_alone: int = 0


def _kind(task: Task) -> tuple[str, bool]:
    return task.cell.method, task.is_run


class Scheduler:
    """Every task is handed out until it is settled, and is settled exactly once."""

    def __init__(self, runs: Iterable[Task], prepared: Container[str]) -> None:
        self.under_way = 0  # batches
        self._is_alone = False
        self._is_warm: dict[tuple[str, bool], bool] = {}  # false while its first batch is out
        self._queues: dict[tuple[Cell, bool], _Queue] = defaultdict(_Queue)
        self._waiting: dict[str, list[Task]] = defaultdict(list)  # by their preparation's key
        self._equals: dict[str, list[Task]] = defaultdict(list)  # by their work key
        # Of equal runs, the one with the longest time limit is done. It answers for the others.
        for run in sorted(runs, key=lambda run: -run.cell.seconds_allowed):
            equals = self._equals[run.work_key or run.key]
            equals.append(run)
            if len(equals) > 1:
                continue
            if run.needs is None or run.needs.key in prepared:
                self._queue_of(run).tasks.append(run)
                continue
            if run.needs.key not in self._waiting:
                self._queue_of(run.needs).tasks.append(run.needs)
            self._waiting[run.needs.key].append(run)

    def take(self) -> Batch:
        """The next batch, preparations first; empty if nothing can start now."""
        ready = (queue for queue in self._queues.values() if queue.tasks)
        queue = min(ready, key=self._priority, default=None)
        if queue is None or self._is_alone or (queue.is_suspect and self.under_way):
            return ()
        self.under_way += 1
        self._is_alone = queue.is_suspect
        self._is_warm.setdefault(_kind(queue.tasks[0]), False)
        table = queue.tasks[0].split.table
        alike = takewhile(lambda task: task.split.table == table, queue.tasks)
        batch = tuple(islice(alike, 1 if queue.is_suspect else queue.batch_size))
        return tuple(queue.tasks.popleft() for _ in batch)

    def finished(self, batch: Batch, outcomes: list[Outcome]) -> Settled:
        """A time-out ends a batch early. The tasks after it are handed out again."""
        queue = self._queue_of(batch[0])
        self.under_way -= 1
        self._is_alone = queue.is_suspect = False
        queue.has_finished_any = self._is_warm[_kind(batch[0])] = True
        count, seconds = len(outcomes), sum(outcome.seconds for outcome in outcomes)
        queue.tasks.extendleft(reversed(batch[count:]))
        if batch[0].is_run:  # one preparation's time says little about the next one's
            queue.batch_size = max(1, int(BATCH_SECONDS * count / max(seconds, 1e-3)))
        return list(self._settle(zip(batch[:count], outcomes, strict=True)))

    def lost(self, batch: Batch, cause: str) -> Settled:
        """The worker died. The batch is tried again, unless it has been shown to be the cause."""
        queue = self._queue_of(batch[0])
        self.under_way -= 1
        was_alone, self._is_alone = self._is_alone, False
        queue.is_suspect = True
        queue.deaths_alone += was_alone
        # The first death while alone is forgiven too: its cause may lie outside, as with a `kill`.
        if not was_alone or queue.deaths_alone == 1:
            queue.tasks.extendleft(reversed(batch))
            return []
        failed = [(batch[0], Outcome(failure=cause))]
        if queue.deaths_alone > FATAL_TASKS_TO_GIVE_UP and not queue.has_finished_any:
            given_up = Outcome(failure=f"not tried, because in other runs {cause}")
            failed += [(task, given_up) for task in queue.tasks]
            queue.tasks.clear()
        return list(self._settle(failed))

    def _priority(self, queue: _Queue) -> tuple[bool, bool, bool]:
        """A method's first batch may compile it. Other workers can then use the cached result."""
        task = queue.tasks[0]
        return queue.is_suspect, not self._is_warm.get(_kind(task), True), task.is_run

    def _queue_of(self, task: Task) -> _Queue:
        return self._queues[task.cell, task.is_run]

    def _settle(self, outcomes: Iterable[tuple[Task, Outcome]]) -> Iterator[tuple[Task, Outcome]]:
        """The outcomes, also for equal runs and for runs whose preparation came to nothing."""
        for task, outcome in outcomes:
            if task.is_run:
                yield from ((run, outcome) for run in self._equals.pop(task.work_key or task.key))
                continue
            yield task, outcome
            for run in self._waiting.pop(task.key):
                if outcome.record is None:
                    yield from self._settle([(run, outcome)])
                else:
                    self._queue_of(run).tasks.append(run)

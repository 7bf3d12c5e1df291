"""Deciding what workers do next, and who is to blame when one dies."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from mqsrun.study.tasks import Cell, Delivery, Outcome, Task

# Long enough to make sending and committing cheap, short enough to lose little to an interrupt.
BATCH_SECONDS = 0.5
# Each death costs a worker's start, so a cell that does nothing else is given up.
FATAL_TASKS_TO_GIVE_UP = 2

Batch = tuple[Task, ...]  # of one cell
Settled = list[tuple[Task, Outcome]]


@dataclass
class _Queue:
    """A cell's tasks that could start now, and how the cell has fared."""

    preparations: deque[Task] = field(default_factory=deque)
    runs: deque[Task] = field(default_factory=deque)
    batch_size: int = 1  # until a run has been timed
    has_delivered: bool = False
    # A worker died with its work. It runs alone, where a death can have no other cause.
    is_suspect: bool = False
    deaths_alone: int = 0

    def line_of(self, task: Task) -> deque[Task]:
        return self.preparations if task.seed is None else self.runs

    def take(self, most: int) -> Batch:
        if self.preparations:
            return (self.preparations.popleft(),)
        return tuple(self.runs.popleft() for _ in range(min(most, len(self.runs))))


class Agenda:
    """Every task is handed out until it is settled, and is settled exactly once."""

    def __init__(self, runs: Iterable[Task], prepared: Container[str]) -> None:
        self._queues: dict[Cell, _Queue] = defaultdict(_Queue)
        self._waiting: dict[str, list[Task]] = {}  # runs, by their preparation's key
        self._under_way = 0
        self._is_alone = False
        for run in runs:
            if run.needs is None or run.needs.key in prepared:
                self._queues[run.cell].runs.append(run)
                continue
            if run.needs.key not in self._waiting:
                self._queues[run.cell].preparations.append(run.needs)
            self._waiting.setdefault(run.needs.key, []).append(run)

    @property
    def under_way(self) -> int:
        return self._under_way

    def take(self) -> Batch:
        """The next batch, preparations first; empty if nothing can start now."""
        if self._is_alone:
            return ()
        ready = [queue for queue in self._queues.values() if queue.preparations or queue.runs]
        if trusted := [queue for queue in ready if not queue.is_suspect]:
            queue = next((queue for queue in trusted if queue.preparations), trusted[0])
        elif ready and not self._under_way:
            queue, self._is_alone = ready[0], True
        else:
            return ()
        self._under_way += 1
        return queue.take(1 if self._is_alone else queue.batch_size)

    def delivered(self, batch: Batch, delivery: Delivery) -> Settled:
        queue = self._queues[batch[0].cell]
        self._under_way -= 1
        self._is_alone = queue.is_suspect = False
        queue.has_delivered = True
        if batch[0].seed is not None:
            queue.batch_size = max(1, int(BATCH_SECONDS * len(batch) / max(delivery.seconds, 1e-3)))
        return list(self._settle(zip(batch, delivery.outcomes, strict=True)))

    def lost(self, batch: Batch, cause: str) -> Settled:
        """The worker died. The batch is tried again, unless it has been shown to be the cause."""
        queue = self._queues[batch[0].cell]
        was_alone, self._is_alone = self._is_alone, False
        self._under_way -= 1
        queue.is_suspect = True
        queue.deaths_alone += was_alone
        if not was_alone or queue.deaths_alone == 1:  # even that may be chance, once
            queue.line_of(batch[0]).extendleft(reversed(batch))
            return []
        failed = [(batch[0], Outcome(failure=cause))]
        if queue.deaths_alone > FATAL_TASKS_TO_GIVE_UP and not queue.has_delivered:
            given_up = Outcome(failure=f"not tried, as with other seeds {cause}")
            for line in (queue.preparations, queue.runs):
                failed += [(task, given_up) for task in line]
                line.clear()
        return list(self._settle(failed))

    def _settle(self, outcomes: Iterable[tuple[Task, Outcome]]) -> Iterator[tuple[Task, Outcome]]:
        """The outcomes, and the failures of runs whose preparation has failed."""
        for task, outcome in outcomes:
            yield task, outcome
            for run in self._waiting.pop(task.key, ()):
                if outcome.failure is None:
                    self._queues[run.cell].runs.append(run)
                else:
                    yield run, outcome

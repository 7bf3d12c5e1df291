"""Doing what a plan has and a folder lacks."""

import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from mqsrun import progress
from mqsrun.errors import InputError, InputWarning
from mqsrun.grouping import group_rows
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.planning.artefact import used_files
from mqsrun.study.planning.plan import Plan
from mqsrun.study.planning.tasks import Batch, PlannedSplit
from mqsrun.study.results.loading import read_results
from mqsrun.study.results.records import Results
from mqsrun.study.results.scoring import USERS
from mqsrun.study.results.store import Store, writing
from mqsrun.study.running.backends import Backend, ClusterBackend, DebugBackend, Died, LocalBackend
from mqsrun.study.running.rescoring import further_scores
from mqsrun.study.running.scheduler import Scheduler, Settled
from mqsrun.study.running.signals import exiting_on_signals
from mqsrun.study.running.todo import ToDo

MAX_JOBS = 4096
MAX_WARNINGS_PER_METHOD = 3
LONG_RUN_SECONDS = 10
COMMIT_SECONDS = 0.25  # a commit waits for the disk, so results that come faster share one

Progress = Callable[[int, int], None]


def run_plan(
    plan: Plan,
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    debug: bool = False,
    is_view: bool = False,
    on_progress: Progress = lambda done, total: None,
) -> Results:
    """Store each missing run, or why it has no result. Return the results of all the plan's runs.

    Lock the folder first. The work goes to `jobs` processes, by default one for each core, or to a
    dask `scheduler`. With `debug` it is done in this process. With `is_view`, the folder's study
    stays the one that it was.
    """
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS:,}, not {jobs:,}")
    with exiting_on_signals(), writing(out) as store:
        todo = ToDo(plan, store)
        missing = todo.runs
        planned, total = [run.as_planned for run in plan.runs], len(plan.share)
        done = total - len(missing)
        # Connect only if there is work, and before any write: a wrong address must change nothing.
        with closing(open_backend(jobs, scheduler if missing else None, debug)) as backend:
            store.forget(todo.discarded | {run.key for run in missing})
            _store_splits(plan, store)
            if not is_view:
                store.forget_users_scores()
                store.set_study(plan.outline, planned, plan.artefact)
            on_progress(done, total)
            queue = Scheduler(missing, store.keys("preparations"))
            for count in _stored(_dispatch(queue, backend, store, plan.data, todo), store):
                done += count
                on_progress(done, total)
        if not is_view:
            used = store.used()
            items = {item for run in planned for item in used.get(run.key, ())}
            store.add_to_artefact(used_files(plan.config, plan.references, items) | plan.artefact)
        further = list(further_scores(plan, store))
        # A view's config may define the user's metrics otherwise than the folder's study did.
        store.add_scores(row for row in further if not (is_view and row.code == USERS))
        return read_results(store, plan.outline, planned, [*store.scores(), *further])


def open_backend(jobs: int | None, scheduler: str | None, debug: bool = False) -> Backend:
    if debug:
        return DebugBackend()
    return ClusterBackend(scheduler) if scheduler else LocalBackend(jobs or cpu_count())


def _store_splits(plan: Plan, store: Store) -> None:
    known = store.keys("splits")
    new = {run.split.key: run.split for run in plan.runs if run.split.key not in known}
    store.add_splits(_as_stored(new.values(), plan.data))


def _as_stored(
    splits: Iterable[PlannedSplit], tables: dict[str, StudyData]
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each one's key, what scoring a run needs to know of it, and its row numbers."""
    for table, its_splits in groupby(splits, lambda split: split.table):
        data = tables[table]
        kinds = group_rows((cells.values for _, cells in data.X.items()), len(data.y))
        for split in its_splits:
            rows = split.rows()
            learned = Counter(data.y[rows.learning].tolist())
            holdout = {
                "truth": data.y[rows.holdout].tolist(),
                "first_of_its_kind": (~pd.Index(kinds[rows.holdout]).duplicated()).tolist(),
                "learned_classes": sorted(learned),
                "commonest_class": max(sorted(learned), key=learned.__getitem__),
            }
            yield split.key, holdout, {part: found.tolist() for part, found in vars(rows).items()}


def _dispatch(
    queue: Scheduler, backend: Backend, store: Store, data: dict[str, StudyData], todo: ToDo
) -> Iterator[Settled]:
    """Keep the workers busy. After each wait, yield the tasks that have ended, if any."""
    warned: dict[str, set[str]] = defaultdict(set)
    sent_at: dict[Batch, float] = {}
    while True:
        capacity = backend.capacity()
        while queue.under_way < capacity and (batch := queue.take()):
            batch = tuple(task.for_worker(partial(store.record, "preparations")) for task in batch)
            sent_at[batch] = time.monotonic()
            backend.submit(data[batch[0].split.table], batch)
        if not queue.under_way:
            return
        _name_long_run(sent_at)
        if not (ended := backend.wait(COMMIT_SECONDS)):
            yield []
            continue
        batch, reply = ended
        del sent_at[batch]
        if isinstance(reply, Died):
            yield queue.lost(batch, reply.cause)
        else:
            yield queue.finished(batch, [todo.checked(batch[0].cell, one) for one in reply])
            messages = [text for outcome in reply for text in outcome.warnings]
            _pass_on(messages, batch[0].cell.method, warned)


def _stored(arrivals: Iterator[Settled], store: Store) -> Iterator[int]:
    """Store what arrives, and yield the number of runs in each commit."""
    pending: Settled = []

    def commit() -> int:
        settled, pending[:] = pending.copy(), []
        store.add((task.key, task.is_run, outcome) for task, outcome in settled)
        return sum(task.is_run for task, _ in settled)

    due = 0.0
    try:
        for settled in arrivals:
            pending += settled
            is_awaited = not all(task.is_run for task, _ in settled)  # runs wait for a preparation
            if pending and (is_awaited or time.monotonic() >= due):
                yield commit()
                due = time.monotonic() + COMMIT_SECONDS
    finally:  # after Ctrl-C too
        last = commit()
    if last:
        yield last


def _name_long_run(sent_at: dict[Batch, float]) -> None:
    (task, *others), since = next(iter(sent_at.items()))  # the oldest
    if (seconds := time.monotonic() - since) < LONG_RUN_SECONDS:
        progress.update("")
        return
    which = "" if others or not task.is_run else f", seed {task.repetition}, fold {task.split.fold}"
    progress.update(
        f"Waiting for {task.cell.method} on {task.cell.dataset}{which}: {seconds:.0f} s"
    )


def _pass_on(messages: list[str], method: str, warned: dict[str, set[str]]) -> None:
    """Repeat a method's first few warnings, each once, however many runs raise them."""
    for message in messages:
        if message not in warned[method] and len(warned[method]) < MAX_WARNINGS_PER_METHOD:
            warned[method].add(message)
            warnings.warn(f"{method}: {message}", InputWarning, stacklevel=1)

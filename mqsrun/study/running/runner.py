"""Doing what a plan has and a folder lacks."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import pandas as pd

from mqsrun import progress
from mqsrun.errors import warn
from mqsrun.grouping import group_rows
from mqsrun.phrases import grouped
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.artefact import used_files
from mqsrun.study.planning.plan import Plan
from mqsrun.study.planning.tasks import Batch
from mqsrun.study.results.loading import read_results
from mqsrun.study.results.records import Results
from mqsrun.study.results.scoring import lacking_scores
from mqsrun.study.results.store import Outcome, Store, writing
from mqsrun.study.running.backends import Backend, open_backend
from mqsrun.study.running.processes import Died, exiting_on_signals
from mqsrun.study.running.scheduler import Scheduler, Settled
from mqsrun.study.running.todo import ToDo

MAX_WARNINGS_PER_METHOD = 3
LONG_RUN_SECONDS = 10
COMMIT_SECONDS = 0.25  # a commit waits for the disk, so results that come faster share one


def run_plan(
    plan: Plan,
    out: Path,
    is_view: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    **where: Any,
) -> Results:
    """Store each missing run, or why it has no result. Return the results of all the plan's runs.

    Lock the folder first. With `is_view`, the folder's study stays the one that it was. `where`
    goes to `open_backend`.
    """
    with exiting_on_signals(), writing(out) as store:
        todo, outline, planned = ToDo(plan, store), plan.outline, [r.as_planned for r in plan.runs]
        # Connect only if there is work, and before any write: a wrong address must change nothing.
        with closing(open_backend(**where) if todo.runs else Backend()) as backend:
            store.forget(todo.discarded | {run.key for run in todo.runs})
            store.add_splits(_new_splits(plan, store.split_keys()))
            if not is_view:
                store.set_study(outline, planned)
            total, arrivals = len(plan.share), _dispatch(plan, todo, backend, store)
            _commit(arrivals, store, len(todo.runs), lambda left: on_progress(total - left, total))
        with temporary_imports():
            own = [spec.build() for spec in plan.own_metrics]
            store.update("scores", lacking_scores(store, outline, planned, own, renews=True))
        if not is_view:
            used = store.column("used")
            items = {item for run in planned for item in used.get(run.key, ())}
            if files := used_files(plan.config, plan.references, items):
                outline = replace(outline, artefact=files | outline.artefact)
                store.set_study(outline, planned)
        return read_results(store, outline, planned)


def _new_splits(plan: Plan, known: set[str]) -> Iterator[tuple[str, Any, Any]]:
    new = {run.split.key: run.split for run in plan.runs if run.split.key not in known}
    for table, splits in grouped((split.table, split) for split in new.values()).items():
        data = plan.data[table]
        kinds = group_rows((cells.values for _, cells in data.X.items()), len(data.y))
        for split in splits:
            rows = split.rows()
            learned = Counter(data.y[rows.learning].tolist())
            holdout = {
                "truth": data.y[rows.holdout].tolist(),
                "first_of_its_kind": (~pd.Index(kinds[rows.holdout]).duplicated()).tolist(),
                "learned_classes": sorted(learned),
                "commonest_class": max(sorted(learned), key=learned.__getitem__),
            }
            yield split.key, holdout, {part: found.tolist() for part, found in vars(rows).items()}


def _dispatch(plan: Plan, todo: ToDo, backend: Backend, store: Store) -> Iterator[Settled]:
    """Keep the workers busy. After each wait, yield the tasks that have ended, if any."""
    scheduler = Scheduler(todo.runs, store.done())
    sent: dict[Any, tuple[Batch, float]] = {}  # by future, with the time
    ended: SimpleQueue[Any] = SimpleQueue()
    warned: dict[str, set[str]] = defaultdict(set)
    while True:
        capacity = backend.capacity()
        while len(sent) < capacity and (batch := scheduler.take()):
            loaded = tuple(task.for_worker(partial(store.get, "record")) for task in batch)
            future = backend.submit(plan.data[batch[0].split.table], loaded)
            sent[future] = batch, time.monotonic()
            future.add_done_callback(ended.put)
        if not sent:
            return
        progress.update(_long_run(*next(iter(sent.values()))))
        try:
            future = ended.get(timeout=COMMIT_SECONDS)
        except Empty:
            yield []
            continue
        (batch, _), reply = sent.pop(future), backend.reply(future)
        if isinstance(reply, Died):
            yield scheduler.lost(batch, reply.cause)
            continue
        cell = batch[0].cell
        if len(reply) < len(batch):
            reply.append(Outcome(limit_hit=cell.seconds_allowed, seconds=cell.seconds_allowed))
        yield scheduler.finished(batch, [todo.checked(cell, outcome) for outcome in reply])
        # A method's first few warnings are repeated, each once, however many runs raise them.
        for text in (text for outcome in reply for text in outcome.warnings):
            if text not in (said := warned[cell.method]) and len(said) < MAX_WARNINGS_PER_METHOD:
                said.add(text)
                warn(f"{cell.method}: {text}")


def _commit(
    arrivals: Iterator[Settled], store: Store, left: int, on_commit: Callable[[int], None]
) -> None:
    """Store what arrives, and tell how many runs are left."""
    pending: Settled = []
    due = 0.0
    on_commit(left)
    try:
        for settled in arrivals:
            pending += settled
            left -= sum(task.is_run for task, _ in settled)
            is_awaited = not all(task.is_run for task, _ in settled)  # runs wait for a preparation
            if pending and (is_awaited or not left or time.monotonic() >= due):
                store.add((task.key, outcome) for task, outcome in pending)
                pending, due = [], time.monotonic() + COMMIT_SECONDS
                on_commit(left)
    finally:  # after Ctrl-C
        store.add((task.key, outcome) for task, outcome in pending)


def _long_run(oldest: Batch, since: float) -> str:
    task, seconds = oldest[0], time.monotonic() - since
    is_one = len(oldest) == 1 and task.is_run
    which = f", seed {task.repetition}, fold {task.split.fold}" if is_one else ""
    text = f"Waiting for {task.cell.method} on {task.cell.dataset}{which}: {seconds:.0f} s"
    return text if seconds >= LONG_RUN_SECONDS else ""
